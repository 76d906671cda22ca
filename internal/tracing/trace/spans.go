package trace

import (
	"regexp"
	"strings"
)

type span struct{ start, end int }

// A token is a PEM block, a word of any base64 alphabet, or one other character.
// Comparing whole tokens gives the same spans whichever characters two random values happen to share.
var token = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]+-----.*?-----END [A-Z0-9 ]+-----|[\w+/-]+|.`)

func tokens(text string) []span {
	var found []span
	for _, match := range token.FindAllStringIndex(text, -1) {
		// Padding belongs to the word before it; the = of key=value does not.
		isPadding := text[match[0]] == '=' && !startsWord(strings.TrimLeft(text[match[0]:], `="'`))
		if last := len(found) - 1; isPadding && last >= 0 && startsWord(text[found[last].start:]) {
			found[last].end = match[1]
		} else {
			found = append(found, span{match[0], match[1]})
		}
	}
	return found
}

func startsWord(text string) bool {
	return text != "" && (strings.ContainsRune("_+/-", rune(text[0])) || 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z' || '0' <= text[0] && text[0] <= '9')
}

// differingSpans returns the parts of a that are otherwise in c.
func differingSpans(a, c string) []span {
	if spans, ok := differingTokens(a, c); ok {
		return spans
	}
	aLines, cLines := strings.SplitAfter(a, "\n"), strings.SplitAfter(c, "\n")
	if len(aLines) == 1 || len(aLines) != len(cLines) || strings.Contains(a, "-----BEGIN") {
		return []span{differingMiddle(a, c)}
	}
	var spans []span
	offset := 0
	for i, line := range aLines {
		found, ok := differingTokens(line, cLines[i])
		if !ok {
			found = []span{differingMiddle(line, cLines[i])}
		}
		for _, s := range found {
			spans = append(spans, span{offset + s.start, offset + s.end})
		}
		offset += len(line)
	}
	return spans
}

// differingTokens fails unless the texts have the same punctuation.
func differingTokens(a, c string) ([]span, bool) {
	aTokens, cTokens := tokens(a), tokens(c)
	if len(aTokens) != len(cTokens) {
		return nil, false
	}
	var spans []span
	for i, t := range aTokens {
		mine, theirs := a[t.start:t.end], c[cTokens[i].start:cTokens[i].end]
		last := len(spans) - 1
		switch {
		case mine == theirs:
		case !startsWord(mine) || !startsWord(theirs):
			return nil, false
		case last >= 0 && t.start-spans[last].end == 1 && strings.ContainsRune(":.", rune(a[t.start-1])):
			// A time of day is one value.
			spans[last].end = t.end
		default:
			spans = append(spans, t)
		}
	}
	return spans, true
}

// differingMiddle serves random values that hold punctuation themselves.
func differingMiddle(a, c string) span {
	shortest := min(len(a), len(c))
	prefix, suffix := 0, 0
	for prefix < shortest && a[prefix] == c[prefix] {
		prefix++
	}
	for suffix < shortest-prefix && a[len(a)-1-suffix] == c[len(c)-1-suffix] {
		suffix++
	}
	// Keep only as much as ends at a separator, and is too long to be shared by chance.
	s := span{strings.LastIndexAny(a[:prefix], " :=\"'\n") + 1, len(a)}
	if s.start < 3 {
		s.start = 0
	}
	if separator := strings.IndexAny(a[len(a)-suffix:], "\"'\n@"); separator >= 0 && s.start > 0 {
		s.end = len(a) - suffix + separator
	}
	return s
}
