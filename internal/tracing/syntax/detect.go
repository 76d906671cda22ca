package syntax

import (
	"path"
	"slices"
	"strings"
)

// read returns the edits for the credentials whose place in text is understood.
func (p placer) read(text string, hint Hint) []edit {
	// A script that is nothing but a value would run it.
	if p.isWhole(text) && hint.Syntax != Shell {
		return p.paste(text)
	}
	if declared, ok := hint.declared(); ok {
		return p.readAs(declared, text)
	}
	return p.readAs(p.guess(text), text)
}

func (p placer) readAs(syntax definition, text string) []edit {
	if syntax.read == nil || p.plainText && !syntax.escapesPlainText {
		return nil
	}
	if syntax.keepsStyle {
		p.keepStyle = true
	}
	return syntax.read(p, text)
}

// declared returns the syntax that the hint forces, or that one of its file names implies.
func (h Hint) declared() (syntax definition, ok bool) {
	if h.Syntax != "" {
		forced, _ := find(func(d definition) bool { return d.name == h.Syntax })
		return forced, true
	}
	for _, name := range h.Names {
		if syntax, ok := ofFile(name); ok {
			return syntax, true
		}
	}
	return definition{}, false
}

func ofFile(name string) (syntax definition, ok bool) {
	base := strings.ToLower(path.Base(name))
	matchesBase := func(pattern string) bool {
		matches, _ := path.Match(pattern, base) // A test checks the patterns.
		return matches
	}
	return find(func(d definition) bool { return slices.ContainsFunc(d.files, matchesBase) })
}

// guess returns the syntax that the text looks like.
func (m markers) guess(text string) definition {
	guessed, _ := find(func(d definition) bool { return d.looksLike != nil && d.looksLike(m, text) })
	if guessed.readGuessed != nil {
		guessed.read = guessed.readGuessed
	}
	return guessed
}

// hintFromKey takes the key of a scalar with line breaks for the name of an
// embedded file. That is too weak a sign for YAML, whose reader adds quotes.
func hintFromKey(key, content string) Hint {
	if !strings.Contains(content, "\n") {
		return Hint{}
	}
	if syntax, _ := ofFile(key); syntax.name == YAML {
		return Hint{}
	}
	return Hint{Names: []string{key}}
}
