package kots

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// An item is one of a Config's. Its fields are read loosely: real files have keys and types that KOTS's own struct lacks.
type item struct {
	node        *yaml.Node
	file, name  string
	group       *group
	kind, field string
	// generate is the source that takes the place of RandomString.
	generate *yaml.Node
	// randomParts counts the calls of RandomString within a longer value.
	randomParts int
	// holdsKey says that its present value is a private key, whatever its name and type.
	holdsKey bool

	// initial is its translated default, once that has been asked for.
	initial     *term
	initialErr  error
	translating bool
}

type group struct {
	node        *yaml.Node
	file, field string
	items       []*item
}

func scalarOf(m *yaml.Node, key string) string {
	if node := yamlout.Get(m, key); node != nil && node.Tag != "!!null" {
		return node.Value
	}
	return ""
}

// booleanOf reads a key as KOTS does, to which an unquoted yes or On is a boolean too.
func booleanOf(m *yaml.Node, key string) (value, isBoolean bool) {
	node := yamlout.Get(m, key)
	isBoolean = node != nil && node.Kind == yaml.ScalarNode && node.Style == 0 && node.Tag != "!!null" && node.Decode(&value) == nil
	return value, isBoolean
}

func flagOfKey(m *yaml.Node, key string) bool {
	value, _ := booleanOf(m, key)
	return value || scalarOf(m, key) == "true"
}

func (i *item) get(key string) string { return scalarOf(i.node, key) }

func (i *item) flag(key string) bool { return flagOfKey(i.node, key) }

// text reads a value or a default. KOTS makes 1 or 0 of one that is a boolean.
func (i *item) text(key string) string {
	switch value, isBoolean := booleanOf(i.node, key); {
	case !isBoolean:
		return i.get(key)
	case value:
		return "1"
	}
	return "0"
}

func (i *item) path() string { return "config." + i.group.field + "." + i.field }

func (i *item) isDecoration() bool { return i.kind == "label" || i.kind == "heading" }

var (
	notInIdentifier = lazy.Regexp(`\W`)
	keyFile         = lazy.Regexp(`(?i)key|secret|credential|token|password|kubeconfig|service_?account|p12|pfx|jks`)
	credentialName  = lazy.Regexp(`(?i)(password|token|(client|_)secret|(api|secret|private|secret_?access)[_-]?key)$`)
)

func identifier(name string) string {
	name = notInIdentifier().ReplaceAllString(name, "_")
	if name == "" || name[0] <= '9' || slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return "_" + name
	}
	return name
}

// isCredential reports whether the item becomes a secret field. Until initialOf has translated the item's first value,
// it misses an item that is a credential only because that value holds one.
func (i *item) isCredential() bool {
	isDeclared := i.kind == "password" || i.flag("secret")
	isKey := i.holdsKey || i.kind == "file" && keyFile().MatchString(i.name)
	holdsCredential := i.initial != nil && i.initialErr == nil && i.initial.credential
	return isDeclared || isKey || holdsCredential || i.generate != nil
}

// source is the template of the item's first value: `value` is evaluated once and stored, and `default` is used while that is empty.
func (i *item) source() (key, template string) {
	if value := i.text("value"); value != "" {
		return "value", value
	}
	return "default", i.text("default")
}

// generatorOf returns the source for an item whose template is one call of RandomString or genPrivateKey, or nil.
func (c *converter) generatorOf(i *item) *yaml.Node {
	_, template := i.source()
	root, err := parseTemplate(strings.TrimSpace(template))
	if err != nil || len(root.Nodes) != 1 {
		return nil
	}
	action, ok := root.Nodes[0].(*parse.ActionNode)
	if !ok || len(action.Pipe.Cmds) != 1 {
		return nil
	}
	command := action.Pipe.Cmds[0]
	for _, arg := range command.Args[1:] {
		if arg.Type() != parse.NodeString && arg.Type() != parse.NodeNumber {
			return nil
		}
	}
	args, _ := evaluator{converter: c}.arguments(command) // Without them there is no generator.
	return generator(command.Args[0].String(), args)
}

