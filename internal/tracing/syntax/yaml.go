package syntax

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// YAML is a stream of YAML documents.
const YAML Name = "yaml"

func yamlSyntax() definition {
	return definition{
		name:              YAML,
		files:             []string{"*.yaml", "*.yml"},
		looksLike:         looksLikeYAML,
		read:              placer.readYAML,
		escapesPlainText:  true,
		confinesPlainText: true,
	}
}

var plainKey = lazy.Regexp(`^[\w.-]+$`)

// looksLikeYAML is strict because much that is not YAML parses as YAML.
func looksLikeYAML(_ markers, text string) bool {
	if !isMultiline(text) {
		return false
	}
	roots := parseYAML(text)
	return len(roots) > 0 && !slices.ContainsFunc(roots, func(root *yaml.Node) bool { return !hasPlainKeys(root) })
}

func hasPlainKeys(node *yaml.Node) bool {
	if node.Kind != yaml.MappingNode {
		return false
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if !plainKey().MatchString(pair[0].Value) && pair[0].Tag != "!!merge" {
			return false
		}
	}
	return true
}

// parseYAML returns the roots of the documents that are not empty, or nil if any does not parse.
func parseYAML(text string) []*yaml.Node {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots
		} else if err != nil {
			return nil
		}
		if len(document.Content) == 1 && document.Content[0].Tag != "!!null" {
			roots = append(roots, document.Content[0])
		}
	}
}

func (p placer) readYAML(text string) []edit {
	var edits []edit
	for _, root := range parseYAML(text) {
		// Any prose parses as one plain scalar, which says nothing about how it is read.
		if root.Kind != yaml.ScalarNode || root.Style != 0 {
			edits = append(edits, p.readYAMLNode(text, root, "")...)
		}
	}
	return edits
}

func (p placer) readYAMLNode(text string, node *yaml.Node, key string) []edit {
	if node.Kind == yaml.ScalarNode {
		return p.readYAMLScalar(text, node, key)
	}
	var edits []edit
	for i, child := range node.Content {
		childKey := ""
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			childKey = node.Content[i-1].Value
		}
		edits = append(edits, p.readYAMLNode(text, child, childKey)...)
	}
	return edits
}

func (p placer) readYAMLScalar(text string, node *yaml.Node, key string) []edit {
	// Under a tag such as !!binary or !include, the application does not read a string.
	hasOtherTag := node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str"
	if hasOtherTag || len(p.credentials(node.Value)) == 0 {
		return nil
	}
	at := locateYAML(text, node)
	if len(p.holes(at.of(text))) < len(p.holes(node.Value)) {
		return nil
	}
	s := p.scalar(text, at, node.Value, hintFromKey(key, node.Value))
	switch {
	case isYAMLBlock(node):
		return p.editYAMLBlock(s)
	case strings.ContainsAny(s.raw, yamlBreaks):
		// White space next to a folded line break would be lost.
		return p.requoted(s, recipe.YAMLDouble)
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return p.inDoubleQuotes(s, recipe.YAMLDouble)
	case !p.keepStyle:
		return p.requoted(s, recipe.YAMLDouble)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return p.rewrittenUnlessInert(s, recipe.YAMLSingle)
	case p.isWhole(s.content):
		return p.rewritten(s, recipe.YAMLPlain)
	}
	return p.rewrittenUnlessInert(s, recipe.YAMLPlain)
}

// editYAMLBlock leaves the block as it is where every value stays on its line.
// Otherwise the block is written at evaluation, when its lines are known.
func (p placer) editYAMLBlock(s scalar) []edit {
	edits := s.inPlace()
	if edits != nil && !slices.ContainsFunc(edits, func(e edit) bool { return !staysOnLine(s, e) }) {
		return edits
	}
	if len(p.holes(s.content)) == len(p.credentials(s.content)) {
		s.inner = p.chomped(s.content, s.inner)
		return p.rewritten(s, recipe.YAMLBlock(blockIndent(s.raw, s.content)))
	}
	// A chart-made value comes with its indentation, which rewriting would double.
	return s.inPlace(recipe.SingleLine)
}

func staysOnLine(block scalar, e edit) bool {
	before := block.raw[:e.start-block.start]
	startsLine := strings.HasSuffix(strings.TrimRight(before, " "), "\n")
	// In a folded block, a value with a leading space would stop its line from folding.
	if block.raw[0] == '>' && startsLine && !allInert([]edit{e}) {
		return false
	}
	return !slices.ContainsFunc(e.with, func(s recipe.Segment) bool { return isCredential(s) && !isOneLine(s) })
}
