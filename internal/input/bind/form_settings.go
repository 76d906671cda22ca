package bind

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// An Editable is a config taken apart for a form: what may be shown, and what may not.
type Editable struct {
	// Settings have {stored: true} in place of each inline credential.
	Settings map[string]any
	// Held has those credentials, by path.
	Held map[string]Held
}

// A Held is the source of an inline credential.
type Held struct {
	// Key names the source, and Body is its JSON.
	Key      string
	Body     config.Sensitive
	Username string
	// Entered says that it came from a form, so that nothing else has it.
	Entered bool
}

// Entered holds a value, given as the JSON of a scalar or of a map by part.
func Entered(body string) Held {
	return Held{Key: string(config.SourceValue), Body: config.NewSensitive(body), Entered: true}
}

// Sources returns the held credentials as Input.Sources.
func (e Editable) Sources() map[string]string {
	sources := map[string]string{}
	for path, held := range e.Held {
		source := map[string]any{held.Key: json.RawMessage(held.Body.Reveal())}
		if held.Username != "" {
			source["username"] = held.Username
		}
		sources[path] = jsonText(source)
	}
	return sources
}

// Node returns the settings as an Installation has them.
func (e Editable) Node() *config.Node { return yamldoc.FromValue(e.Settings, problem.Position{}) }

// jsonText is for maps, lists and text, which always marshal.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// Open takes apart the config of an operator's file, or that of a Snapshot with its sources.
// Renamed fields get their present names. The problems are of settings that were left out.
func (d *Declaration) Open(settings *config.Node, sources map[string]string) (Editable, problem.List) {
	o := newOpener()
	o.credential = func(f *config.Field, given *config.Node, where place) any {
		for _, name := range append(where.former, where.name) {
			if text, replaced := sources[name]; replaced {
				given, _ = yamldoc.Parse(where.name, []byte(text)) // noteSource wrote it.
			}
		}
		if stored := given.Get(sourcekind.StoredKey); stored != nil && sources != nil {
			return o.hold(f, given, where, Held{Key: sourcekind.StoredKey, Body: config.NewSensitive(jsonText(asTyped(stored)))})
		}
		if given.Kind() == yamldoc.Null || reflect.DeepEqual(asTyped(given), asTyped(f.Default)) {
			return nil
		}
		return o.source(f, given, where)
	}
	return o.open(d, settings)
}

// An Edit is a config that came from a form.
type Edit struct {
	Editable
	// Faults are of settings that were left out.
	Faults problem.List
	// Refused are the sources that would read the machine that serves the form.
	Refused problem.List
}

// Edit takes apart a config that is not trusted. A credential that is {stored: true} keeps what present
// holds, or else what deployed does. One that is left out keeps what present holds; null removes it.
func (d *Declaration) Edit(settings *config.Node, present, deployed map[string]Held) Edit {
	o, edit := newOpener(), Edit{}
	o.credential = func(f *config.Field, given *config.Node, where place) any {
		held, isHeld := heldAt(present, where)
		switch {
		case given == nil && isHeld:
			return o.hold(f, yamldoc.FromValue(map[string]any{"username": held.Username}, where.at), where, held)
		case given.Kind() == yamldoc.Null:
			return nil
		case given.Get(string(config.SourceFromEnv)) != nil || given.Get(string(config.SourceFromFile)) != nil:
			edit.Refused.Add(where.at, where.name, "fromEnv and fromFile are refused here, as they would read the machine that serves the console", "enter the value, or use an existing Secret")
			return nil
		case given.Get(sourcekind.StoredKey) == nil:
			return o.entered(f, given, where)
		}
		if !isHeld {
			held, isHeld = deployed[where.name]
		}
		if !isHeld || len(given.Entries()) > 1 && given.Get("username") == nil || len(given.Entries()) > 2 {
			o.problems.Add(where.at, where.name, "has no stored value to keep, or has another source beside it", "enter the value, or choose one other source")
			return nil
		}
		return o.hold(f, given, where, held)
	}
	edit.Editable, edit.Faults = o.open(d, settings)
	return edit
}

// heldAt also looks under former names, as a draft may be older than the Application.
func heldAt(all map[string]Held, where place) (held Held, isHeld bool) {
	for _, name := range append(where.former, where.name) {
		if found, has := all[name]; has {
			held, isHeld = found, true
		}
	}
	return held, isHeld
}

// An opener copies settings field by field, so that nothing is shown which no field accounts for.
type opener struct {
	*binder
	held map[string]Held
	// credential gets nil for a setting that is left out, and returns nil to leave it out.
	credential func(f *config.Field, given *config.Node, where place) any
}

func newOpener() *opener {
	return &opener{binder: &binder{config: &Config{}, claimed: map[*config.Node]bool{}}, held: map[string]Held{}}
}

func (o *opener) open(d *Declaration, settings *config.Node) (Editable, problem.List) {
	return Editable{o.copyScope(d.root, settings, place{name: "config"}), o.held}, o.problems
}

func (o *opener) copyScope(s *scope, settings *config.Node, root place) map[string]any {
	copied := map[string]any{}
	for _, current := range s.slots {
		given, where := o.setting(current, settings, root)
		if current.field.Type == config.TypeGroup {
			continue
		}
		steps := strings.Split(current.path, ".")
		if given == nil {
			given = nodeAt(settings, steps)
		}
		if value := o.copyValue(current, given, where); value != nil {
			put(copied, steps, value)
		}
	}
	o.reportUnknown(settings, root.name, topFields(s))
	return copied
}

