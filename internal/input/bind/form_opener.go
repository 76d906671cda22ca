package bind

import (
	"math"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// An opener copies settings field by field, so that nothing is shown which no field accounts for.
type opener struct {
	*binder
	held       map[string]Held
	identities map[string]string
	// credential gets nil for a setting that is left out, and returns nil to leave it out.
	credential func(f *config.Field, setting *config.Node, where place) any
}

func newOpener() *opener {
	return &opener{
		binder:     &binder{config: &Config{}, claimed: map[*config.Node]bool{}},
		held:       map[string]Held{},
		identities: map[string]string{},
	}
}

func (o *opener) open(d *Declaration, settings *config.Node) (Editable, problem.List) {
	shown := o.copyScope(d.root, settings, place{name: "config"})
	return Editable{Settings: shown, Held: o.held, Identities: o.identities}, o.problems
}

func (o *opener) copyScope(s *scope, settings *config.Node, root place) map[string]any {
	copied := map[string]any{}
	for _, current := range s.slots {
		setting, where := o.setting(current, settings, root)
		if current.field.Type == config.TypeGroup {
			continue
		}
		steps := strings.Split(current.path, ".")
		if setting == nil {
			setting = nodeAt(settings, steps)
		}
		if value := o.copyValue(current, setting, where); value != nil {
			put(copied, steps, value)
		}
	}
	o.reportUnknown(settings, root.name, topFields(s))
	return copied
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
	f := s.field
	switch {
	case f.IsCredential():
		return o.credential(f, n, where)
	case n.Kind() == yamldoc.Null:
		return nil
	case f.Type == config.TypeGroup:
		return o.copyScope(s.members, n, where)
	case !o.decoder().Expect(n, where.name, nodeKindOf(f.Type)):
		return nil
	case f.Type == config.TypeArray:
		return o.copyList(s, n, where)
	case f.Type == config.TypeMap:
		return o.copyMap(s, n, where)
	}
	return typed(f.Type, n)
}

func nodeKindOf(t config.Type) yamldoc.Kind {
	switch t {
	case config.TypeArray:
		return yamldoc.List
	case config.TypeMap:
		return yamldoc.Map
	}
	return yamldoc.Scalar
}

func (o *opener) copyList(s *slot, n *config.Node, where place) []any {
	list := []any{}
	for i, name := range itemNames(s.field, n) {
		list = append(list, o.copyValue(itemOf(s), n.Items()[i], where.item(n.At(), name, name)))
	}
	return list
}

func (o *opener) copyMap(s *slot, n *config.Node, where place) map[string]any {
	entries := map[string]any{}
	for _, entry := range n.Entries() {
		entries[entry.Key] = o.copyValue(itemOf(s), entry.Value, where.item(n.At(), entry.Key, entry.Key))
	}
	return entries
}

// itemNames names each item as binding does: by its key, or else by its index.
func itemNames(f *config.Field, list *config.Node) []string {
	var names []string
	taken := map[string]bool{}
	for i, item := range list.Items() {
		name := item.Get(f.Key).Text()
		if f.Key == "" || name == "" || taken[name] {
			name = strconv.Itoa(i)
		} else {
			taken[name] = true
		}
		names = append(names, name)
	}
	return names
}

// typed returns a scalar as its type. What does not parse stays text, so that a draft can hold it.
// So does an integer that a browser would round.
func typed(t config.Type, n *config.Node) any {
	var value any
	scratch := &binder{} // Its problems are dropped.
	switch t {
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

// source returns what a form may show of a credential's setting, and holds back an inline value.
// It leaves out a setting that it does not understand, as that may be a value.
func (o *opener) source(f *config.Field, setting *config.Node, where place) any {
	if isLoneUsername(f, setting) {
		return map[string]any{"username": setting.Get("username").Text()}
	}
	kind, body := sourcekind.Find(f, setting, where.name, &o.problems)
	switch {
	case kind == "":
		return nil
	case kind.IsInline():
		return o.hold(f, setting, where, Held{Key: string(kind), Body: config.NewSensitive(jsonText(asTyped(body)))})
	case body.Kind() != yamldoc.Null && !o.decoder().Expect(body, where.name+"."+string(kind), yamldoc.Map):
		return nil
	}
	return besideUsername(f, setting, string(kind), shownSource(body))
}

// shownSource returns a source's settings as text, but for the two that have another type.
func shownSource(body *config.Node) map[string]any {
	shown := map[string]any{}
	for _, entry := range body.Entries() {
		switch entry.Key {
		case "length":
			shown[entry.Key] = typed(config.TypeInteger, entry.Value)
		case "ca":
			shown[entry.Key] = typed(config.TypeBoolean, entry.Value)
		default:
			shown[entry.Key] = asTyped(entry.Value)
		}
	}
	return shown
}

// hold keeps an inline source out of the form, and returns the {stored: true} that is shown in its place.
func (o *opener) hold(f *config.Field, setting *config.Node, where place, held Held) any {
	shown := besideUsername(f, setting, sourcekind.StoredKey, true)
	held.Username, _ = shown["username"].(string)
	held.keptAs = "" // It may be from another path.
	o.held[where.name] = held
	return shown
}

func besideUsername(f *config.Field, setting *config.Node, key string, body any) map[string]any {
	shown := map[string]any{key: body}
	if username := setting.Get("username").Text(); f.Type == config.TypeBasicAuth && username != "" {
		shown["username"] = username
	}
	return shown
}
