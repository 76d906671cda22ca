package console

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Int("seed", 1, "the first seed of the test of two editors")
	seeds     = flag.Int("seeds", 1, "how many seeds it runs")
	edits     = flag.Int("edits", 120, "how many steps each takes")
)

// The collections of the mesh: a list with a key, within a group that can be switched off, and a map.
const (
	peers   = "federation.peers"
	mirrors = "mirrors"
)

// generated stands for a token whose source is generate.
const generated = "generated"

// A modelItem is known by its owner, a plain field that no edit changes. The console knows nothing of that.
type modelItem struct {
	collection string
	name       string
	token      string
	isHidden   bool
}

// A model is what a config should hold.
type model struct {
	items map[string]modelItem
	isOff bool
}

func (m model) clone() model { return model{items: maps.Clone(m.items), isOff: m.isOff} }

func (m model) isVisible(collection string) bool { return collection != peers || !m.isOff }

func (m model) hasName(collection, name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.items)), func(i modelItem) bool { return i.collection == collection && i.name == name })
}

// An editorAtWork is a browser with the form open.
type editorAtWork struct {
	*tab
	loaded, form model
	hasMoved     bool
}

// A sitting is two people who edit one installation.
type sitting struct {
	*rig
	random  *rand.Rand
	editors []*editorAtWork
	saved   model
	// drawn has the generated value that each owner was first deployed with.
	drawn  map[string]string
	serial int
	done   map[string]int
}

func TestTwoEditorsLoseNoWorkAndSwapNoCredential(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &sitting{
				rig:    deployMesh(t, "{federated: true}"),
				random: rand.New(rand.NewPCG(uint64(seed), 0)),
				saved:  model{items: map[string]modelItem{}},
				drawn:  map[string]string{},
				done:   map[string]int{},
			}
			for range 2 {
				e := &editorAtWork{tab: s.open("config")}
				s.reset(e)
				s.editors = append(s.editors, e)
			}
			for i := 0; i < *edits && !t.Failed(); i++ {
				s.step(s.editors[s.random.IntN(2)])
			}
			s.deployBy(s.editors[0])
			t.Log(s.done)
		})
	}
}

func pick[T any](s *sitting, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sitting) next(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}

// freeName draws from few names, so that items often take one that another has had.
func (s *sitting) freeName(e *editorAtWork, collection string) string {
	name := pick(s, "a", "b", "c", "d", "e")
	if e.form.hasName(collection, name) {
		return s.next("n")
	}
	return name
}

func (s *sitting) step(e *editorAtWork) {
	action := pick(s, "add", "add", "add", "remove", "rename", "rename", "swap", "move", "replace", "replace", "hide", "switch", "save", "save", "save", "deploy")
	owners := slices.DeleteFunc(slices.Sorted(maps.Keys(e.form.items)), func(o string) bool { return !e.form.isVisible(e.form.items[o].collection) })
	switch {
	case action == "save":
		s.saveBy(e)
	case action == "deploy":
		s.deployBy(e)
	case action == "switch":
		e.form.isOff = !e.form.isOff
		e.press(at("federated"), "Federated")
	case action == "add" || len(owners) == 0:
		action = "add"
		s.add(e)
	default:
		s.editItem(e, action, pick(s, owners...), pick(s, owners...))
	}
	s.done[action]++
}

// editing works the controls by script, as hundreds of keystrokes would take too long.
const editing = `(action, owner, text, collection) => {
	const control = (within, label) => [...within.querySelectorAll('label, button')]
		.map(e => e.firstChild?.data === label || e.textContent === label ? e.control ?? e : null).find(Boolean);
	const type = (input, value) => { input.value = value; input.dispatchEvent(new Event('input', {bubbles: true})) };
	const find = () => [...document.querySelectorAll('.item')].find(item => control(item, 'Owner')?.value === owner);
	if (action === 'add') {
		const list = document.querySelector('[data-path="config.' + collection + '"]');
		list.querySelector(':scope > .buttons > button').click();
		type(control(list.querySelector('.items').lastChild, 'Owner'), owner);
		// A switch that is set differs from its default, which the model does not tell apart.
		control(find(), 'Secure').click();
	}
	const item = find();
	if (action === 'name') type(control(item, 'ID') ?? control(item, 'Name'), text);
	if (action === 'click') control(item, text).click();
	if (action === 'move' && item.previousSibling) control(item, 'Move up').click();
	if (action === 'token') {
		control(item, 'Enter a value').click();
		control(item, 'Replace')?.click();
		type(item.querySelector('input[type=password]'), text);
	}
	return true;
}`

