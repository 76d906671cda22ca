package trace

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// ErrCannotFollow is the kind of the problem with a value that a chart changes in an unknown way.
const ErrCannotFollow problem.Kind = "the chart changes the value in a way that Lanyard cannot follow"

// explainLeaf returns what takes the place of a scalar that differs between the first two renders.
func (t *tracer) explainLeaf(first, second any, at place) any {
	firstText, isText := first.(string)
	secondText, _ := second.(string)
	if t.isChecksum(firstText, second, at) {
		return &Checksum{Length: len(firstText)}
	}
	if !isText {
		return t.explainNonText(first, second, at)
	}
	firstPieces := t.Tables[marker.First].Split(firstText)
	if strings.HasPrefix(firstText, manifest.NotEncoded) {
		fields := strings.Join(recipe.Fields(firstPieces), ", ")
		return fault(fields, "the chart expects this value in base64 already", "pass it as ${{ base64(…) }}").ofKind(manifest.ErrNotBase64)
	}

	secondPieces := t.Tables[marker.Second].Split(secondText)
	thirdPieces := func() []recipe.Segment { return t.Tables[marker.First].Split(t.textIn(extraRender{}, at)) }
	alreadyFound := len(t.chartMade)
	segments, ok := t.explainPieces(firstPieces, secondPieces, thirdPieces, at)
	if !ok || len(t.chartMade) > alreadyFound && t.hidesCredential(second, at) {
		t.chartMade = t.chartMade[:alreadyFound]
		return t.unexplained(first, at)
	}
	if refusal := refuseOtherNamespace(segments); refusal != nil {
		return refusal
	}
	return resolveText(t.keepInherited(marker.Tidy(segments), at), at)
}

func fault(field, message, remedy string) *Value {
	return &Value{Fault: &problem.Problem{Field: field, Message: message, Remedy: remedy}}
}

func (v *Value) ofKind(kind problem.Kind) *Value {
	return &Value{Fault: new(problem.WithKind(*v.Fault, kind))}
}

func (t *tracer) unexplained(first any, at place) *Value {
	const remedy = "it follows base64, SHA-1, SHA-256, SHA-512, bcrypt and urlquery: " +
		"use the chart's option for an existing Secret with secretName(), or remove this with a patch"
	return fault(t.blame(first, at), ErrCannotFollow.Error(), remedy).ofKind(ErrCannotFollow)
}

// explainNonText accepts a number or a boolean as chart-made if it also changes while the markers stay the same.
func (t *tracer) explainNonText(first, second any, at place) *Value {
	text, err := json.Marshal(first)
	if err != nil || reflect.DeepEqual(first, t.valueIn(extraRender{}, at)) || t.hidesCredential(second, at) {
		return t.unexplained(first, at)
	}
	return &Value{Segments: []recipe.Segment{t.addChartMade(string(text), "", "", at)}, NotText: true}
}

// explainPieces compares the pieces that marker.Table.Split has made of one string in each render.
// third is a function, so that a third render is made only if some literal differs.
func (t *tracer) explainPieces(first, second []recipe.Segment, third func() []recipe.Segment, at place) ([]recipe.Segment, bool) {
	if len(first) != len(second) {
		return nil, false
	}
	var segments []recipe.Segment
	for i := range first {
		thirdPiece := func() recipe.Segment {
			if pieces := third(); len(pieces) == len(first) {
				return pieces[i]
			}
			return first[i]
		}
		explained, ok := t.explainPiece(first[i], second[i], thirdPiece, at)
		if !ok {
			return nil, false
		}
		segments = append(segments, explained...)
	}
	return segments, true
}

func (t *tracer) explainPiece(first, second recipe.Segment, third func() recipe.Segment, at place) ([]recipe.Segment, bool) {
	switch {
	case reflect.DeepEqual(first, second):
		return []recipe.Segment{first}, true
	case first.IsLiteral():
		thirdText := func() string { return third().LiteralText() }
		return t.explainLiteral(first.LiteralText(), second.LiteralText(), thirdText, at)
	case len(first.Segments) > 0 && slices.Equal(first.Encodings, second.Encodings):
		thirdMembers := func() []recipe.Segment { return third().Segments }
		members, ok := t.explainPieces(first.Segments, second.Segments, thirdMembers, at)
		first.Segments = members
		return []recipe.Segment{first}, ok
	}
	return nil, false
}

// explainLiteral explains text that shows no marker. Where it differs, it holds a real hash of a marker, or chart-made values.
func (t *tracer) explainLiteral(first, second string, third func() string, at place) ([]recipe.Segment, bool) {
	if first == second {
		return []recipe.Segment{recipe.Literal(first)}, true
	}
	ordinal, hash, found := t.findHashOfMarker(first)
	if !found {
		return t.explainAsChartMade(first, second, third(), at)
	}
	before := func(text string) string { return textBeforeHash(text, ordinal) }
	after := func(text string) string { return textAfterHash(text, ordinal) }
	head, headOK := t.explainLiteral(before(first), before(second), func() string { return before(third()) }, at)
	tail, tailOK := t.explainLiteral(after(first), after(second), func() string { return after(third()) }, at)
	return slices.Concat(head, []recipe.Segment{hash}, tail), headOK && tailOK
}
