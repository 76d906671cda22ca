package kots

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/yamlout"
)

// An item is one of a Config's. Its fields are read loosely: real files have keys and types that KOTS's own struct lacks.
type item struct {
	node        *yaml.Node
	file, name  string
	group       *group
	kind, field string
	// generate is the source that takes the place of RandomString.
	generate *yaml.Node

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

func (i *item) get(key string) string { return scalarOf(i.node, key) }

func (i *item) flag(key string) bool { return i.get(key) == "true" }

func (i *item) path() string { return "config." + i.group.field + "." + i.field }

func (i *item) isDecoration() bool { return i.kind == "label" || i.kind == "heading" }

var (
	notInIdentifier = regexp.MustCompile(`\W`)
	keyFile         = regexp.MustCompile(`(?i)key|secret|credential|token|password|kubeconfig|service_?account|p12|pfx|jks`)
)

func identifier(name string) string {
	name = notInIdentifier.ReplaceAllString(name, "_")
	if name == "" || name[0] <= '9' || slices.Contains([]string{"in", "true", "false", "null"}, name) {
		return "_" + name
	}
	return name
}

func (i *item) isCredential() bool {
	return i.kind == "password" || i.generate != nil || i.flag("secret") || i.kind == "file" && keyFile.MatchString(i.name)
}

// source is the template of the item's first value: `value` is evaluated once and stored, and `default` is used while that is empty.
func (i *item) source() (key, template string) {
	if value := i.get("value"); value != "" {
		return "value", value
	}
	return "default", i.get("default")
}

// generatorOf returns the source for a template that is one call of RandomString or genPrivateKey, or nil.
func generatorOf(template string) *yaml.Node {
	root, err := parseTemplate(strings.TrimSpace(template))
	if err != nil || len(root.Nodes) != 1 {
		return nil
	}
	action, ok := root.Nodes[0].(*parse.ActionNode)
	if !ok || len(action.Pipe.Cmds) != 1 || len(action.Pipe.Cmds[0].Args) < 2 {
		return nil
	}
	args := action.Pipe.Cmds[0].Args
	length, isNumber := args[1].(*parse.NumberNode)
	last, isText := args[len(args)-1].(*parse.StringNode)
	switch name := args[0].String(); {
	case name == "genPrivateKey" && isText && slices.Contains([]string{"rsa", "ecdsa", "ed25519"}, last.Text):
		return yamlout.Flow("generate", yamlout.Flow("privateKey", last.Text))
	case name != "RandomString" || !isNumber:
	case len(args) == 2:
		return yamlout.Flow("generate", yamlout.Flow("length", length.Int64, "charset", "_A-Za-z0-9"))
	case isText && characterClass.MatchString(last.Text):
		return yamlout.Flow("generate", yamlout.Flow("length", length.Int64, "charset", strings.Trim(last.Text, "[]")))
	}
	return nil
}

var characterClass = regexp.MustCompile(`^\[[^\^\\\[\]]+\]$`)

func (c *converter) initialOf(i *item) (term, error) {
	if i.translating {
		return term{}, fmt.Errorf("the item %s depends on itself", i.name)
	}
	if i.initial == nil {
		i.translating = true
		_, template := i.source()
		initial, err := c.translate(template)
		i.initial, i.initialErr, i.translating = &initial, err, false
	}
	return *i.initial, i.initialErr
}

// isConditional is false for a generated value that nobody sees: KOTS makes it whatever its `when` says.
func (i *item) isConditional() bool {
	return scalarOf(i.group.node, "when") != "" || i.get("when") != "" && (i.generate == nil || !i.flag("hidden"))
}

// option is ConfigOption. KOTS gives an item's default where its `when` is false, and "" where it has no value.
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
		return t, fmt.Errorf("it decodes the item %s, which is no file", i.name)
	}
	encoded, err := c.unary("Base64Encode", t)
	encoded.decoded, encoded.set = &t, t.set
	return encoded, err
}

func (c *converter) read(i *item) (term, error) {
	field := term{cel: i.path(), credential: i.isCredential()}
	has := condition("has(" + i.path() + ")")
	_, template := i.source()
	always := !i.isConditional() && (i.flag("required") || i.generate != nil || i.kind == "bool" || template != "" && !field.credential)
	if field.credential {
		t := field
		if !always {
			t = choose(has, field, literal(""))
		}
		t.whole, t.set = field.cel, has.cel
		return t, nil
	}
	// An untranslated default is reported with its item.
	initial, err := c.initialOf(i)
	if err != nil || initial.credential {
		initial = literal("")
	}
	if i.kind == "bool" {
		return flagOf(condition(field.cel), has, initial, always), nil
	}
	t := field
	if !always {
		t = choose(has, field, initial.asText())
	}
	if t.bare = nil; initial.bare != nil && initial.bare.kind == integer {
		t.bare = &term{cel: "int(" + t.cel + ")", kind: integer}
	}
	return t, nil
}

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

