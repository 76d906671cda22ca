package syntax

import (
	"iter"
	"strings"
)

// statements yields each line that is neither blank nor a comment, without the
// white space around it, and where in text that is.
func statements(text, commentStarts string) iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		offset := 0
		for line := range strings.Lines(text) {
			statement := strings.TrimSpace(line)
			start := offset + strings.Index(line, statement)
			offset += len(line)
			if statement == "" || strings.IndexAny(statement, commentStarts) == 0 {
				continue
			}
			if !yield(span{start, start + len(statement)}, statement) {
				return
			}
		}
	}
}

// unquoted returns the scalar between quotes of the given width, in a syntax that has no escapes.
func (p placer) unquoted(text string, value span, quoteWidth int) scalar {
	return p.scalar(text, value, text[value.start+quoteWidth:value.end-quoteWidth], Hint{})
}

func isMultiline(text string) bool {
	return strings.Contains(strings.TrimSpace(text), "\n")
}
