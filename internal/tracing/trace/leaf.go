package trace

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// leaf explains a scalar that differs between the first two renders.
func (t *tracer) leaf(a, b any, s site) any {
	first, isText := a.(string)
	second, _ := b.(string)
	if t.isChecksum(a, b, s) {
		return &Checksum{Length: len(first)}
	}
	if !isText {
		return t.nonText(a, s)
	}
	if strings.HasPrefix(first, manifest.NotEncoded) {
		return fault(strings.Join(recipe.Fields(t.Tables[marker.First].Split(first)), ", "),
			"the chart expects this value in base64 already", "pass it as ${{ base64(…) }}").ofKind(manifest.ErrNotBase64)
	}
	again := func() []recipe.Segment {
		text, _ := t.again(s, further{}).(string)
		return t.Tables[marker.First].Split(text)
	}
	drawn := len(t.draws)
	segments, ok := t.align(t.Tables[marker.First].Split(first), t.Tables[marker.Second].Split(second), again, s)
	if !ok || t.hidesCredential(t.draws[drawn:], second, s) {
		return t.unexplained(a, s)
	}
	return resolveText(marker.Tidy(segments), s)
}

func fault(field, message, remedy string) *Value {
	return &Value{Fault: &problem.Problem{Field: field, Message: message, Remedy: remedy}}
}

// ErrCannotFollow is the kind of the problem with a value that a chart changes in an unknown way.
const ErrCannotFollow problem.Kind = "the chart changes the value in a way that Lanyard cannot follow"

func (v *Value) ofKind(kind problem.Kind) *Value {
	return &Value{Fault: new(problem.WithKind(*v.Fault, kind))}
}

func (t *tracer) unexplained(a any, s site) *Value {
	return fault(t.blame(a, s), ErrCannotFollow.Error(),
		"it follows base64, SHA-1, SHA-256, SHA-512 and bcrypt: use the chart's option for an existing Secret with secretName(), or remove this with a patch").
		ofKind(ErrCannotFollow)
}

func (t *tracer) nonText(a any, s site) *Value {
	text, err := json.Marshal(a)
	if err != nil || reflect.DeepEqual(a, t.again(s, further{})) {
		return t.unexplained(a, s)
	}
	return &Value{Segments: []recipe.Segment{t.draw(string(text), "", s)}, NotText: true}
}

var (
	hexDigits   = regexp.MustCompile(`^[0-9a-f]+$`)
	checksumKey = regexp.MustCompile(`(?i)checksum|hash|digest`)
)

func (t *tracer) isChecksum(a, b any, s site) bool {
	first, _ := a.(string)
	second, _ := b.(string)
	isHex := hexDigits.MatchString(first) && hexDigits.MatchString(second)
	named := checksumKey.MatchString(s.path.FromEnd(0))
	switch s.path.FromEnd(1) {
	case "labels":
		return named && isHex
	case "annotations":
		// Whatever else varies in a pod's annotations, a time or a random word, is there to restart it.
		inTemplate := slices.Contains(s.path, "template")
		return isHex || (named || inTemplate) && !t.Tables[marker.First].Holds(first)
	}
	return false
}

// align walks the pieces of one string in the two rounds. again gives those of
// a third render, which is made only if some literal differs.
func (t *tracer) align(a, b []recipe.Segment, again func() []recipe.Segment, s site) ([]recipe.Segment, bool) {
	if len(a) != len(b) {
		return nil, false
	}
	var segments []recipe.Segment
	for i := range a {
		third := func() recipe.Segment {
			if pieces := again(); len(pieces) == len(a) {
				return pieces[i]
			}
			return a[i]
		}
		pieces, ok := []recipe.Segment{a[i]}, true
		switch {
		case reflect.DeepEqual(a[i], b[i]):
		case i%2 == 0:
			pieces, ok = t.literal(a[i].LiteralText(), b[i].LiteralText(), func() string { return third().LiteralText() }, s)
		case len(a[i].Segments) > 0 && slices.Equal(a[i].Encodings, b[i].Encodings):
			pieces[0].Segments, ok = t.align(a[i].Segments, b[i].Segments, func() []recipe.Segment { return third().Segments }, s)
		default:
			ok = false
		}
		if segments = append(segments, pieces...); !ok {
			return nil, false
		}
	}
	return segments, true
}

// literal explains text that differs though it shows no stand-in.
func (t *tracer) literal(a, b string, again func() string, s site) ([]recipe.Segment, bool) {
	before, after, hashed := t.cutAtHashOfMarker(a)
	if hashed == nil {
		return t.chartMade(a, b, again(), s)
	}
	// The hash is the same one, by count, in each render.
	count := len(marker.BcryptHash.FindAllStringIndex(before, -1))
	sides := func(text string) (left, right string) {
		if found := marker.BcryptHash.FindAllStringIndex(text, -1); count < len(found) {
			return text[:found[count][0]], text[found[count][1]:]
		}
		return "", ""
	}
	left, right := sides(b)
	head, headOK := t.differing(before, left, func() string { left, _ := sides(again()); return left }, s)
	tail, tailOK := t.differing(after, right, func() string { _, right := sides(again()); return right }, s)
	return slices.Concat(head, hashed, tail), headOK && tailOK
}

func (t *tracer) differing(a, b string, again func() string, s site) ([]recipe.Segment, bool) {
	if a == b {
		return []recipe.Segment{recipe.Literal(a)}, true
	}
	return t.literal(a, b, again, s)
}
