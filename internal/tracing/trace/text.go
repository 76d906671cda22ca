package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// resolveText puts back the operator's text that was carried through the
// templates as a marker. It returns a string if nothing else is left to resolve.
func resolveText(segments []recipe.Segment, s site) any {
	resolved, ok := withText(segments, syntax.Hint{Names: []string{s.path.FromEnd(0)}})
	switch {
	case !ok:
		return fault(strings.Join(recipe.Fields(segments), ", "),
			"the text has a line break or {{, and lands where it would change the structure of a YAML or JSON file",
			"pass structured values to the chart, or keep the text to one line")
	case len(resolved) == 0:
		return ""
	case len(resolved) == 1 && resolved[0].IsLiteral():
		return resolved[0].LiteralText()
	}
	return &Value{Segments: resolved}
}

var heldPlace = regexp.MustCompile(`LanyardHeld(\d+)Place`)

func withText(segments []recipe.Segment, hint syntax.Hint) ([]recipe.Segment, bool) {
	// Credentials are encoded later, so for now each is a word that every syntax leaves alone.
	var held []recipe.Segment
	segments, hasText := slices.Clone(segments), false
	for i, segment := range segments {
		segment, ok := withTextInside(segment)
		switch {
		case !ok:
			return nil, false
		case segment.Secret == marker.Text:
			hasText = true
		case !segment.IsLiteral():
			held = append(held, segment)
			segment = recipe.Literal(fmt.Sprintf("LanyardHeld%dPlace", len(held)-1))
		}
		segments[i] = segment
	}
	ok := true
	if segments = recipe.Merge(segments); hasText {
		segments, ok = placeText(segments, hint)
	}
	text, err := recipe.Evaluate(segments, func(s recipe.Segment) ([]byte, error) { return []byte(s.Key), nil }, nil)
	return restore(string(text), held), ok && err == nil
}

// placeText leaves alone a text that is the whole of its file.
func placeText(segments []recipe.Segment, hint syntax.Hint) ([]recipe.Segment, bool) {
	if len(segments) == 1 || len(segments) == 2 && segments[1].IsLiteral() && strings.TrimSpace(segments[1].LiteralText()) == "" {
		return segments, true
	}
	return syntax.PlaceText(segments, hint)
}

// withTextInside resolves a group, and makes a literal of one that holds nothing secret.
func withTextInside(segment recipe.Segment) (recipe.Segment, bool) {
	if len(segment.Segments) == 0 {
		return segment, true
	}
	inner, ok := withText(segment.Segments, syntax.Hint{})
	group := recipe.Group(inner, segment.Encodings...)
	if !ok || len(recipe.Sources(inner)) > 0 || IsSalted([]recipe.Segment{group}) {
		return group, ok
	}
	text, err := recipe.Evaluate([]recipe.Segment{group}, nil, nil)
	return recipe.Literal(string(text)), err == nil
}

// IsSalted reports whether the segments give other bytes each time that they are evaluated.
func IsSalted(segments []recipe.Segment) bool {
	return slices.ContainsFunc(segments, func(s recipe.Segment) bool {
		return slices.Contains(s.Encodings, recipe.Bcrypt) || IsSalted(s.Segments)
	})
}

func restore(text string, held []recipe.Segment) []recipe.Segment {
	var segments []recipe.Segment
	done := 0
	for _, match := range heldPlace.FindAllStringSubmatchIndex(text, -1) {
		if index, err := strconv.Atoi(text[match[2]:match[3]]); err == nil && index < len(held) {
			segments, done = append(segments, recipe.Literal(text[done:match[0]]), held[index]), match[1]
		}
	}
	return recipe.Merge(append(segments, recipe.Literal(text[done:])))
}
