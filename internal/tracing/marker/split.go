package marker

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// BcryptHash matches a real bcrypt hash.
var BcryptHash = regexp.MustCompile(`\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}`)

var (
	// bcryptMarker matches a result of BcryptFormat, and captures the hex of what was hashed.
	bcryptMarker = regexp.MustCompile(`^\$2[aby]\$10\$\w+\.((?:[0-9a-f]{2})*)\.`)
	hexRun       = regexp.MustCompile(`[0-9a-f]{40,}`)
)

// shortestEncoded is the length of a SHA-1 in hex, and less than that of a marker in base64.
const shortestEncoded = 40

// Split cuts a text at its markers, also those that were hashed or are
// within base64. Literal and other segments alternate, starting and ending
// with a literal that may be empty, so that two texts line up piece by piece.
func (t *Table) Split(text string) []recipe.Segment {
	var s splitter
	for {
		found, ok := t.firstMarker(text)
		if !ok {
			t.splitEncoded(text, &s)
			return s.finish()
		}
		t.splitEncoded(text[:found.start], &s)
		s.add(found.meaning)
		text = text[found.end:]
	}
}

// An occurrence is a marker in a text.
type occurrence struct {
	start, end int
	meaning    recipe.Segment
}

// firstMarker finds the first marker whose prefix is in plain sight.
func (t *Table) firstMarker(text string) (occurrence, bool) {
	from := 0
	for {
		offset := strings.Index(text[from:], t.round.prefix())
		if offset < 0 {
			return occurrence{}, false
		}
		if found, ok := t.markerAt(text, from+offset); ok {
			return found, true
		}
		from += offset + 1
	}
}

// markerAt returns the marker, or the result of BcryptFormat, whose prefix is at index.
func (t *Table) markerAt(text string, index int) (occurrence, bool) {
	end := min(index+markerLength, len(text))
	if meaning, ok := t.lookUp(text[index:end]); ok {
		return occurrence{start: index, end: end, meaning: meaning}, true
	}
	start := max(index-len("$2a$10$"), 0)
	match := bcryptMarker.FindStringSubmatch(text[start:])
	if match == nil {
		return occurrence{}, false
	}
	hashed, _ := hex.DecodeString(match[1]) // The pattern matches only pairs of hex digits.
	meaning := recipe.Segment{Segments: t.Split(string(hashed)), Encodings: []recipe.Encoding{recipe.Bcrypt}}
	return occurrence{start: start, end: start + len(match[0]), meaning: meaning}, true
}

// splitEncoded adds a text that has no plain marker, and looks for markers in base64 and for their digests.
func (t *Table) splitEncoded(text string, s *splitter) {
	for text != "" {
		start, end := nextRun(text)
		s.literal.WriteString(text[:start])
		t.splitRun(text[start:end], s)
		text = text[end:]
	}
}

// nextRun finds the next long run of base64's characters, with its padding.
func nextRun(text string) (start, end int) {
	for start < len(text) {
		end = start
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		if end-start >= shortestEncoded {
			for (end-start)%4 != 0 && end < len(text) && text[end] == '=' {
				end++
			}
			return start, end
		}
		start = end + 1
	}
	return len(text), len(text)
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

func (t *Table) splitRun(run string, s *splitter) {
	if decoded, err := base64.StdEncoding.Strict().DecodeString(run); err == nil {
		inner := t.Split(string(decoded))
		// A real bcrypt hash may be that of a marker, which package trace finds out.
		if len(inner) > 1 || BcryptHash.Match(decoded) {
			s.add(recipe.Segment{Segments: inner, Encodings: []recipe.Encoding{recipe.Base64}})
			return
		}
	}
	done := 0
	for _, span := range hexRun.FindAllStringIndex(run, -1) {
		if meaning, ok := t.lookUp(run[span[0]:span[1]]); ok {
			s.literal.WriteString(run[done:span[0]])
			s.add(meaning)
			done = span[1]
		}
	}
	s.literal.WriteString(run[done:])
}

// A splitter gathers the result of Split.
type splitter struct {
	segments []recipe.Segment
	literal  strings.Builder
}

func (s *splitter) add(meaning recipe.Segment) {
	s.segments = append(s.finish(), meaning)
	s.literal.Reset()
}

func (s *splitter) finish() []recipe.Segment {
	return append(s.segments, recipe.Literal(s.literal.String()))
}

// Tidy drops the empty literals that Split leaves, and the groups around single segments.
func Tidy(segments []recipe.Segment) []recipe.Segment {
	tidy := make([]recipe.Segment, len(segments))
	for i, segment := range segments {
		tidy[i] = segment
		if len(segment.Segments) > 0 {
			tidy[i] = recipe.Group(Tidy(segment.Segments), segment.Encodings...)
		}
	}
	return recipe.Merge(tidy)
}
