package syntax

import (
	"regexp"
	"strings"
)

var (
	shellShebang = regexp.MustCompile(`^#!.*[/ ](ba|da|a|k|z)?sh\b`)
	// freeForm matches what precedes a value that runs to the end of the text, whatever it holds.
	freeForm = regexp.MustCompile(`^([\w.@-]*:|([\w-]+: )?(?i:bearer|basic|token) |--?[\w.-]+=|-[A-Za-z])$`)
	flagName = regexp.MustCompile(`^--?[\w.-]+=`)
)

// read returns the edits for the credentials whose place in text is understood.
func (p placer) read(text string, hint Hint) []edit {
	// A script that is nothing but a value would run it.
	if p.isWhole(text) && hint.Syntax != Shell {
		return p.paste(text)
	}
	syntax := hint.declared()
	if syntax == "" {
		return p.readByContent(text)
	}
	return p.readAs(syntax, text)
}

func (p placer) readAs(syntax Name, text string) []edit {
	if p.plainText && syntax != JSON && syntax != YAML && syntax != TOML {
		return nil
	}
	switch syntax {
	case JSON:
		return p.readJSON(text)
	case YAML:
		return p.readYAML(text)
	case TOML:
		return p.keepingStyle().readTOML(text)
	case INI, GoINI:
		return p.keepingStyle().readINI(text, syntax)
	case Properties:
		return p.keepingStyle().readProperties(text)
	case Dotenv:
		return p.keepingStyle().readDotenv(text, true)
	case XML:
		return p.keepingStyle().readXML(text)
	case Shell:
		return p.keepingStyle().readShell(text)
	case URL:
		return p.readURL(text)
	case Libpq:
		return p.keepingStyle().readLibpq(text)
	case Raw:
		return p.paste(text)
	default:
		return nil
	}
}

func (p placer) readByContent(text string) []edit {
	if syntax := ofContent(text); syntax != "" {
		return p.readAs(syntax, text)
	}
	switch {
	case p.plainText:
		return nil
	case p.isFreeForm(text):
		return p.paste(text)
	case goMySQL.MatchString(text):
		return p.readGoMySQL(text)
	case looksLikeDotenv(text):
		// Only `export` proves that the reader knows quotes.
		return p.keepingStyle().readDotenv(text, strings.Contains("\n"+text, "\nexport "))
	}
	return p.readFlag(text)
}

func ofContent(text string) Name {
	switch {
	case shellShebang.MatchString(strings.TrimSpace(text)):
		return Shell
	case looksLikeJSON(text):
		return JSON
	case looksLikeXML(text):
		return XML
	case looksLikeURL(text):
		return URL
	case looksLikeLibpq(text):
		return Libpq
	case looksLikeYAML(text):
		return YAML
	case looksLikeTOML(text):
		return TOML
	case looksLikeINI(text):
		return INI
	}
	return ""
}

func (p placer) isWhole(text string) bool {
	before, found := p.beforeFinalValue(text)
	return found && before == ""
}

func (p placer) isFreeForm(text string) bool {
	before, found := p.beforeFinalValue(text)
	return found && freeForm.MatchString(before)
}

// beforeFinalValue returns the rest of a text that ends in a value, ignoring white space around it.
func (p placer) beforeFinalValue(text string) (string, bool) {
	text = strings.TrimSpace(text)
	holes := p.holes(text)
	if len(holes) == 0 || holes[len(holes)-1].end != len(text) {
		return "", false
	}
	return text[:holes[len(holes)-1].start], true
}

// readFlag understands a URL, JSON or a connection string after --flag=.
func (p placer) readFlag(text string) []edit {
	name := flagName.FindString(text)
	if syntax := ofContent(text[len(name):]); name != "" && (syntax == URL || syntax == JSON || syntax == Libpq) {
		return shifted(p.readAs(syntax, text[len(name):]), len(name))
	}
	return nil
}

func (p placer) paste(text string) []edit {
	var edits []edit
	for _, h := range p.credentials(text) {
		edits = append(edits, h.encoded())
	}
	return edits
}

func isMultiline(text string) bool {
	return strings.Contains(strings.TrimSpace(text), "\n")
}
