package kots

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// tree translates every scalar of a tree in place. One that has no translation stays as it is.
func (c *converter) tree(file string, n *yaml.Node) *yaml.Node {
	if n == nil {
		return nil
	}
	for _, child := range n.Content {
		c.tree(file, child)
	}
	if n.Kind != yaml.ScalarNode {
		return n
	}
	if !strings.Contains(n.Value, opening) {
		n.Value = yamlout.Escape(n.Value)
		return n
	}
	if c.fileVariables[file] == nil {
		c.fileVariables[file] = map[string]*term{}
	}
	t, err := c.translateWith(n.Value, c.fileVariables[file])
	if err == nil {
		t, err = asParsed(t, n.Style)
	}
	if err != nil {
		c.untranslated(file, n, "", err)
		return n
	}
	translated := nodeOf(t)
	n.Value = translated.Value
	n.Tag = translated.Tag
	n.Style = translated.Style
	return n
}

// asParsed gives what YAML makes of a template's output. KOTS parses after it has run templates, so quoting decides the type.
func asParsed(t term, style yaml.Style) (term, error) {
	isPlain := style == 0
	isBlock := style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	isInQuotes := !isPlain && !isBlock
	switch {
	case t.quoted && (t.parts != nil || isInQuotes):
		return t, errors.New("quote is used within text: write the quotes themselves, and Lanyard escapes a credential for them")
	case isPlain:
		return asPlainScalar(t)
	case t.indented && t.trimmed().parts != nil:
		return t, errors.New("it indents a value within other text: Lanyard does that itself, so remove nindent")
	case t.indented:
		return t.trimmed().asText(), nil
	}
	return t.asText(), nil
}

// asPlainScalar gives what YAML makes of a template's output that stands in no quotes and no block.
func asPlainScalar(t term) (term, error) {
	writesBlockHeader := len(t.parts) == 2 && t.parts[0].constant != nil && strings.Trim(*t.parts[0].constant, "- ") == "|"
	switch {
	case t.indented && writesBlockHeader:
		return t.parts[1].asText(), nil
	case t.indented && t.trimmed().parts != nil:
		return t, errors.New("it pastes text among other text that is then read as YAML: declare the item as a map or an array")
	case t.indented && t.credential:
		return t.trimmed().asText(), nil // A credential is never looked into, so it is passed on as text.
	case t.indented:
		return term{cel: "fromYaml(" + t.trimmed().asText().cel + ")"}, nil
	case t.bare != nil:
		return *t.bare, nil
	}
	return t, nil
}
