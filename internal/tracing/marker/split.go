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
	bcryptStandIn = regexp.MustCompile(`^\$2[aby]\$10\$\w+\.((?:[0-9a-f]{2})*)\.`)
	hexRun        = regexp.MustCompile(`[0-9a-f]{40,}`)
)

// shortestEncoded is the length of a SHA-1 in hex, and less than that of a marker in base64.
const shortestEncoded = 40

// Split cuts a text at its stand-ins, also those that were hashed or are
// within base64. Literal and other segments alternate, starting and ending
// with a literal that may be empty, so that two texts line up piece by piece.
func (t *Table) Split(text string) []recipe.Segment {
	var s splitter
	for from := 0; ; {
		found := strings.Index(text[from:], t.round.prefix())
		if found < 0 {
			t.splitEncoded(text, &s)
			return s.finish()
		}
		start, end, meaning := t.standInAt(text, from+found)
		if from += found + 1; end > 0 {
			t.splitEncoded(text[:start], &s)
			s.add(meaning)
			text, from = text[end:], 0
		}
	}
}

// standInAt returns the extent and meaning of the stand-in whose prefix is at index; end is 0 if there is none.
func (t *Table) standInAt(text string, index int) (start, end int, meaning recipe.Segment) {
	end = min(index+markerLength, len(text))
	if meaning, ok := t.lookUp(text[index:end]); ok {
		return index, end, meaning
	}
	start = max(index-len("$2a$10$"), 0)
	if match := bcryptStandIn.FindStringSubmatch(text[start:]); match != nil {
		hashed, _ := hex.DecodeString(match[1])
		return start, start + len(match[0]), recipe.Segment{Segments: t.Split(string(hashed)), Encodings: []recipe.Encoding{recipe.Bcrypt}}
	}
	return 0, 0, meaning
}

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
		for end = start; end < len(text) && isBase64(text[end]); end++ {
		}
		if end-start >= shortestEncoded {
			for ; (end-start)%4 != 0 && end < len(text) && text[end] == '='; end++ {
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
		if inner := t.Split(string(decoded)); len(inner) > 1 || BcryptHash.Match(decoded) {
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
		if tidy[i] = segment; len(segment.Segments) > 0 {
			tidy[i] = recipe.Group(Tidy(segment.Segments), segment.Encodings...)
		}
	}
	return recipe.Merge(tidy)
}
