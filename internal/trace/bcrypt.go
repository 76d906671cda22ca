package trace

import (
	"golang.org/x/crypto/bcrypt"

	"github.com/lanyard-dev/lanyard/internal/recipe"
	"github.com/lanyard-dev/lanyard/internal/standin"
)

// cutAtHashOfMarker finds the first real bcrypt hash of a marker. Calls in a
// chart's templates are rewritten, so such a hash comes from text given to tpl.
// Taken for a chart-made value, it would leave the marker a valid password.
func (t *tracer) cutAtHashOfMarker(text string) (before, after string, hashed []recipe.Segment) {
	for _, span := range standin.BcryptHash.FindAllStringIndex(text, -1) {
		for _, marker := range t.Markers {
			if bcrypt.CompareHashAndPassword([]byte(text[span[0]:span[1]]), []byte(marker)) == nil {
				meaning := recipe.Group(standin.Tidy(t.Tables[standin.First].Split(marker)), recipe.Bcrypt)
				return text[:span[0]], text[span[1]:], []recipe.Segment{meaning}
			}
		}
	}
	return "", "", nil
}
