package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// resolveText puts back the operator's text that was carried through the
// templates as a marker. It returns a string if nothing else is left to resolve.
func resolveText(segments []recipe.Segment, at place) any {
	resolved, ok := withText(withDollars(segments, IsExpanded(at.path)), syntax.Hint{Names: []string{at.path.FromEnd(0)}})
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

// A placeholder is a word that every syntax leaves alone. It keeps the place of
// a credential or a chart-made value while an operator's text is escaped, as those are encoded later.
const placeholderFormat = "LanyardHeld%dPlace"

var placeholder = lazy.Regexp(`LanyardHeld(\d+)Place`)

// withText returns the segments with each operator's text as a literal, escaped for the syntax around it.
func withText(segments []recipe.Segment, hint syntax.Hint) ([]recipe.Segment, bool) {
	var (
		onlyText []recipe.Segment
		setAside []recipe.Segment
		hasText  bool
	)
	for _, segment := range segments {
		segment, ok := withTextInside(segment)
		switch {
		case !ok:
			return nil, false
		case segment.Secret == marker.Text:
			hasText = true
		case !segment.IsLiteral():
			setAside = append(setAside, segment)
			segment = recipe.Literal(fmt.Sprintf(placeholderFormat, len(setAside)-1))
		}
		onlyText = append(onlyText, segment)
	}
	onlyText = recipe.Merge(onlyText)
	ok := true
	if hasText {
		onlyText, ok = placeText(onlyText, hint)
	}
	operatorsText := func(s recipe.Segment) ([]byte, error) { return []byte(s.Key), nil }
	text, err := recipe.Evaluate(onlyText, operatorsText, nil)
	return replacePlaceholders(string(text), setAside), ok && err == nil
}

// placeText escapes an operator's text, unless it is the whole of its file.
func placeText(segments []recipe.Segment, hint syntax.Hint) ([]recipe.Segment, bool) {
	onlySpaceFollows := len(segments) == 2 && segments[1].IsLiteral() && strings.TrimSpace(segments[1].LiteralText()) == ""
	if len(segments) == 1 || onlySpaceFollows {
		return segments, true
	}
	return syntax.PlaceText(segments, hint)
}

// withTextInside is withText for the members of a group. A group that then reads no Secret, and has no salt, becomes a literal.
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

func replacePlaceholders(text string, setAside []recipe.Segment) []recipe.Segment {
	var segments []recipe.Segment
	done := 0
	for _, match := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		if index, err := strconv.Atoi(text[match[2]:match[3]]); err == nil && index < len(setAside) {
			segments = append(segments, recipe.Literal(text[done:match[0]]), setAside[index])
			done = match[1]
		}
	}
	return recipe.Merge(append(segments, recipe.Literal(text[done:])))
}