func (e *editorAtWork) work(action, owner, text string) {
	e.Helper()
	e.Logf("%s %s %s", action, owner, text)
	_, err := evaluate[bool](e.tab, editing, action, owner, strings.ReplaceAll(text, "$", canary+"-"), e.form.items[owner].collection)
	must(e, err)
}

func (e *editorAtWork) rename(owner, name string) {
	item := e.form.items[owner]
	item.name = name
	e.form.items[owner] = item
	e.work("name", owner, name)
}

func (s *sitting) add(e *editorAtWork) {
	collection := pick(s, peers, mirrors)
	if !e.form.isVisible(collection) {
		collection = mirrors
	}
	owner := s.next("owner")
	item := modelItem{collection: collection, token: pick(s, generated, "$"+owner)}
	e.form.items[owner] = item
	e.work("add", owner, "")
	e.rename(owner, s.freeName(e, collection))
	if item.token == generated {
		e.work("click", owner, "Generate")
	} else {
		e.work("token", owner, item.token)
	}
}

func (s *sitting) editItem(e *editorAtWork, action, owner, other string) {
	item := e.form.items[owner]
	switch {
	case action == "remove":
		e.work("click", owner, "Remove")
		delete(e.form.items, owner)
	case action == "swap" && e.form.items[other].collection == item.collection:
		e.rename(owner, e.form.items[other].name)
		e.rename(other, item.name)
	case action == "move" && item.collection != mirrors:
		e.work("move", owner, "")
		e.hasMoved = true
	case action == "hide":
		item.isHidden = !item.isHidden
		e.form.items[owner] = item
		e.work("click", owner, "Secure")
	case action == "replace" && !item.isHidden:
		item.token = s.next("$" + owner + "-")
		e.form.items[owner] = item
		e.work("token", owner, item.token)
	default:
		e.rename(owner, s.freeName(e, item.collection))
	}
}

// threeWay is the whole of the rule that a merge must follow for one setting.
func threeWay[T comparable](loaded, mine, theirs T, prefersMine bool, clashes *int) T {
	switch {
	case mine == loaded || mine == theirs:
		return theirs
	case theirs == loaded:
		return mine
	}
	*clashes++
	if prefersMine {
		return mine
	}
	return theirs
}

// expect returns what a save should give. An item that one has removed and the other has changed always stays as it is saved.
func (e *editorAtWork) expect(saved model, prefersMine bool) (merged model, clashes, removals int) {
	merged = model{items: map[string]modelItem{}, isOff: threeWay(e.loaded.isOff, e.form.isOff, saved.isOff, prefersMine, &clashes)}
	all := maps.Clone(saved.items)
	maps.Copy(all, e.form.items)
	for owner := range all {
		loaded, mine, theirs := e.loaded.items[owner], e.form.items[owner], saved.items[owner]
		item := mine
		if mine.collection == "" || theirs.collection == "" {
			item = threeWay(loaded, mine, theirs, false, &removals)
		} else {
			item.name = threeWay(loaded.name, mine.name, theirs.name, prefersMine, &clashes)
			item.token = threeWay(loaded.token, mine.token, theirs.token, prefersMine, &clashes)
			item.isHidden = threeWay(loaded.isHidden, mine.isHidden, theirs.isHidden, prefersMine, &clashes)
		}
		if item.collection != "" {
			merged.items[owner] = item
		}
	}
	return merged, clashes + removals, removals
}

// avoidTwins renames what the console would rightly take for one item, and the model for two: items that both have added under one name.
func (s *sitting) avoidTwins(e *editorAtWork) {
	for _, owner := range slices.Sorted(maps.Keys(e.form.items)) {
		if _, isOld := e.loaded.items[owner]; isOld {
			continue
		}
		for other, theirs := range s.saved.items {
			if _, isLoaded := e.loaded.items[other]; !isLoaded && theirs.name == e.form.items[owner].name {
				e.rename(owner, s.next("n"))
			}
		}
	}
}

