package trace

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// chartMade cuts a at what differs in c, a render of the very same input. All
// else must be in b too, or a credential is at work in some unknown way.
func (t *tracer) chartMade(a, b, c string, s site) ([]recipe.Segment, bool) {
	spans := differingSpans(a, c)
	var fixed []string
	done := 0
	for _, span := range spans {
		fixed, done = append(fixed, a[done:span.start]), span.end
	}
	if fixed = append(fixed, a[done:]); len(spans) == 0 || !inOrder(b, fixed) {
		return nil, false
	}
	segments := []recipe.Segment{recipe.Literal(fixed[0])}
	for i, span := range spans {
		segments = append(segments, t.draw(a[span.start:span.end], lastWord(fixed[i]), s), recipe.Literal(fixed[i+1]))
	}
	return segments, true
}

// inOrder reports whether text is the given pieces with anything between them.
func inOrder(text string, pieces []string) bool {
	rest, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if !ok {
			break
		}
		_, rest, ok = strings.Cut(rest, piece)
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}

var (
	finalWord = regexp.MustCompile(`([\w-]+)[^\w-]*$`)
	notInKey  = regexp.MustCompile(`[^-._a-zA-Z0-9]+`)
)

func lastWord(text string) string {
	if match := finalWord.FindStringSubmatch(text[max(len(text)-200, 0):]); match != nil {
		return match[1]
	}
	return ""
}

// draw records a chart-made value. Its key is a stored format. It is made of
// the value's place and, within a file, the word before it, so that lines can
// be added to the file without values changing places.
func (t *tracer) draw(value, label string, s site) recipe.Segment {
	steps := []string{strings.ToLower(s.object.Kind()), s.stableName, s.path.String()}
	if s.object.Is("Secret") && len(s.path) == 2 && s.path[0] == "data" {
		steps = []string{s.stableName, s.path[1]}
	}
	if label != "" {
		steps = append(steps, label)
	}
	key := strings.Trim(notInKey.ReplaceAllString(strings.Join(steps, "."), "."), ".")
	if len(key) > 200 {
		key = fmt.Sprintf("%s.%.8x", key[:180], sha256.Sum256([]byte(key)))
	}
	if t.drawKeys[key]++; t.drawKeys[key] > 1 {
		key = fmt.Sprintf("%s.%d", key, t.drawKeys[key])
	}
	t.draws = append(t.draws, ChartMade{Key: key, Object: s.name, Path: s.path.String(), Value: value})
	return recipe.Segment{Secret: t.ChartMadeSecret, Key: key}
}

// hidesCredential reports whether values that look made up are a credential with a random salt.
// Kept, they would leave the stand-in a valid password. The later renders share their random
// text, so such a value follows the stand-ins in them, and is the same when one is repeated.
func (t *tracer) hidesCredential(draws []ChartMade, second string, s site) bool {
	mayBeDigest := func(d ChartMade) bool {
		return len(d.Value) >= shortestDigest && !strings.Contains(d.Value, "-----BEGIN")
	}
	if len(t.MarkedTexts) == 0 || !slices.ContainsFunc(draws, mayBeDigest) {
		return false
	}
	literalsIn := func(render further) []string {
		text, _ := t.again(s, render).(string)
		return literals(t.Tables[marker.First].Split(text))
	}
	third := literalsIn(further{})
	return !slices.Equal(third, literals(t.Tables[marker.Second].Split(second))) && slices.Equal(third, literalsIn(further{repeat: true}))
}

// shortestDigest is less than the length of a SHA-1 in base64, and more than that of a date.
const shortestDigest = 27

func literals(segments []recipe.Segment) []string {
	var texts []string
	for _, s := range segments {
		texts = append(append(texts, s.LiteralText()), literals(s.Segments)...)
	}
	return texts
}
