package helm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Rewrites replace calls in a chart's templates whose results tracing could not
// otherwise tell apart. Helm 3's engine has no hook for functions, so the text
// of the calls is changed, on the lines where they stand.
type Rewrites struct {
	// BcryptFormat is a printf format that replaces bcrypt, also within htpasswd.
	BcryptFormat string
	// Pinned moves `now`, so that two renders within one second disagree on it. It also
	// fixes random text and the IV of encryptAES, so that they cannot hide that a credential is at work.
	Pinned bool
	// MockKeys puts text of the same look in the place of new keys and certificates. It is
	// for a render that only shows where they go: one RSA key takes longer than most charts.
	MockKeys bool
}

// clockShift is 400 days and 13:30:30, which changes every unit of a date.
const clockShift = 9613*time.Hour + 30*time.Minute + 30*time.Second

// A replacement stands in the place of a function's name, and pipes the call's result through more.
type replacement struct{ name, pipe string }

func isRewritten(name, arguments string) bool {
	switch name {
	case "repeat", "indent", "nindent", "until":
		return needsGuard(name, arguments)
	case "range", "bcrypt", "htpasswd", "keys", "now", "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes", "shuffle", "encryptAES", "decryptAES":
		return true
	}
	return makesKey(name)
}

// replacements returns them by function.
func (r Rewrites) replacements(loaded time.Time) map[string]replacement {
	all := map[string]replacement{
		"bcrypt":   {name: "printf " + strconv.Quote(r.BcryptFormat)},
		"htpasswd": {name: "printf " + strconv.Quote("%s:"+r.BcryptFormat)},
		// keys returns them in an order that changes from run to run.
		"keys": {"keys", "sortAlpha"},
	}
	maps.Copy(all, guarded())
	if r.Pinned {
		maps.Copy(all, pinned(loaded))
	}
	if r.MockKeys {
		maps.Copy(all, mockKeys(r.Pinned))
	}
	return all
}

// pinned has a clock that stands still, so that all renders that use it agree.
func pinned(loaded time.Time) map[string]replacement {
	// As many digits as were asked for, then a word that YAML cannot take for a number.
	const digits = `printf "%.[1]*[1]d"`
	word := replacement{digits, `replace "0" "z"`}
	return map[string]replacement{
		"now":       {name: fmt.Sprintf("(toDate %q %q)", time.RFC3339, loaded.Add(clockShift).Format(time.RFC3339))},
		"randAlpha": word, "randAlphaNum": word, "randAscii": word,
		"randNumeric": {digits, `replace "0" "7"`},
		"randBytes":   {digits, "b64enc"},
		"shuffle":     {name: "print"},
		"encryptAES":  {"print", "sha256sum"},
	}
}

// An edit puts text in the place of template[start:end].
type edit struct {
	start, end int
	text       string
}

func rewritten(template []byte, words []word, replacements map[string]replacement) []byte {
	edits := editsOf(template, words, replacements)
	if len(edits) == 0 {
		return template
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	edited, done := make([]byte, 0, len(template)+64*len(edits)), 0
	for _, e := range edits {
		edited, done = append(append(edited, template[done:e.start]...), e.text...), e.end
	}
	return append(edited, template[done:]...)
}

func editsOf(template []byte, words []word, replacements map[string]replacement) (edits []edit) {
	for _, w := range words {
		if w.text == "range" {
			closing := "}}"
			if template[w.actionEnd-3] == '-' {
				closing = " -}}"
			}
			edits = append(edits, edit{w.actionEnd, w.actionEnd, checkpoint + closing})
		}
		with, ok := replacements[w.text]
		if !ok || !isMockable(w.text, template[w.start+len(w.text):w.commandEnd]) {
			continue
		}
		if edits = append(edits, edit{w.start, w.start + len(w.text), with.name}); with.pipe != "" {
			edits = append(edits, edit{w.commandEnd, w.commandEnd, " | " + with.pipe + " "})
		}
	}
	return edits
}
