// Package marker makes the texts that take the place of credentials while a
// component renders, and finds them again in what it rendered.
package marker

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/markerprefix"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A Round is one of the two sets of stand-ins. They share no character, so
// that whatever a chart makes of a stand-in differs between them.
type Round int

// The rounds.
const (
	First Round = iota
	Second
)

// A marker is a round's prefix and a hash, in mixed case with digits, which every chart takes.
const markerLength = 32

func (r Round) prefix() string { return [...]string{markerprefix.First, markerprefix.Second}[r] }

func (r Round) alphabet() string {
	return [...]string{"ACEGIKMOQSUWYacegikmoqsuwy13579", "BDFHJLNPRTVXZbdfhjlnprtvxz02468"}[r]
}

// These take the place of a Secret's name in segments that stand for something else.
const (
	// Text is an operator's text, held in the segment's Key.
	Text = "(text)"
	// Account is a credential that a service account replaces.
	Account = "(account)"
)

// A Table holds the stand-ins of one round. It is safe for concurrent use.
type Table struct {
	round    Round
	mutex    sync.RWMutex
	meanings map[string]recipe.Segment
}

// NewTable returns an empty table.
func NewTable(round Round) *Table {
	return &Table{round: round, meanings: map[string]recipe.Segment{}}
}

// Add returns the marker for an identity, and records what it stands for.
func (t *Table) Add(identity string, meaning recipe.Segment) string {
	sum, alphabet := sha256.Sum256([]byte(identity)), t.round.alphabet()
	marker := []byte(t.round.prefix())
	for _, b := range sum[:markerLength-len(marker)] {
		marker = append(marker, alphabet[int(b)%len(alphabet)])
	}
	t.record(string(marker), meaning)
	for _, hash := range []recipe.Encoding{recipe.SHA1, recipe.SHA256, recipe.SHA512} {
		t.record(apply(hash, string(marker)), meaning.With(hash))
	}
	return string(marker)
}

func (t *Table) record(text string, meaning recipe.Segment) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.meanings[text] = meaning
}

func (t *Table) lookUp(text string) (recipe.Segment, bool) {
	t.mutex.RLock()
	defer t.mutex.RUnlock()
	meaning, ok := t.meanings[text]
	return meaning, ok
}

// apply is for the encodings that refuse nothing.
func apply(encoding recipe.Encoding, text string) string {
	encoded, _ := encoding.Apply([]byte(text))
	return string(encoded)
}

// BcryptFormat is a printf format that stands in for bcrypt. It shows what was
// hashed, where a real hash would have to be tried against every marker.
func (t *Table) BcryptFormat() string { return "$2a$10$" + t.round.prefix() + ".%x." }

// Encode returns a stand-in for the text's encoded form; for plain text, that form itself.
func (t *Table) Encode(text string, encoding recipe.Encoding) string {
	if encoding == recipe.Bcrypt {
		return fmt.Sprintf(t.BcryptFormat(), text)
	}
	segments := Tidy(t.Split(text))
	if encoding != recipe.URL {
		digest := apply(encoding, text)
		if !allLiteral(segments) {
			t.record(digest, recipe.Group(segments, encoding))
		}
		return digest
	}
	var escaped strings.Builder
	for i, segment := range segments {
		if segment.IsLiteral() {
			escaped.WriteString(apply(encoding, segment.LiteralText()))
			continue
		}
		if last := len(segment.Encodings) - 1; last < 0 || segment.Encodings[last] != recipe.URL {
			segment = segment.With(recipe.URL)
		}
		escaped.WriteString(t.Add(fmt.Sprint("url", i, text), segment))
	}
	return escaped.String()
}

// Holds reports whether the text has a stand-in, plain or encoded.
func (t *Table) Holds(text string) bool { return len(t.Split(text)) > 1 }

// Markers returns the markers that stand in the text as they are.
func (t *Table) Markers(text string) []string {
	var markers []string
	for _, rest := range strings.Split(text, t.round.prefix())[1:] {
		marker := (t.round.prefix() + rest)[:min(len(t.round.prefix())+len(rest), markerLength)]
		if _, ok := t.lookUp(marker); ok {
			markers = append(markers, marker)
		}
	}
	return markers
}

func allLiteral(segments []recipe.Segment) bool {
	return !slices.ContainsFunc(segments, func(s recipe.Segment) bool { return !s.IsLiteral() })
}

// Scrub replaces the stand-ins in a message by the names of their fields.
func (t *Table) Scrub(message string) string {
	var scrubbed strings.Builder
	for _, segment := range t.Split(message) {
		if segment.IsLiteral() {
			scrubbed.WriteString(segment.LiteralText())
		} else {
			scrubbed.WriteString("<" + strings.Join(recipe.Fields([]recipe.Segment{segment}), ", ") + ">")
		}
	}
	return scrubbed.String()
}

// Pattern is a regular expression that matches where Appears does.
func Pattern() string { return markerprefix.Pattern }

// Appears reports whether the text has the start of a marker of either round, in any case.
func Appears(text string) bool { return markerprefix.Appears(text) }