// declare returns the item's declaration.
func (c *converter) declare(i *item, preface string) *yaml.Node {
	d := yamlout.Map("type", string(i.fieldType()), "title", i.get("title"), "description", strings.TrimSpace(preface+cmp.Or(i.get("help_text"), i.get("description"))))
	if i.generate == nil || !i.flag("hidden") {
		yamlout.Set(d, "when", c.when(i.file, i.node, "when", i.name))
	}
	c.declareChoices(i, d)
	yamlout.Set(d, "default", c.defaultOf(i))
	yamlout.Set(d, "required", i.flag("required") && !i.flag("hidden"))
	yamlout.Set(d, "hidden", i.flag("hidden") || i.flag("readonly"))
	yamlout.Set(d, "immutable", i.isCredential() && i.flag("write_once"))
	if i.kind == "textarea" || i.kind == "file" {
		yamlout.Set(d, "widget", i.kind)
	}
	pattern := scalarOf(yamlout.Get(yamlout.Get(i.node, "validation"), "regex"), "pattern")
	if _, err := regexp.Compile(pattern); err != nil {
		c.untranslated(i.file, i.node, i.name, err)
	} else if pattern != "" && i.kind != "bool" {
		// KOTS does not hold an empty value to it.
		yamlout.Set(d, "pattern", "^$|"+pattern)
	}
	if i.flag("repeatable") || !slices.Contains(strings.Fields("text textarea password file bool select select_one radio dropdown"), i.kind) {
		c.untranslated(i.file, i.node, i.name, errors.New("it is repeatable, or of an unknown type: make it an array"))
	}
	return d
}

func (i *item) fieldType() config.Type {
	switch {
	case i.isCredential():
		return config.TypeSecret
	case i.kind == "bool":
		return config.TypeBoolean
	}
	return config.TypeString
}

func (c *converter) declareChoices(i *item, d *yaml.Node) {
	var choices, titles []string
	if list := yamlout.Get(i.node, "items"); list != nil && i.fieldType() == config.TypeString {
		for _, choice := range list.Content {
			choices, titles = append(choices, scalarOf(choice, "name")), append(titles, cmp.Or(scalarOf(choice, "title"), scalarOf(choice, "name")))
		}
	}
	yamlout.Set(d, "enum", choices)
	yamlout.Set(d, "enumTitles", titles)
}

func (c *converter) defaultOf(i *item) *yaml.Node {
	if i.generate != nil {
		return i.generate
	}
	key, template := i.source()
	initial, err := c.initialOf(i)
	switch {
	case err != nil:
	case i.isCredential() && initial.constant != nil:
		return nil // An Application holds no credential, so it goes into the Installation.
	case i.isCredential() || initial.credential:
		err = errors.New("it is made from or into a credential: give the field a source, and do the rest where it is used")
	case i.kind == "bool" && template == "":
		return yamlout.Node(false)
	case i.kind == "bool":
		if initial, err = initial.trimmed().parsedAsBool(); err == nil {
			return nodeOf(initial)
		}
	case template == "":
		return nil
	default:
		return nodeOf(initial.asText())
	}
	c.untranslated(i.file, yamlout.Get(i.node, key), i.name, err)
	return nil
}

// when translates the condition under a key, and is empty for none.
func (c *converter) when(file string, parent *yaml.Node, key, subject string) string {
	template := scalarOf(parent, key)
	if strings.TrimSpace(template) == "" {
		return ""
	}
	t, err := c.translate(template)
	if err == nil {
		t, err = t.trimmed().parsedAsBool()
	}
	if err != nil {
		c.untranslated(file, yamlout.Get(parent, key), subject, err)
		return ""
	}
	return t.cel
}

func nodeOf(t term) *yaml.Node {
	if t.constant == nil || t.kind == text {
		return yamlout.Node(t.scalar())
	}
	if number, err := strconv.ParseInt(*t.constant, 10, 64); err == nil {
		return yamlout.Node(number)
	}
	return yamlout.Node(t.is("true"))
}
