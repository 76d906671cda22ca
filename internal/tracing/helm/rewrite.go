package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Rewrites replace calls in a chart's templates whose results tracing could not
// otherwise tell apart. Helm 3's engine has no hook for functions, so the text
// of the calls is changed, on the lines where they stand.
type Rewrites struct {
	// BcryptFormat is a printf format that replaces bcrypt, also within htpasswd.
	BcryptFormat string
	// Pinned moves `now`, so that two renders within one second disagree on it. It also fixes random
	// text and the IV of encryptAES, so that their noise cannot hide a value that depends on a credential.
	Pinned bool
	// MockKeys puts text of the same look in the place of new keys and certificates. It is
	// for a render that only shows where they go: one RSA key takes longer than most charts.
	MockKeys bool
}

// clockShift is 400 days and 13:30:30, which changes every unit of a date.
const clockShift = 9613*time.Hour + 30*time.Minute + 30*time.Second

// printf is Go's function of that name, through the meter.
const printf = meterVariable + ".Printf "

// A replacement changes one call of a function.
type replacement struct {
	// name takes the place of the function's name, and so gets its arguments.
	name string
	// pipe, if set, is a pipeline that the result goes through.
	pipe string
}

// isRewritten reports whether any Rewrites replace a function, or depend on whether a chart calls it.
func isRewritten(function string) bool {
	switch function {
	case "bcrypt", "htpasswd", "keys", "now", "shuffle", "encryptAES", "decryptAES",
		"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return true
	}
	return makesKey(function)
}

// replacements returns the replacement for each function that has one. loaded is when the chart was loaded.
func (r Rewrites) replacements(loaded time.Time) map[string]replacement {
	all := map[string]replacement{
		"bcrypt":   {name: printf + strconv.Quote(r.BcryptFormat)},
		"htpasswd": {name: printf + strconv.Quote("%s:"+r.BcryptFormat)},
		// Sprig returns keys in an order that changes from run to run.
		"keys": {name: "keys", pipe: "sortAlpha"},
	}
	if r.Pinned {
		maps.Copy(all, pinned(loaded))
	}
	if r.MockKeys {
		maps.Copy(all, mockKeys(r.Pinned))
	}
	return all
}

// pinned takes chance out of a render, and stops its clock, so that all pinned renders of a chart agree.
func pinned(loaded time.Time) map[string]replacement {
	// digits prints the count that it is given, padded with zeros to that many characters.
	const digits = printf + `"%.[1]*[1]d"`
	// YAML cannot take a word with letters for a number.
	word := replacement{name: digits, pipe: `replace "0" "z"`}
	return map[string]replacement{
		"now":          {name: fmt.Sprintf("(toDate %q %q)", time.RFC3339, loaded.Add(clockShift).Format(time.RFC3339))},
		"randAlpha":    word,
		"randAlphaNum": word,
		"randAscii":    word,
		"randNumeric":  {name: digits, pipe: `replace "0" "7"`},
		"randBytes":    {name: digits, pipe: "b64enc"},
		"shuffle":      {name: "print"},
		"encryptAES":   {name: "print", pipe: "sha256sum"},
	}
}

// An edit puts text in the place of template[start:end].
type edit struct {
	start, end int
	text       string
	// blamed is the offset in the template that an error within the new text should point to.
	blamed int
}

// A preparedTemplate is a template with what scanning found in it. Each render gets its text from rewrite.
type preparedTemplate struct {
	text  []byte
	calls []call
	// meterEdits count the bodies, the loops and the output.
	meterEdits []edit
	// instrumented is the text for every render, where no call depends on the render's Rewrites.
	instrumented []byte
}

// prepare scans a template. name is what a refusal calls it.
func prepare(name string, text []byte) *preparedTemplate {
	p := &preparedTemplate{text: text}
	p.calls, p.meterEdits = instrument(name, string(text))
	if !slices.ContainsFunc(p.calls, func(c call) bool { return isRewritten(c.name) }) {
		p.instrumented = p.rewrite(nil)
	}
	return p
}

// rewrite returns the template's text with the replacements made, and with the calls of the meter added.
func (p *preparedTemplate) rewrite(replacements map[string]replacement) []byte {
	if p.instrumented != nil {
		return p.instrumented
	}
	return applyEdits(p.text, p.edits(replacements))
}

// edits returns all edits of the template, in the order of their places.
func (p *preparedTemplate) edits(replacements map[string]replacement) []edit {
	edits := make([]edit, 0, 2*len(p.calls)+len(p.meterEdits))
	for _, c := range p.calls {
		nameEnd := c.start + len(c.name)
		with := replacementFor(c, p.text[nameEnd:c.end], replacements)
		if with.name != c.name {
			edits = append(edits, edit{start: c.start, end: nameEnd, text: with.name, blamed: c.start})
		}
		if with.pipe != "" {
			edits = append(edits, edit{start: c.end, end: c.end, text: " | " + with.pipe + " ", blamed: c.start})
		}
	}
	// Where both add to the end of a pipeline, the meter's count of the output must come last.
	edits = append(edits, p.meterEdits...)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return edits
}

// originalOffset turns an offset in the edited text into one in the template.
func originalOffset(offset int, edits []edit) int {
	for _, e := range edits {
		if offset < e.start {
			break
		}
		if offset < e.start+len(e.text) {
			return e.blamed
		}
		offset -= len(e.text) - (e.end - e.start)
	}
	return offset
}

func applyEdits(template []byte, edits []edit) []byte {
	if len(edits) == 0 {
		return template
	}
	size := len(template)
	for _, e := range edits {
		size += len(e.text)
	}
	edited := make([]byte, 0, size)
	copied := 0
	for _, e := range edits {
		edited = append(edited, template[copied:e.start]...)
		edited = append(edited, e.text...)
		copied = e.end
	}
	return append(edited, template[copied:]...)
}

func replacementFor(c call, arguments []byte, replacements map[string]replacement) replacement {
	counted := metered(c)
	replaced, ok := replacements[c.name]
	if !ok || !isMockable(c.name, arguments) {
		return counted
	}
	// A replaced call is charged like the real one, so that all renders of a chart meet the limits alike.
	if counted.pipe != "" {
		replaced.pipe = strings.TrimPrefix(replaced.pipe+" | "+counted.pipe, " | ")
	}
	return replaced
}
