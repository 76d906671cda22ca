package syntax

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) contains(inner span) bool { return s.start <= inner.start && inner.end <= s.end }

// An edit replaces a span that holds at least one credential.
type edit struct {
	span
	with []recipe.Segment
}

func shifted(edits []edit, by int) []edit {
	for i := range edits {
		edits[i].start += by
		edits[i].end += by
	}
	return edits
}

// A scalar is one string in a file.
type scalar struct {
	span
	// raw is the span's text, and content what a parser makes of it.
	raw, content string
	// inner are the edits that content needs for its own syntax.
	inner []edit
}

func (p placer) scalar(text string, at span, content string, hint Hint) scalar {
	return scalar{span: at, raw: at.of(text), content: content, inner: p.analyse(content, hint)}
}

// inPlace carries the inner edits over to the file, through escapes that work
// character by character. It returns nil if the file spells one of the edited
// spans in some other way, which cannot happen to a lone marker.
func (s scalar) inPlace(escapes ...recipe.Encoding) []edit {
	var edits []edit
	for _, inner := range s.inner {
		outer, found := s.carry(inner, escapes...)
		if !found {
			return nil
		}
		edits = append(edits, outer)
	}
	return edits
}

// carry finds an inner edit's span by searching, which is exact because the span holds a unique marker.
func (s scalar) carry(inner edit, escapes ...recipe.Encoding) (edit, bool) {
	old := escapeAll([]recipe.Segment{recipe.Literal(inner.of(s.content))}, escapes...)[0]
	i := strings.Index(s.raw, old.LiteralText())
	if !old.IsLiteral() || i < 0 {
		return edit{}, false
	}
	at := span{s.start + i, s.start + i + len(old.LiteralText())}
	return edit{at, escapeAll(inner.with, escapes...)}, true
}

// inDoubleQuotes edits a double-quoted scalar, in place if it can.
func (p placer) inDoubleQuotes(s scalar, escape recipe.Encoding) []edit {
	if edits := s.inPlace(escape); edits != nil {
		return edits
	}
	return p.requoted(s, escape)
}

// requoted replaces a scalar with a double-quoted one.
func (p placer) requoted(s scalar, escape recipe.Encoding) []edit {
	if len(s.inner) == 0 {
		return nil
	}
	quote := []recipe.Segment{recipe.Literal(`"`)}
	return []edit{{s.span, slices.Concat(quote, escapeAll(p.apply(s.content, s.inner), escape), quote)}}
}

// rewritten hands a whole scalar to an encoding that chooses its quotes.
func (p placer) rewritten(s scalar, writer recipe.Encoding) []edit {
	if len(s.inner) == 0 {
		return nil
	}
	return []edit{{s.span, []recipe.Segment{recipe.Group(p.apply(s.content, s.inner), writer)}}}
}

// rewrittenUnlessInert spares a scalar the group when no value can affect its quotes.
func (p placer) rewrittenUnlessInert(s scalar, writer recipe.Encoding) []edit {
	if allInert(s.inner) {
		return s.inPlace()
	}
	return p.rewritten(s, writer)
}

// escapeAll escapes literals now and credentials when they are evaluated.
// Chart-made values are already as the file needs them.
func escapeAll(segments []recipe.Segment, escapes ...recipe.Encoding) []recipe.Segment {
	escaped := slices.Clone(segments)
	for _, escape := range escapes {
		for i, s := range escaped {
			if s.IsLiteral() {
				escaped[i] = escapeLiteral(s, escape)
			} else if isCredential(s) {
				escaped[i] = s.With(escape)
			}
		}
	}
	return escaped
}

func escapeLiteral(literal recipe.Segment, escape recipe.Encoding) recipe.Segment {
	escaped, err := escape.Apply([]byte(literal.LiteralText()))
	if err != nil {
		// Evaluation will meet the same refusal, and can report it.
		return literal.With(escape)
	}
	return recipe.Literal(string(escaped))
}
