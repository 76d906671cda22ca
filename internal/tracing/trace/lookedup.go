package trace

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// refuseOtherNamespace returns nil unless a chart has taken part of a value from a Secret in another namespace.
func refuseOtherNamespace(segments []recipe.Segment) *Value {
	elsewhere := slices.DeleteFunc(recipe.Sources(segments), func(s recipe.Segment) bool { return s.Secret != marker.Elsewhere })
	if len(elsewhere) == 0 {
		return nil
	}
	return fault(strings.Join(recipe.Fields(elsewhere), ", "),
		"the chart copies this from a Secret in another namespace, which pods cannot refer to",
		"bind the chart's value to a field, and give that a Secret in this namespace, or a Kubernetes store that copies the other")
}

// keepInherited turns the values that a chart has carried over from its own Secrets into chart-made values of their new place.
func (t *tracer) keepInherited(segments []recipe.Segment, at place) []recipe.Segment {
	isInherited := func(s recipe.Segment) bool { return s.Secret == marker.Kept }
	isOther := func(s recipe.Segment) bool { return !isInherited(s) }
	kept := slices.Clone(segments)
	for i, segment := range segments {
		sources := recipe.Sources([]recipe.Segment{segment})
		if !slices.ContainsFunc(sources, isInherited) {
			continue
		}
		if slices.ContainsFunc(sources, isOther) {
			kept[i].Segments = t.keepInherited(segment.Segments, at)
			continue
		}
		value, err := recipe.Evaluate([]recipe.Segment{segment}, func(s recipe.Segment) ([]byte, error) { return []byte(s.Key), nil }, nil)
		t.fail(err)
		label := ""
		if i > 0 {
			label = lastWord(segments[i-1].LiteralText())
		}
		kept[i] = t.addChartMade(string(value), "", label, at)
	}
	return kept
}
