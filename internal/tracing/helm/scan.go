package helm

import (
	"slices"
	"strconv"
	"strings"
)

// A word is a keyword, or the name of a function, within a template's action.
type word struct {
	text  string
	start int
	// commandEnd is where its arguments end, and actionEnd is just past the action's }}.
	commandEnd, actionEnd int
}

// scan returns the words that a render may rewrite, in order. It spares
// a second parse, and leaves a broken template for Helm to report.
func scan(template string) []word {
	var words []word
	for at := 0; ; {
		opening := strings.Index(template[at:], "{{")
		if opening < 0 {
			return words
		}
		var found []word
		if found, at = scanAction(template, at+opening+2); at < 0 {
			return words
		}
		words = append(words, found...)
	}
}

// scanAction reads the action whose content starts at from. end is negative if it is not closed.
func scanAction(template string, from int) (words []word, end int) {
	for i := from; i < len(template); {
		switch rest := template[i:]; {
		case strings.HasPrefix(rest, "}}"):
			for w := range words {
				words[w].actionEnd = i + 2
			}
			return words, i + 2
		case isInName(rest[0]):
			name := leadingName(rest)
			if isRewritten(name, rest[len(name):]) {
				words = append(words, word{text: name, start: i, commandEnd: endOfCommand(template, i+len(name))})
			}
			i += len(name)
		default:
			i += tokenLength(rest)
		}
	}
	return nil, -1
}

// isInName includes . and $, so that neither a field nor a variable is taken for a function.
func isInName(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '$' || c >= 0x80
}

func leadingName(text string) string {
	end := 1
	// A dot after a function's name starts a field of its result, as in now.Year.
	for end < len(text) && isInName(text[end]) && (text[end] != '.' || text[0] == '.' || text[0] == '$') {
		end++
	}
	return text[:end]
}

// tokenLength is that of the string or comment with which text starts, and otherwise 1.
func tokenLength(text string) int {
	switch text[0] {
	case '"', '`', '\'':
		quoted, _ := strconv.QuotedPrefix(text)
		return max(len(quoted), 1)
	case '/':
		if comment, ok := strings.CutPrefix(text, "/*"); ok {
			before, _, _ := strings.Cut(comment, "*/")
			return min(len("/**/")+len(before), len(text))
		}
	}
	return 1
}

// endOfCommand returns where the arguments that start at from end.
func endOfCommand(template string, from int) int {
	for i, depth := from, 0; i < len(template); i += tokenLength(template[i:]) {
		switch rest := template[i:]; {
		case strings.HasPrefix(rest, "}}"), strings.HasPrefix(rest, "-}}"), depth == 0 && (rest[0] == ')' || rest[0] == '|'):
			return i
		case rest[0] == '(':
			depth++
		case rest[0] == ')':
			depth--
		}
	}
	return len(template)
}

// calls reports whether any of the chart's templates has such a word.
func (c *Chart) calls(matches func(name string) bool) bool {
	for _, words := range c.words {
		if slices.ContainsFunc(words, func(w word) bool { return matches(w.text) }) {
			return true
		}
	}
	return false
}