func nodeAt(n *config.Node, steps []string) *config.Node {
	for _, step := range steps {
		n = n.Get(step)
	}
	return n
}

func put(into map[string]any, steps []string, value any) {
	for _, step := range steps[:len(steps)-1] {
		if into[step] == nil {
			into[step] = map[string]any{}
		}
		into = into[step].(map[string]any)
	}
	into[steps[len(steps)-1]] = value
}

func (o *opener) copyValue(s *slot, n *config.Node, where place) any {
	switch f := s.field; {
	case f.IsCredential():
		return o.credential(f, n, where)
	case n.Kind() == yamldoc.Null:
	case f.Type == config.TypeGroup:
		return o.copyScope(s.members, n, where)
	case f.Type == config.TypeArray && o.decoder().Expect(n, where.name, yamldoc.List):
		return o.copyList(s, n, where)
	case f.Type == config.TypeMap && o.decoder().Expect(n, where.name, yamldoc.Map):
		return o.copyMap(s, n, where)
	case f.Type != config.TypeArray && f.Type != config.TypeMap && o.decoder().Expect(n, where.name, yamldoc.Scalar):
		return typed(f.Type, n)
	}
	return nil
}

func (o *opener) copyList(s *slot, n *config.Node, where place) []any {
	list := []any{}
	for i, name := range itemNames(s.field, n) {
		list = append(list, o.copyValue(itemOf(s), n.Items()[i], where.child("["+name+"]", name, n.At())))
	}
	return list
}

func (o *opener) copyMap(s *slot, n *config.Node, where place) map[string]any {
	entries := map[string]any{}
	for _, entry := range n.Entries() {
		entries[entry.Key] = o.copyValue(itemOf(s), entry.Value, where.child("["+entry.Key+"]", entry.Key, n.At()))
	}
	return entries
}

func itemOf(s *slot) *slot {
	if s.item == nil {
		return &slot{field: s.field.Item()}
	}
	return s.item
}

// itemNames names each item as binding does: by its key, or else by its index.
func itemNames(f *config.Field, list *config.Node) []string {
	names, seen := make([]string, len(list.Items())), map[string]bool{"": true}
	for i, item := range list.Items() {
		if names[i] = item.Get(f.Key).Text(); f.Key == "" || seen[names[i]] {
			names[i] = strconv.Itoa(i)
		} else {
			seen[names[i]] = true
		}
	}
	return names
}

// typed leaves as text what does not parse, so that a draft can hold it, and an integer that a browser would round.
func typed(t config.Type, n *config.Node) any {
	var value any
	switch scratch := (&binder{}); t {
	case config.TypeInteger:
		if number, ok := decode[int64](scratch, n, place{}).(int64); ok && math.Abs(float64(number)) < 1<<53 {
			value = number
		}
	case config.TypeNumber:
		value = decode[float64](scratch, n, place{})
	case config.TypeBoolean:
		value = decode[bool](scratch, n, place{})
	}
	if value == nil {
		return n.Text()
	}
	return value
}

func (o *opener) entered(f *config.Field, given *config.Node, where place) any {
	shown := o.source(f, given, where)
	if held, isHeld := o.held[where.name]; isHeld {
		held.Entered = true
		o.held[where.name] = held
	}
	return shown
}

// source holds back an inline source. It leaves out one that it cannot make out, as that may be a value.
func (o *opener) source(f *config.Field, given *config.Node, where place) any {
	if f.Type == config.TypeBasicAuth && len(given.Entries()) == 1 && given.Get("username") != nil {
		return map[string]any{"username": given.Get("username").Text()}
	}
	kind, body := sourcekind.Find(f, given, where.name, &o.problems)
	switch {
	case kind == "":
		return nil
	case kind.IsInline():
		return o.hold(f, given, where, Held{Key: string(kind), Body: config.NewSensitive(jsonText(asTyped(body)))})
	case body.Kind() != yamldoc.Null && !o.decoder().Expect(body, where.name+"."+string(kind), yamldoc.Map):
		return nil
	}
	return besideUsername(f, given, string(kind), shownSource(body))
}

// shownSource gives their types to the two settings of sources that are not text.
func shownSource(body *config.Node) map[string]any {
	shown := map[string]any{}
	for _, entry := range body.Entries() {
		shown[entry.Key] = asTyped(entry.Value)
		if t, has := map[string]config.Type{"length": config.TypeInteger, "ca": config.TypeBoolean}[entry.Key]; has {
			shown[entry.Key] = typed(t, entry.Value)
		}
	}
	return shown
}

func (o *opener) hold(f *config.Field, given *config.Node, where place, held Held) any {
	shown := besideUsername(f, given, sourcekind.StoredKey, true)
	held.Username, _ = shown["username"].(string)
	o.held[where.name] = held
	return shown
}

func besideUsername(f *config.Field, given *config.Node, key string, body any) map[string]any {
	shown := map[string]any{key: body}
	if username := given.Get("username").Text(); f.Type == config.TypeBasicAuth && username != "" {
		shown["username"] = username
	}
	return shown
}
