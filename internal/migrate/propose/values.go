package propose

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// expressions matches what expression returns.
var expressions = lazy.Regexp(`\$\{\{ (base64\()?config\.\w+\)? \}\}`)

func (c *candidate) expression() string {
	if c.repeats != nil {
		return c.repeats.expression()
	}
	if c.encoded {
		return "${{ base64(config." + c.field + ") }}"
	}
	return "${{ config." + c.field + " }}"
}

// replacement is what stands in the candidate's place in the values.
func (c *candidate) replacement() string {
	switch c.role {
	case omitted:
		return ""
	case required, generated:
		return c.expression()
	default:
		return yamlout.Escape(c.value)
	}
}

// valuesWithout returns the user's values with expressions in the credentials' places.
func (p *proposer) valuesWithout(candidates []*candidate) any {
	replacer := repeatReplacer(candidates)
	rewrite := func(text string) string { return replacer.Replace(yamlout.Escape(text)) }
	copied := manifest.Map{}
	maps.Copy(copied, runtime.DeepCopyJSON(p.Values))
	values := rewriteTexts(copied, rewrite)
	for _, c := range candidates {
		if c.part != nil {
			text := manifest.Get[string](manifest.At(p.Values, c.steps))
			put(values, c.steps, withPartsReplaced(text, partsAt(c.steps, candidates), rewrite))
		} else if c.role != plain && c.role != optional {
			put(values, c.steps, c.replacement())
		} else if c.given {
			// It has a trial of its own, so another field must not stand in its place.
			put(values, c.steps, rewriteTexts(manifest.At(p.Values, c.steps), yamlout.Escape))
		}
	}
	return values
}

// partsAt returns the candidates within one text. They are in the order of the text.
func partsAt(steps []any, candidates []*candidate) []*candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !slices.Equal(c.steps, steps) })
}

// withPartsReplaced passes the text between the parts through rewrite.
func withPartsReplaced(text string, parts []*candidate, rewrite func(string) string) string {
	var result strings.Builder
	done := 0
	for _, c := range parts {
		result.WriteString(rewrite(text[done:c.part.Start]))
		result.WriteString(c.replacement())
		done = c.part.End
	}
	result.WriteString(rewrite(text[done:]))
	return result.String()
}

func rewriteTexts(values any, change func(string) string) any {
	return manifest.Rewrite(values, nil, func(leaf any, _ manifest.Path) any {
		if text, isText := leaf.(string); isText {
			return change(text)
		}
		return leaf
	})
}

// put sets the value at a path, making maps on the way, and returns the tree.
func put(tree any, steps []any, value any) any {
	if len(steps) == 0 {
		return value
	}
	if index, isIndex := steps[0].(int); isIndex {
		list := tree.([]any)
		list[index] = put(list[index], steps[1:], value)
		return list
	}
	key := steps[0].(string)
	parent := manifest.Get[manifest.Map](tree)
	if parent == nil {
		parent = manifest.Map{}
	}
	parent[key] = put(parent[key], steps[1:], value)
	return parent
}
