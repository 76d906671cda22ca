package helm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/tracing/chance"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// Rewrites replace calls in a chart's templates whose results tracing could not
// otherwise tell apart. Helm 3's engine has no hook for functions, so the text
// of the calls is changed, on the lines where they stand.
type Rewrites struct {
	// Markers are those of the render. Without them, hashes and escapes are not followed.
	Markers *marker.Table
	// Pins, if set, fix chance and the clock, so that their noise cannot hide a value that depends on a credential.
	Pins *Pins
	// MockKeys puts text of the same look in the place of new keys and certificates. It is
	// for a render that only shows where they go: one RSA key takes longer than most charts.
	MockKeys bool
	// Log, if set, records what the chart draws. Without Pins it is the render's chance and clock too, so no result is a secret.
	Log *chance.Log
}

// printf is Go's function of that name, through the meter.
const printf = meterVariable + ".Printf "

// A replacement changes one call of a function.
type replacement struct {
	// name takes the place of the function's name, and so gets its arguments.
	name string
	// pipe, if set, is a pipeline that the result goes through.
	pipe string
}

// isRewritten reports whether any Rewrites replace a function.
func isRewritten(function string) bool {
	return function == "bcrypt" || function == "htpasswd" || function == "keys" || isRecalled(function)
}

// replacementOf returns what the Rewrites put in the place of a call with those arguments, if anything.
func (r Rewrites) replacementOf(function string, arguments []byte) (replacement, bool) {
	switch {
	case function == "keys":
		// Sprig returns keys in an order that changes from run to run.
		return replacement{name: "keys", pipe: "sortAlpha"}, true
	case function == "bcrypt" && r.Markers != nil:
		return replacement{name: printf + strconv.Quote(r.Markers.BcryptFormat())}, true
	case function == "htpasswd" && r.Markers != nil:
		return replacement{name: printf + strconv.Quote("%s:"+r.Markers.BcryptFormat())}, true
	case r.MockKeys && isMockable(function, arguments):
		return replacement{name: meterVariable + ".Mock " + strconv.Quote(function)}, true
	case (r.Pins != nil || r.Log != nil) && isRecalled(function):
		return replacement{name: meterVariable + ".Recall " + strconv.Quote(function)}, true
	}
	return replacement{}, false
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
		p.instrumented = p.rewrite(Rewrites{})
	}
	return p
}

// rewrite returns the template's text with the Rewrites made, and with the calls of the meter added.
func (p *preparedTemplate) rewrite(rewrites Rewrites) []byte {
	if p.instrumented != nil {
		return p.instrumented
	}
	return applyEdits(p.text, p.edits(rewrites))
}

// edits returns all edits of the template, in the order of their places.
func (p *preparedTemplate) edits(rewrites Rewrites) []edit {
	edits := make([]edit, 0, 2*len(p.calls)+len(p.meterEdits))
	for _, c := range p.calls {
		nameEnd := c.start + len(c.name)
		with := replacementFor(c, p.text[nameEnd:c.end], rewrites)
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

func replacementFor(c call, arguments []byte, rewrites Rewrites) replacement {
	counted := metered(c)
	replaced, ok := rewrites.replacementOf(c.name, arguments)
	if !ok {
		return counted
	}
	// A replaced call is charged like the real one, so that all renders of a chart meet the limits alike.
	if counted.pipe != "" {
		replaced.pipe = strings.TrimPrefix(replaced.pipe+" | "+counted.pipe, " | ")
	}
	return replaced
}
