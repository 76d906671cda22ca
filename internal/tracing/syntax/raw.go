package syntax

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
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
var freeForm = lazy.Regexp(`^([\w.@-]*:|([\w-]+: )?(?i:bearer|basic|token) |--?[\w.-]+=|-[A-Za-z])$`)

func (m markers) isFreeForm(text string) bool {
	before, found := m.beforeFinalValue(text)
	return found && freeForm().MatchString(before) || m.isOneValuePerLine(text)
}

// isOneValuePerLine is true of a bundle, such as a certificate followed by its key.
func (m markers) isOneValuePerLine(text string) bool {
	for _, line := range statements(text, "") {
		if !m.isWhole(line) {
			return false
		}
	}
	return isMultiline(text)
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

// chomped has a value that is the last line of a block of YAML give up its own final line breaks, as it would under Helm.
// A block ends in exactly one, so a PEM value would otherwise gain a second.
func (p placer) chomped(text string, edits []edit) []edit {
	if len(edits) == 0 || p.plainText {
		return edits
	}
	last := &edits[len(edits)-1]
	isLastLine := text[last.end:] == "\n" && (last.start == 0 || text[last.start-1] == '\n')
	if isLastLine && len(last.with) == 1 && last.with[0].IsWhole() {
		last.with[0] = last.with[0].With(recipe.Chomp)
	}
	return edits
}
