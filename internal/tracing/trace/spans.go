package trace

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

// A span is a range of bytes in a text.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// A token is a PEM block, a word of any base64 alphabet, or one other character.
// Comparing whole tokens gives the same spans whichever characters two random values happen to share.
var token = lazy.Regexp(`(?s)-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----|[\w+/-]+|.`)

func tokens(text string) []span {
	var found []span
	for _, match := range token().FindAllStringIndex(text, -1) {
		// Padding belongs to the word before it; the = of key=value does not.
		isPadding := text[match[0]] == '=' && !startsWord(strings.TrimLeft(text[match[0]:], `="'`))
		last := len(found) - 1
		if isPadding && last >= 0 && startsWord(text[found[last].start:]) {
			found[last].end = match[1]
		} else {
			found = append(found, span{match[0], match[1]})
		}
	}
	return found
}

func startsWord(text string) bool {
	const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+/-"
	return text != "" && strings.IndexByte(wordCharacters, text[0]) >= 0
}

// differingSpans returns the parts of text that are different in other.
func differingSpans(text, other string) []span {
	if spans, ok := differingTokens(text, other); ok {
		return spans
	}
	lines := strings.SplitAfter(text, "\n")
	otherLines := strings.SplitAfter(other, "\n")
	if len(lines) == 1 || len(lines) != len(otherLines) || strings.Contains(text, "-----BEGIN") {
		return []span{differingMiddle(text, other)}
	}
	var spans []span
	offset := 0
	for i, line := range lines {
		for _, s := range differingInLine(line, otherLines[i]) {
			spans = append(spans, span{offset + s.start, offset + s.end})
		}
		offset += len(line)
	}
	return spans
}

func differingInLine(line, other string) []span {
	if spans, ok := differingTokens(line, other); ok {
		return spans
	}
	return []span{differingMiddle(line, other)}
}

// differingTokens returns the tokens of text that are different in other. It fails unless the texts have the same punctuation.
func differingTokens(text, other string) ([]span, bool) {
	own := tokens(text)
	others := tokens(other)
	if len(own) != len(others) {
		return nil, false
	}
	var spans []span
	for i, t := range own {
		word := t.of(text)
		otherWord := others[i].of(other)
		if word == otherWord {
			continue
		}
		if !startsWord(word) || !startsWord(otherWord) {
			return nil, false
		}
		// Words with only a colon or a dot between them are one value, as in a time of day.
		last := len(spans) - 1
		continuesLast := last >= 0 && t.start == spans[last].end+1 && strings.ContainsRune(":.", rune(text[t.start-1]))
		if continuesLast {
			spans[last].end = t.end
		} else {
			spans = append(spans, t)
		}
	}
	return spans, true
}

// differingMiddle returns what lies between the start and the end that two texts share.
// It is for random values that hold punctuation themselves.
func differingMiddle(text, other string) span {
	shortest := min(len(text), len(other))
	prefix := 0
	for prefix < shortest && text[prefix] == other[prefix] {
		prefix++
	}
	suffix := 0
	for suffix < shortest-prefix && text[len(text)-1-suffix] == other[len(other)-1-suffix] {
		suffix++
	}

	// Two random values may share a few characters by chance. So the shared
	// start counts only up to a separator, and only if it is long enough.
	const shortestFixedStart = 3
	start := strings.LastIndexAny(text[:prefix], " :=\"'\n") + 1
	if start < shortestFixedStart {
		return span{0, len(text)}
	}
	suffixStart := len(text) - suffix
	if separator := strings.IndexAny(text[suffixStart:], "\"'\n@"); separator >= 0 {
		return span{start, suffixStart + separator}
	}
	return span{start, len(text)}
}
