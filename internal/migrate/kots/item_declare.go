package kots

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// declare returns the item's declaration.
func (c *converter) declare(i *item, preface string) *yaml.Node {
	description := strings.TrimSpace(preface + cmp.Or(i.get("help_text"), i.get("description")))
	d := yamlout.Map("type", string(i.fieldType()), "title", c.help(i.get("title")), "description", c.help(description))
	if i.fieldType() == config.TypeString && credentialName().MatchString(i.name) {
		c.note(i.path() + " is named like a credential, and is plain text as in KOTS: if it is one, give it type secret")
	}
	if !i.ignoresWhen() {
		yamlout.Set(d, "when", c.when(i.file, i.node, "when", i.name))
	}
	c.declareChoices(i, d)
	yamlout.Set(d, "default", c.defaultOf(i))
	yamlout.Set(d, "required", i.isRequired())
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
			name := scalarOf(choice, "name")
			choices = append(choices, name)
			titles = append(titles, cmp.Or(scalarOf(choice, "title"), name))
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
	case initial.usesMap():
		err = errUsesMap
	case i.isCredential():
		return nil // An Application holds no credential: a fixed one goes into the Installation, and an expression to each use.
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

// nodeOf writes a term as a YAML scalar: a fixed number or boolean as such, and all else as text with expressions.
func nodeOf(t term) *yaml.Node {
	if t.constant == nil || t.kind == text {
		return yamlout.Node(t.scalar())
	}
	if number, err := strconv.ParseInt(*t.constant, 10, 64); err == nil {
		return yamlout.Node(number)
	}
	return yamlout.Node(t.is("true"))
}
