package trace

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// A Use is what the place of a chart-made value says of its purpose.
type Use int

// The uses.
const (
	// AsValue is any use but those below. It may be as a password.
	AsValue Use = iota
	AsSecretData
	// AsName is in the name or a label of an object, which other places may repeat.
	AsName
	// AsLastingName is in a selector, which cannot change, or in the name of what holds data.
	AsLastingName
	AsAnnotation
	AsSchedule
)

func useAt(at place) Use {
	o := at.object
	holdsData := o.HoldsData() || o.Kind() == "StatefulSet"
	isName := len(at.path) == 2 && at.path[0] == "metadata" && (at.path[1] == "name" || at.path[1] == "generateName")
	switch {
	case isName && holdsData, slices.Contains(at.path, "selector"), slices.Contains(at.path, "volumeClaimTemplates"):
		return AsLastingName
	case isName, at.path.FromEnd(1) == "labels":
		return AsName
	case at.path.FromEnd(1) == "annotations":
		return AsAnnotation
	case o.Is(podspec.Secret):
		return AsSecretData
	case at.path[0] == "spec" && at.path.FromEnd(0) == "schedule":
		return AsSchedule
	}
	return AsValue
}

// Fix puts fixed texts in the place of some of the chart-made values that a Secret was to keep. They are by key.
func Fix(objects []*manifest.Object, secret string, texts map[string]string) {
	isValue := func(leaf any) bool {
		_, isTraced := leaf.(*Value)
		return isTraced
	}
	for _, o := range objects {
		if !manifest.AnyLeaf(o.Content, isValue) {
			continue
		}
		manifest.Rewrite(o.Content, nil, func(leaf any, _ manifest.Path) any {
			value, isTraced := leaf.(*Value)
			if !isTraced || value.Fault != nil || value.NotText {
				return leaf
			}
			// This works out the groups that are left with no source.
			value.Segments, _ = withText(withFixed(value.Segments, secret, texts), syntax.Hint{})
			if len(value.Segments) == 1 && value.Segments[0].IsLiteral() {
				return value.Segments[0].LiteralText()
			}
			return value
		})
	}
}

func withFixed(segments []recipe.Segment, secret string, texts map[string]string) []recipe.Segment {
	segments = slices.Clone(segments)
	for i, segment := range segments {
		segments[i].Segments = withFixed(segment.Segments, secret, texts)
		if text, isFixed := texts[segment.Key]; isFixed && segment.Secret == secret {
			segments[i] = recipe.Literal(text).With(segment.Encodings...)
		}
	}
	return segments
}
