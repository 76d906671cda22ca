package trace

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// explainAsChartMade takes for chart-made values the parts of first that differ in third, which had the very same input.
// The rest of first must be in second too. Otherwise a credential affects the text in some unknown way.
func (t *tracer) explainAsChartMade(first, second, third string, at place) ([]recipe.Segment, bool) {
	spans := differingSpans(first, third)
	if len(spans) == 0 {
		return nil, false
	}
	fixed := textAround(first, spans)
	if !inOrder(second, fixed) {
		return nil, false
	}
	segments := []recipe.Segment{recipe.Literal(fixed[0])}
	for i, span := range spans {
		value := t.addChartMade(span.of(first), third, lastWord(fixed[i]), at)
		segments = append(segments, value, recipe.Literal(fixed[i+1]))
	}
	return segments, true
}

// textAround returns the text before, between and after the spans.
func textAround(text string, spans []span) []string {
	var pieces []string
	done := 0
	for _, span := range spans {
		pieces = append(pieces, text[done:span.start])
		done = span.end
	}
	return append(pieces, text[done:])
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
	finalWord = lazy.Regexp(`([\w-]+)[^\w-]*$`)
	notInKey  = lazy.Regexp(`[^-._a-zA-Z0-9]+`)
)

func lastWord(text string) string {
	const searched = 200
	tail := text[max(len(text)-searched, 0):]
	if match := finalWord().FindStringSubmatch(tail); match != nil {
		return match[1]
	}
	return ""
}

// addChartMade records a chart-made value, and returns the segment that reads it. label is the word before the value, if any.
func (t *tracer) addChartMade(value, pinned, label string, at place) recipe.Segment {
	key := chartMadeKey(label, at)
	t.keyUses[key]++
	if uses := t.keyUses[key]; uses > 1 {
		key = fmt.Sprintf("%s.%d", key, uses)
	}
	t.chartMade = append(t.chartMade, ChartMade{
		Key:    key,
		Object: at.objectName,
		Path:   at.path.String(),
		Value:  value,
		Pinned: pinned,
		Use:    useAt(at),
	})
	return recipe.Segment{Secret: t.ChartMadeSecret, Key: key}
}

// chartMadeKey is a stored format. It is made of the value's place and label, and
// not of its position, so that lines can be added to a file without values changing places.
func chartMadeKey(label string, at place) string {
	const longestKey, keptOfLongKey = 200, 180
	steps := []string{strings.ToLower(at.object.Kind()), at.stableName, at.path.String()}
	if at.object.Is("Secret") && len(at.path) == 2 && at.path[0] == "data" {
		steps = []string{at.stableName, at.path[1]}
	}
	if label != "" {
		steps = append(steps, label)
	}
	key := notInKey().ReplaceAllString(strings.Join(steps, "."), ".")
	key = strings.Trim(key, ".")
	if len(key) > longestKey {
		return fmt.Sprintf("%s.%.8x", key[:keptOfLongKey], sha256.Sum256([]byte(key)))
	}
	return key
}

// hidesCredential reports whether what looks chart-made also depends on a credential, as a hash with a random salt does.
// If such a hash were kept, the marker would be a valid password.
//
// All renders but the first are pinned. So such a value differs between the second and the third render, whose markers differ.
// A Go function cannot be pinned, and its own noise shows when the third render is repeated.
func (t *tracer) hidesCredential(second any, at place) bool {
	if len(t.MarkedTexts) == 0 {
		return false
	}
	fixedIn := func(leaf any, round marker.Round) any {
		if text, isText := leaf.(string); isText {
			return literals(t.Tables[round].Split(text))
		}
		return leaf
	}
	third := fixedIn(t.valueIn(extraRender{}, at), marker.First)
	if reflect.DeepEqual(third, fixedIn(second, marker.Second)) {
		return false
	}
	return reflect.DeepEqual(third, fixedIn(t.valueIn(extraRender{isRepeat: true}, at), marker.First))
}

// literals returns the literal texts among the segments, at any depth.
func literals(segments []recipe.Segment) []string {
	var texts []string
	for _, s := range segments {
		texts = append(texts, s.LiteralText())
		texts = append(texts, literals(s.Segments)...)
	}
	return texts
}
