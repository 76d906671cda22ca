package trace

import (
	"slices"

	"golang.org/x/crypto/bcrypt"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// cutAtHashOfMarker finds the first real bcrypt hash of a marker. Calls in a
// chart's templates are rewritten, so such a hash comes from text given to tpl.
// Taken for a chart-made value, it would leave the marker a valid password.
func (t *tracer) cutAtHashOfMarker(text string) (before, after string, hashed []recipe.Segment) {
	for _, span := range marker.BcryptHash.FindAllStringIndex(text, -1) {
		for _, given := range t.hashable() {
			if bcrypt.CompareHashAndPassword([]byte(text[span[0]:span[1]]), []byte(given)) == nil {
				meaning := recipe.Group(marker.Tidy(t.Tables[marker.First].Split(given)), recipe.Bcrypt)
				return text[:span[0]], text[span[1]:], []recipe.Segment{meaning}
			}
		}
	}
	return "", "", nil
}

// hashable returns the texts that the component was given, and the markers within them, which a template in one may quote.
func (t *tracer) hashable() []string {
	texts := slices.Clone(t.MarkedTexts)
	for _, text := range t.MarkedTexts {
		texts = append(texts, t.Tables[marker.First].Markers(text)...)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