func (s *sitting) saveBy(e *editorAtWork) {
	s.avoidTwins(e)
	_, _, removals := e.expect(s.saved, false)
	prefersMine := removals == 0 && s.random.IntN(2) == 0
	want, clashes, _ := e.expect(s.saved, prefersMine)
	s.Logf("save, with %d clashes", clashes)
	e.markForm()
	e.press(".bar", "Save")
	e.waitUntil("the end of the save", `() => !document.querySelector('[data-old]') || Boolean(document.querySelector('dialog[open]'))`)
	asked := e.text("dialog[open]")
	// The model does not follow the order of items.
	isAboutOrder := e.hasMoved && strings.Contains(asked, "(order)")
	if wasAsked := asked != ""; wasAsked != (clashes > 0) && !isAboutOrder {
		s.Fatalf("there are %d clashes, and the console asks: %q", clashes, asked)
	}
	if asked != "" {
		s.done["clash"]++
		e.waitUntil("the answers", `mine => {
			for (const clash of document.querySelectorAll('dialog[open] fieldset')) clash.querySelectorAll('input')[mine ? 0 : 1].click();
			return true;
		}`, prefersMine)
		e.press("dialog[open]", "Save the merged config")
		e.gone("[data-old]")
	}
	s.saved = s.checkDraft(want)
	s.reset(e)
}

func (s *sitting) reset(e *editorAtWork) {
	e.see(".bar", "Save and review")
	e.loaded = s.saved.clone()
	e.form = s.saved.clone()
	e.hasMoved = false
}

// checkDraft returns the model with the numbers that a merge adds where two entries of a map would have one name.
func (s *sitting) checkDraft(want model) model {
	settings := s.draft().Config
	got := model{items: map[string]modelItem{}, isOff: settings["federated"] == false}
	note := func(collection, name string, setting any) {
		item := setting.(object)
		owner := item["owner"].(string)
		token := want.items[owner].token
		if source, _ := item["token"].(object); source["generate"] != nil {
			token = generated
		} else if source["stored"] != true || token == generated {
			token = "lost"
		}
		if wanted := want.items[owner]; collection == mirrors && strings.HasPrefix(name, wanted.name+"-") && want.hasName(mirrors, wanted.name) {
			wanted.name = name
			want.items[owner] = wanted
		}
		got.items[owner] = modelItem{collection: collection, name: name, token: token, isHidden: item["secure"] == false}
	}
	federation, _ := settings["federation"].(object)
	listed, _ := federation["peers"].([]any)
	for _, item := range listed {
		note(peers, item.(object)["id"].(string), item)
	}
	named, _ := settings[mirrors].(object)
	for name, item := range named {
		note(mirrors, name, item)
	}
	if !maps.Equal(got.items, want.items) || got.isOff != want.isOff {
		s.Fatalf("the draft is\n%+v, and should be\n%+v", got, want)
	}
	return want
}

func (s *sitting) deployBy(e *editorAtWork) {
	s.saveBy(e)
	// A merge may leave two peers with one key, which the form reports and a deploy refuses.
	seen := map[string]bool{}
	for _, owner := range slices.Sorted(maps.Keys(e.form.items)) {
		if item := e.form.items[owner]; item.collection == peers {
			if seen[item.name] {
				e.rename(owner, s.next("n"))
				s.saveBy(e)
			}
			seen[item.name] = true
		}
	}
	s.Log("deploy")
	s.deploy()

	got := s.delivered()
	want := map[string]string{}
	for _, owner := range slices.Sorted(maps.Keys(s.saved.items)) {
		item := s.saved.items[owner]
		if item.isHidden || !s.saved.isVisible(item.collection) {
			continue
		}
		want[owner] = item.token
		if item.token != generated {
			continue
		}
		if s.drawn[owner] == "" {
			same(s, owner+" has another's value", slices.Contains(slices.Collect(maps.Values(s.drawn)), got[owner]), false)
			s.drawn[owner] = got[owner]
		}
		want[owner] = s.drawn[owner]
	}
	same(s, "the delivered tokens", got, want)
}
