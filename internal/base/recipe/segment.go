package recipe

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Segment is one piece of a derived value. It is exactly one of three
// things: literal text, a key of a Secret, or a group of further segments.
// The last two are passed through Encodings, innermost first.
type Segment struct {
	Text string `json:"text,omitempty"`
	// Bytes takes the place of Text where the literal is not UTF-8, which JSON cannot hold.
	Bytes []byte `json:"bytes,omitempty"`

	// Field is the config field that the Secret serves. It is used only in
	// messages, and is empty for a chart-made value.
	Field  string `json:"field,omitempty"`
	Secret string `json:"secret,omitempty"`
	Key    string `json:"key,omitempty"`

	Segments []Segment `json:"segments,omitempty"`

	Encodings []Encoding `json:"encodings,omitempty"`
}

// Literal returns the segment that evaluates to text.
func Literal(text string) Segment {
	if utf8.ValidString(text) {
		return Segment{Text: text}
	}
	return Segment{Bytes: []byte(text)}
}

// Group returns the segment that evaluates to the joined segments, passed through e.
func Group(segments []Segment, e ...Encoding) Segment {
	merged := Merge(segments)
	switch {
	case len(merged) == 0:
		// Without a member, a group could not be told from a literal.
		merged = []Segment{{}}
	case len(merged) == 1 && !merged[0].IsLiteral():
		return merged[0].With(e...)
	}
	return Segment{Segments: merged}.With(e...)
}

// IsLiteral reports whether s is fixed text.
func (s Segment) IsLiteral() bool { return !s.isSource() && !s.isGroup() }

// IsWhole reports whether s is a Secret key as it is stored.
func (s Segment) IsWhole() bool { return s.isSource() && len(s.Encodings) == 0 }

// IsChartMade reports whether s reads a value that a chart has made up.
func (s Segment) IsChartMade() bool { return s.isSource() && s.Field == "" }

func (s Segment) isSource() bool {
	return !s.isGroup() && (s.Secret != "" || s.Key != "" || s.Field != "")
}

func (s Segment) isGroup() bool { return len(s.Segments) > 0 }

// LiteralText returns the text of a literal, and "" for any other segment.
func (s Segment) LiteralText() string { return s.Text + string(s.Bytes) }

// With returns a copy of s that is also passed through e. It shares no memory with s.
func (s Segment) With(e ...Encoding) Segment {
	if s.IsLiteral() && len(e) > 0 {
		s = Segment{Segments: []Segment{s}}
	}
	s.Bytes = bytes.Clone(s.Bytes)
	s.Encodings = slices.Concat(s.Encodings, e)
	s.Segments = slices.Clone(s.Segments)
	for i, member := range s.Segments {
		s.Segments[i] = member.With()
	}
	return s
}

// Merge joins adjacent literals and drops empty ones.
func Merge(segments []Segment) []Segment {
	var merged []Segment
	var pending strings.Builder
	flush := func() {
		if pending.Len() > 0 {
			merged = append(merged, Literal(pending.String()))
			pending.Reset()
		}
	}
	for _, s := range segments {
		if s.IsLiteral() {
			pending.WriteString(s.LiteralText())
			continue
		}
		flush()
		merged = append(merged, s)
	}
	flush()
	return merged
}

// Sources returns the segments that name a Secret key, at any depth, in order.
func Sources(segments []Segment) []Segment {
	var sources []Segment
	for _, s := range segments {
		if s.isSource() {
			sources = append(sources, s)
		}
		sources = append(sources, Sources(s.Segments)...)
	}
	return sources
}

// Fields returns the config fields that the segments read, each once, in order.
func Fields(segments []Segment) []string {
	var fields []string
	for _, source := range Sources(segments) {
		if source.Field != "" && !slices.Contains(fields, source.Field) {
			fields = append(fields, source.Field)
		}
	}
	return fields
}
