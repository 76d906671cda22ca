// Package redact takes credentials out of text that Lanyard relays.
//
// It is the second line of defence. Lanyard puts no value where it could be shown,
// but a live object, an Event or a webhook's answer may hold one: whole, cut short, reflowed or encoded.
package redact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const (
	// shortestValue keeps a value such as "app" from blotting out every other word.
	shortestValue = 6
	// shortestInBase64 is the length from which ordinary text is unlikely to decode to a value.
	shortestInBase64 = 3
	// shortestPart is the length from which a part of a value is hidden too.
	shortestPart = 16
	// chunkLength is such that every part of shortestPart bytes holds a whole chunk.
	chunkLength = shortestPart / 2
)

// Placeholder stands where a value was.
const Placeholder = "[redacted]"

// A Redactor knows values, and hides them. Its zero value knows none. It is safe for concurrent use.
type Redactor struct {
	mutex sync.RWMutex
	known map[string]bool
	// short has the forms that are looked for whole.
	short []string
	// shortValues are also looked for in what a text decodes to as base64.
	shortValues []string
	// chunks says where each chunk of the longer forms is, so that a part of a form can be found from any chunk in it.
	chunks map[string][]place
}

type place struct {
	form   string
	offset int
}

// Format keeps the values out of anything printed with package fmt.
func (*Redactor) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, "<redactor>") }

// Add has a value hidden, in its usual encodings too. It passes over a very short one.
func (r *Redactor) Add(value []byte) { r.add(string(value), shortestValue) }

// AddHoweverShort is Add for text in which it is better to blot out ordinary words than to show a short value.
func (r *Redactor) AddHoweverShort(value []byte) {
	r.add(string(value), min(len(strings.TrimSpace(string(value))), shortestValue))
}

// add has those of a value's forms hidden that have at least the given length.
func (r *Redactor) add(value string, shortest int) {
	text := strings.TrimSpace(value)
	if text == "" || len(text) < shortest {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(text) >= shortestInBase64 && len(text) < shortestPart && !slices.Contains(r.shortValues, text) {
		r.shortValues = append(r.shortValues, text)
	}
	for _, form := range formsOf(value) {
		if len(form) < shortest || r.known[form] {
			continue
		}
		r.addForm(form)
		if bare := withoutQuoting(form).text; len(bare) >= shortestValue {
			r.addForm(bare)
		}
	}
}

// AddText has one text hidden as it is, however short.
func (r *Redactor) AddText(form string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.addForm(form)
}

func (r *Redactor) addForm(form string) {
	if form == "" || r.known[form] {
		return
	}
	if r.known == nil {
		r.known = map[string]bool{}
		r.chunks = map[string][]place{}
	}
	r.known[form] = true
	if len(form) < shortestPart {
		r.short = append(r.short, form)
		return
	}
	for offset := 0; offset+chunkLength <= len(form); offset += chunkLength {
		chunk := form[offset : offset+chunkLength]
		// A value that repeats itself would otherwise be compared once for each repeat.
		const mostPlaces = 64
		if len(r.chunks[chunk]) < mostPlaces || offset == 0 {
			r.chunks[chunk] = append(r.chunks[chunk], place{form: form, offset: offset})
		}
	}
}

// Text returns the text with each stretch of known values replaced.
func (r *Redactor) Text(text string) string { return WithAll(text, r) }

// WithAll is Text for several redactors at once. One after the other, the first could break up a value that only the second knows.
func WithAll(text string, redactors ...*Redactor) string {
	hidden := make([]bool, len(text))
	for _, r := range redactors {
		for i, isHidden := range r.find(text) {
			hidden[i] = hidden[i] || isHidden
		}
	}
	if !slices.Contains(hidden, true) {
		return text
	}
	var result strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			result.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			result.WriteString(Placeholder)
		}
	}
	// Dropping a byte that is not text could join the halves of a value.
	return strings.ToValidUTF8(result.String(), "\ufffd")
}

// find says of each byte whether it is to be hidden.
func (r *Redactor) find(text string) []bool {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	hidden := r.findForms(text)
	for _, bare := range []view{withoutQuoting(text), unwrapped(text)} {
		if len(bare.text) == len(text) {
			continue
		}
		found := r.findForms(bare.text)
		for i := range found {
			switch {
			case found[i] && i > 0 && found[i-1]:
				bare.hide(hidden, i-1, i+1)
			case found[i]:
				bare.hide(hidden, i, i+1)
			}
		}
	}
	if decoded := percentDecoded(text); len(decoded.text) < len(text) {
		for i, isFound := range r.findForms(decoded.text) {
			if isFound {
				decoded.hideEscape(hidden, i)
			}
		}
	}
	if len(r.shortValues) > 0 {
		findInBase64(text, r.shortValues, hidden)
	}
	return hidden
}

func hide(hidden []bool, start, end int) {
	for i := start; i < end; i++ {
		hidden[i] = true
	}
}

// findForms says of each byte whether it belongs to a form, or to a long part of one.
func (r *Redactor) findForms(text string) []bool {
	hidden := make([]bool, len(text))
	for _, form := range r.short {
		for at := range occurrences(text, form) {
			hide(hidden, at, at+len(form))
		}
	}
	for at := 0; at+chunkLength <= len(text); at++ {
		if hidden[at] && hidden[at+chunkLength-1] {
			continue
		}
		for _, p := range r.chunks[text[at:at+chunkLength]] {
			if start, end := p.sharedWith(text, at); end-start >= shortestPart {
				hide(hidden, start, end)
			}
		}
	}
	return hidden
}

// sharedWith extends a match of one chunk in both directions, for as long as the text and the form agree.
func (p place) sharedWith(text string, at int) (start, end int) {
	start, end = at, at
	for i := p.offset; start > 0 && i > 0 && text[start-1] == p.form[i-1]; i-- {
		start--
	}
	for i := p.offset; end < len(text) && i < len(p.form) && text[end] == p.form[i]; i++ {
		end++
	}
	return start, end
}

// Problems returns the problems with their texts redacted.
func (r *Redactor) Problems(problems problem.List) problem.List {
	redacted := slices.Clone(problems)
	for i := range redacted {
		redacted[i].Message = r.Text(redacted[i].Message)
		redacted[i].Remedy = r.Text(redacted[i].Remedy)
	}
	return redacted
}

// Findings returns the findings with their texts redacted.
func (r *Redactor) Findings(found problem.Findings) problem.Findings {
	return problem.Findings{Problems: r.Problems(found.Problems), Warnings: r.Problems(found.Warnings)}
}

// Error returns the error itself if it shows no value. Otherwise the result does not wrap it, so that no caller can reach the value.
func (r *Redactor) Error(err error) error {
	if err == nil || r.Text(err.Error()) == err.Error() {
		return err
	}
	var problems problem.List
	if errors.As(err, &problems) && problems.Error() == err.Error() {
		return r.Problems(problems)
	}
	return errors.New(r.Text(err.Error()))
}
