package syntax

import (
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// TOML is one TOML document.
const TOML Name = "toml"

func tomlSyntax() definition {
	return definition{
		name:             TOML,
		files:            []string{"*.toml"},
		looksLike:        looksLikeTOML,
		read:             placer.readTOML,
		keepsStyle:       true,
		escapesPlainText: true,
	}
}

// looksLikeTOML asks for a table, since `name = "value"` alone is valid in many languages.
func looksLikeTOML(_ markers, text string) bool {
	return iniSection().MatchString(text) && isTOML(text)
}

func isTOML(text string) bool {
	var document map[string]any
	return toml.Unmarshal([]byte(text), &document) == nil
}

func (p placer) readTOML(text string) []edit {
	if !isTOML(text) {
		return nil
	}
	var edits []edit
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		edits = append(edits, p.readTOMLNode(text, parser.Expression())...)
	}
	return edits
}

func (p placer) readTOMLNode(text string, node *unstable.Node) []edit {
	if node.Kind == unstable.String || node.Kind == unstable.Key {
		at := span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
		return p.editTOMLString(p.scalar(text, at, string(node.Data), Hint{}))
	}
	var edits []edit
	for children := node.Children(); children.Next(); {
		edits = append(edits, p.readTOMLNode(text, children.Node())...)
	}
	return edits
}

func (p placer) editTOMLString(s scalar) []edit {
	switch {
	case strings.HasPrefix(s.raw, `"`):
		return p.inDoubleQuotes(s, recipe.TOMLBasic)
	case strings.HasPrefix(s.raw, "'''\n"):
		return p.rewrittenUnlessInert(s, recipe.TOMLBlock)
	case strings.HasPrefix(s.raw, "'''"):
		return p.rewrittenUnlessInert(s, recipe.TOMLTriple)
	case strings.HasPrefix(s.raw, "'"):
		return p.rewrittenUnlessInert(s, recipe.TOMLLiteral)
	}
	return nil
}
