package syntax

import (
	"regexp"
	"strings"
)

// Raw pastes values as they are.
const Raw Name = "raw"

func rawSyntax() definition {
	return definition{
		name:      Raw,
		looksLike: markers.isFreeForm,
		read:      placer.paste,
	}
}

// freeForm matches what precedes a value that runs to the end of the text, whatever it holds.
var freeForm = regexp.MustCompile(`^([\w.@-]*:|([\w-]+: )?(?i:bearer|basic|token) |--?[\w.-]+=|-[A-Za-z])$`)

func (m markers) isFreeForm(text string) bool {
	before, found := m.beforeFinalValue(text)
	return found && freeForm.MatchString(before)
}

// isWhole reports whether the text is one value and nothing else.
func (m markers) isWhole(text string) bool {
	before, found := m.beforeFinalValue(text)
	return found && before == ""
}

// beforeFinalValue returns the rest of a text that ends in a value, ignoring white space around it.
func (m markers) beforeFinalValue(text string) (string, bool) {
	text = strings.TrimSpace(text)
	holes := m.holes(text)
	if len(holes) == 0 || holes[len(holes)-1].end != len(text) {
		return "", false
	}
	return text[:holes[len(holes)-1].start], true
}

func (p placer) paste(text string) []edit {
	var edits []edit
	for _, h := range p.credentials(text) {
		edits = append(edits, h.encoded())
	}
	return edits
}
