package syntax

import (
	"regexp"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Lanyard cannot know every language. But in all of them, what stands between quotes or alone between separators
// can hold the characters of base64. This file finds those places for the values that no reader has accounted for.

var (
	// quotedString captures a string that ends on its line. One letter before it may be a prefix or a flag, as in r"…" or -p'…'.
	// More letters make it an apostrophe.
	quotedString = lazy.Regexp(`(?:^|[^\w\\])[A-Za-z]?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	urlInLine    = lazy.Regexp(`(?:[A-Za-z][\w+.-]*:)+//[^\s"'<>]*`)
	// startsWord and endsWord match what can stand on either side of a value that is a word of its own.
	startsWord = lazy.Regexp(`(?:^|[\s=:,;|(\[>]|(?:^|\s)-[A-Za-z])$`)
	endsWord   = lazy.Regexp(`^(?:$|[\s:,;|)\]}<])`)
)

// guardsByPlace returns the encodings for a value in a text of unknown syntax.
func (p placer) guardsByPlace(text string, h hole) []recipe.Encoding {
	lineStart := strings.LastIndex(text[:h.start], "\n") + 1
	line, _, _ := strings.Cut(text[lineStart:], "\n")
	at := span{h.start - lineStart, h.end - lineStart}
	return p.guardsInLine(line, hole{at, h.segment})
}

func (p placer) guardsInLine(line string, h hole) []recipe.Encoding {
	if quoted, found := enclosing(quotedString(), line, h.span); found {
		content := span{quoted.start + 1, quoted.end - 1}
		if p.isWhole(content.of(line)) || p.isFreeForm(content.of(line)) && h.end == content.end {
			return []recipe.Encoding{recipe.Quoted}
		}
		return p.guardsInLine(content.of(line), h.within(content))
	}
	if url, found := enclosing(urlInLine(), line, h.span); found && looksLikeURL(p.markers, url.of(line)) {
		return guardsInURL(url.of(line), h.within(url))
	}
	if startsWord().MatchString(line[:h.start]) && endsWord().MatchString(line[h.end:]) {
		return []recipe.Encoding{recipe.Word}
	}
	return []recipe.Encoding{recipe.Safe}
}

func guardsInURL(url string, h hole) []recipe.Encoding {
	switch {
	case isInHost(url, h):
		return []recipe.Encoding{recipe.Safe}
	case endsIn(h.segment, recipe.URL):
		return nil
	}
	return []recipe.Encoding{recipe.URL}
}

// enclosing returns the pattern's match that contains inner. If the pattern captures, the match is what it captures.
func enclosing(pattern *regexp.Regexp, text string, inner span) (span, bool) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if outer := (span{match[len(match)-2], match[len(match)-1]}); outer.contains(inner) {
			return outer, true
		}
	}
	return span{}, false
}

// within returns the hole as it lies in a part of its text.
func (h hole) within(part span) hole {
	return hole{span{h.start - part.start, h.end - part.start}, h.segment}
}
