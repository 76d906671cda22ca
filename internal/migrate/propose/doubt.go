package propose

import (
	"bytes"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/lanyard-dev/lanyard/internal/base/guess"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A Doubt is one of the user's values that may be a credential, and that is written out as it is. It never holds the value.
type Doubt struct {
	// Path is the value's place among the chart's values, or a file of the chart.
	Path string
	// Reason is a sentence that has Path as its subject.
	Reason string
}

// doubts lists what may still be a credential. It looks at the values as they are written, so that no step before it is trusted.
func (p *proposer) doubts(leaves []leaf) []Doubt {
	written := p.valuesWithout(p.candidates)
	var doubts []Doubt
	for _, c := range p.candidates {
		if c.given && c.role == plain {
			doubts = append(doubts, Doubt{Path: c.path(), Reason: c.reason})
		}
	}
	for _, l := range leaves {
		if !l.given {
			continue
		}
		doubts = append(doubts, tokensAsKeys(l.steps)...)
		text := manifest.Get[string](manifest.At(written, l.steps))
		// A password such as postgres is often a user's or a database's name too.
		if c := p.credentialIn(text); c != nil && (isDistinctive(c.value) || l.naming > guess.Reference) {
			doubts = append(doubts, Doubt{Path: l.path(), Reason: "repeats the value of " + c.path()})
		}
	}
	return withoutDuplicates(append(doubts, p.filesWithCredentials()...))
}

func tokensAsKeys(steps []any) []Doubt {
	i := slices.IndexFunc(steps, func(step any) bool { return isTokenAsKey(manifest.Get[string](step)) })
	if i < 0 {
		return nil
	}
	return []Doubt{{Path: pathOf(steps[:i+1]), Reason: "has a key that looks like a token"}}
}

// credentialIn returns a credential that has been taken out of the user's values, and that the text still holds.
func (p *proposer) credentialIn(text string) *candidate {
	text = expressions().ReplaceAllString(text, "")
	for _, c := range p.candidates {
		if c.given && c.role != plain && holds(text, c.value) {
			return c
		}
	}
	return nil
}

func holds(text, value string) bool {
	if len(value) < shortestWithin {
		return false
	}
	if strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
		return true
	}
	if isPlainWord(value) {
		return slices.Contains(strings.Fields(text), value)
	}
	return strings.Contains(text, value)
}

// filesWithCredentials looks into a local chart, which is copied. People keep their values files in its folder.
func (p *proposer) filesWithCredentials() []Doubt {
	if !strings.HasPrefix(p.Reference.Chart, "./") {
		return nil
	}
	files, _ := loader.LoadArchiveFiles(bytes.NewReader(p.Archive)) // It has been loaded before.
	var doubts []Doubt
	for _, file := range files {
		i := slices.IndexFunc(p.candidates, func(c *candidate) bool {
			isCredential := c.given && c.role != plain && guess.OfValue(c.value) >= guess.Invented
			return isCredential && bytes.Contains(file.Data, []byte(strings.TrimSpace(c.value)))
		})
		if i >= 0 {
			doubts = append(doubts, Doubt{
				Path:   path.Clean(p.Reference.Chart) + " (" + file.Name + ")",
				Reason: "is a file of the chart that holds the value of " + p.candidates[i].path(),
			})
		}
	}
	return doubts
}

func withoutDuplicates(doubts []Doubt) []Doubt {
	listed := map[string]bool{}
	return slices.DeleteFunc(doubts, func(d Doubt) bool {
		isListed := listed[d.Path]
		listed[d.Path] = true
		return isListed
	})
}
