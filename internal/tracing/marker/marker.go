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

// A Round is one of the two sets of markers. The sets share no character, so
// whatever a chart makes from a marker differs between the two renders.
type Round int

// The rounds.
const (
	First Round = iota
	Second
)

// markerLength counts a round's prefix and a hash. Both have mixed case and digits, which charts ask of a password.
const markerLength = 32

func (r Round) prefix() string { return [...]string{markerprefix.First, markerprefix.Second}[r] }

func (r Round) alphabet() string {
	return [...]string{"ACEGIKMOQSUWYacegikmoqsuwy13579", "BDFHJLNPRTVXZbdfhjlnprtvxz02468"}[r]
}

// A segment whose value is in no Secret has one of these for its Secret's name.
const (
	// Text is an operator's text, held in the segment's Key.
	Text = "(text)"
	// Account is a credential that a service account replaces.
	Account = "(account)"
	// Elsewhere is a value that a chart has looked up in another namespace.
	Elsewhere = "(elsewhere)"
	// Kept is a value from one of the chart's own Secrets, held in the segment's Key. Tracing makes it a chart-made value.
	Kept = "(kept)"
)

// A Table knows what each marker of one round means. It is safe for concurrent use.
type Table struct {
	round    Round
	mutex    sync.RWMutex
	meanings map[string]recipe.Segment
}

// NewTable returns an empty table.
func NewTable(round Round) *Table {
	return &Table{round: round, meanings: map[string]recipe.Segment{}}
}

// Add returns the marker for an identity, and records what the marker and its digests mean.
func (t *Table) Add(identity string, meaning recipe.Segment) string {
	sum := sha256.Sum256([]byte(identity))
	alphabet := t.round.alphabet()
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

// BcryptFormat is a printf format whose result takes the place of a bcrypt hash. The result
// shows in hex what was hashed, whereas a real hash would have to be tried against every marker.
func (t *Table) BcryptFormat() string { return "$2a$10$" + t.round.prefix() + ".%x." }

// Encode returns the text in the encoding, in such a way that Split still finds the text's markers.
func (t *Table) Encode(text string, encoding recipe.Encoding) string {
	switch encoding {
	case recipe.Bcrypt:
		return fmt.Sprintf(t.BcryptFormat(), text)
	case recipe.URL:
		return t.encodeForURL(text)
	}
	encoded := apply(encoding, text)
	if segments := Tidy(t.Split(text)); !allLiteral(segments) {
		t.record(encoded, recipe.Group(segments, encoding))
	}
	return encoded
}

// encodeForURL replaces each marker by a new one that means its escaped value, since escaping would leave a marker as it is.
func (t *Table) encodeForURL(text string) string {
	var escaped strings.Builder
	for i, segment := range Tidy(t.Split(text)) {
		if segment.IsLiteral() {
			escaped.WriteString(apply(recipe.URL, segment.LiteralText()))
			continue
		}
		last := len(segment.Encodings) - 1
		isEscaped := last >= 0 && segment.Encodings[last] == recipe.URL
		if !isEscaped {
			segment = segment.With(recipe.URL)
		}
		escaped.WriteString(t.Add(fmt.Sprint("url", i, text), segment))
	}
	return escaped.String()
}

// Holds reports whether the text has a marker, plain or encoded.
func (t *Table) Holds(text string) bool { return len(t.Split(text)) > 1 }

// Markers returns the markers that the text has in plain form.
func (t *Table) Markers(text string) []string {
	var markers []string
	for _, rest := range strings.Split(text, t.round.prefix())[1:] {
		fromPrefix := t.round.prefix() + rest
		marker := fromPrefix[:min(len(fromPrefix), markerLength)]
		if _, ok := t.lookUp(marker); ok {
			markers = append(markers, marker)
		}
	}
	return markers
}

func allLiteral(segments []recipe.Segment) bool {
	return !slices.ContainsFunc(segments, func(s recipe.Segment) bool { return !s.IsLiteral() })
}

// Scrub replaces the markers in a message by the names of their fields.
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