// initialOf is the item's first value. For a file it is the content, where KOTS has base64.
func (c *converter) initialOf(i *item) (term, error) {
	if i.translating {
		return term{}, fmt.Errorf("the item %s depends on itself", i.name)
	}
	if i.initial == nil {
		var err error
		initial := literal("")
		if _, template := i.source(); i.generate == nil {
			i.translating = true
			initial, err = c.evaluate(template, i, map[string]*term{})
		}
		if err == nil && i.kind == "file" {
			initial, err = decode(initial.trimmed())
		}
		i.initial = &initial
		i.initialErr = err
		i.translating = false
	}
	return *i.initial, i.initialErr
}

// isInlined is true of an item that only carries a map to other templates. It gets no field.
func (c *converter) isInlined(i *item) bool {
	initial, err := c.initialOf(i)
	return err == nil && initial.usesMap() && (i.flag("hidden") || i.flag("readonly"))
}

// hasFallback is true of a credential whose default is an expression.
// A credential field cannot have such a default, so the expression is repeated at each use of the field.
func (i *item) hasFallback() bool {
	return i.isCredential() && i.initialErr == nil && i.initial.constant == nil && !i.initial.usesMap()
}

func (i *item) isRandom() bool { return i.generate != nil || i.randomParts > 0 }

func (i *item) isRequired() bool { return i.flag("required") && !i.flag("hidden") && !i.hasFallback() }

// ignoresWhen is true of a random value that nobody sees: KOTS makes it whatever its `when` says.
func (i *item) ignoresWhen() bool { return i.isRandom() && i.flag("hidden") }

func (i *item) isConditional() bool {
	return scalarOf(i.group.node, "when") != "" || i.get("when") != "" && !i.ignoresWhen()
}

// option translates ConfigOption, or ConfigOptionData if data is set.
// KOTS gives an item's default where its `when` is false, and "" where it has no value.
func (c *converter) option(name term, data bool) (term, error) {
	if name.constant == nil {
		return name, errors.New("the name of an item is not fixed")
	}
	i := c.items[*name.constant]
	if i == nil || i.isDecoration() {
		c.note(fmt.Sprintf("a template reads the item %q, which does not exist; as in KOTS it is empty, and equals nothing", *name.constant))
		return literal(""), nil
	}
	t, err := c.read(i)
	switch {
	case err != nil || data == (i.kind == "file"):
		return t, err
	case data:
		c.note(i.path() + " is no file, and KOTS decoded it from base64, or else took it to be empty: it now holds the text itself")
		return t, nil
	}
	encoded, err := c.unary("Base64Encode", t)
	encoded.decoded = &t
	encoded.set = t.set
	return encoded, err
}

// read returns an item's value as a template sees it: its field where that is set, and otherwise its first value.
func (c *converter) read(i *item) (term, error) {
	// An untranslated default is reported with its item.
	initial, err := c.initialOf(i)
	if i.translating || c.isInlined(i) {
		return initial, err
	}
	if err != nil || initial.usesMap() || i.isCredential() && !i.hasFallback() {
		initial = literal("")
	}
	field := term{cel: i.path(), credential: i.isCredential()}
	has := condition("has(" + i.path() + ")")
	_, template := i.source()
	hasDefault := i.generate != nil || i.kind == "bool" || template != "" && !field.credential
	always := !i.isConditional() && (i.isRequired() || hasDefault)
	t := orElse(field, initial)
	switch {
	case field.credential && always:
		field.whole = field.cel
		field.set = has.cel
		return field, nil
	case field.credential:
		return t, nil
	case i.kind == "bool":
		return flagOf(condition(field.cel), has, initial, always), nil
	case always:
		t = field
	}
	// The first value shows what type YAML would give the item in an unquoted scalar.
	switch {
	case initial.bare == nil:
		t.bare = nil
	case initial.bare.kind == integer:
		t.bare = &term{cel: "int(" + t.cel + ")", kind: integer}
	default:
		t.bare = new(condition("bool(" + t.cel + ")"))
	}
	return t, nil
}

// flagOf returns the value of a bool item, which in KOTS is the text "1" or "0". always says that the field is always set.
func flagOf(field, has, initial term, always bool) term {
	fallback, err := initial.parsedAsBool()
	switch {
	case always:
	case err != nil || fallback.is("false"):
		field = condition(has.cel + " && " + field.cel)
	default:
		field = choose(has, field, fallback)
	}
	t := choose(field, literal("1"), literal("0"))
	t.flag = field.cel
	return t
}
