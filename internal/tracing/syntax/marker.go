package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// markers maps the markers in a text back to their segments. They are this package's own, and last for one call of Place.
type markers struct {
	pattern  *regexp.Regexp
	segments []recipe.Segment
}

// A hole is the place of one marker in a text.
type hole struct {
	span
	segment recipe.Segment
}

// mark returns the text of segments with a marker for each that is not a literal.
func mark(segments []recipe.Segment) (markers, string) {
	prefix := unusedPrefix(segments)
	m := markers{pattern: regexp.MustCompile(prefix + `(\d+)z`)}
	var text strings.Builder
	for _, s := range segments {
		if s.IsLiteral() {
			text.WriteString(s.LiteralText())
			continue
		}
		text.WriteString(prefix + strconv.Itoa(len(m.segments)) + "z")
		m.segments = append(m.segments, s)
	}
	return m, text.String()
}

func unusedPrefix(segments []recipe.Segment) string {
	for n := 0; ; n++ {
		prefix := "zmarker" + strconv.Itoa(n) + "n"
		if !slices.ContainsFunc(segments, func(s recipe.Segment) bool { return strings.Contains(s.LiteralText(), prefix) }) {
			return prefix
		}
	}
}

func (m markers) holes(text string) []hole {
	var holes []hole
	for _, at := range m.pattern.FindAllStringSubmatchIndex(text, -1) {
		if i, err := strconv.Atoi(text[at[2]:at[3]]); err == nil && i < len(m.segments) {
			holes = append(holes, hole{span{at[0], at[1]}, m.segments[i]})
		}
	}
	return holes
}

// credentials returns the holes that are not chart-made.
func (m markers) credentials(text string) []hole {
	return slices.DeleteFunc(m.holes(text), func(h hole) bool { return !isCredential(h.segment) })
}

// expand turns a marked text back into segments.
func (m markers) expand(text string) []recipe.Segment {
	var segments []recipe.Segment
	done := 0
	for _, h := range m.holes(text) {
		segments = append(segments, recipe.Literal(text[done:h.start]), h.segment)
		done = h.end
	}
	return append(segments, recipe.Literal(text[done:]))
}

// apply turns a marked text into segments, with edits that are in order.
func (m markers) apply(text string, edits []edit) []recipe.Segment {
	var segments []recipe.Segment
	done := 0
	for _, e := range edits {
		segments = append(segments, m.expand(text[done:e.start])...)
		segments = append(segments, e.with...)
		done = e.end
	}
	return recipe.Merge(append(segments, m.expand(text[done:])...))
}

func (h hole) encoded(e ...recipe.Encoding) edit {
	return edit{h.span, []recipe.Segment{h.segment.With(e...)}}
}
