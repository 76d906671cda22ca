package syntax

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// INI is an INI file whose dialect is not known.
const INI Name = "ini"

func iniSyntax() definition {
	return definition{
		name:       INI,
		files:      []string{"*.ini"},
		looksLike:  looksLikeINI,
		read:       func(p placer, text string) []edit { return p.readINI(text, INI) },
		keepsStyle: true,
	}
}

// GoINI is the dialect of the Go library go-ini, which has quotes for nearly any value.
const GoINI Name = "go-ini"

func goINISyntax() definition {
	return definition{
		name:       GoINI,
		read:       func(p placer, text string) []edit { return p.readINI(text, GoINI) },
		keepsStyle: true,
	}
}

var (
	iniSection = lazy.Regexp(`(?m)^[ \t]*\[.+\][ \t]*(?:[#;].*)?\r?$`)
	iniKey     = lazy.Regexp(`^[^=:\[]+[=:][ \t]*`)
	// iniValue captures a value that ends on its line, without the comment after it.
	iniValue = lazy.Regexp(`^(""".*"""|` + "`.*`" + `|"[^"]*"|'[^']*'|[^"'#;` + "`" + `](?:[^#;]*[^#;\s\\])?)\s*(?:[#;][^"` + "`" + `]*)?$`)
)

// looksLikeINI asks for a section, and for `=` on every other line.
func looksLikeINI(_ markers, text string) bool {
	for _, line := range statements(text, "#;") {
		if !iniSection().MatchString(line) && !strings.Contains(iniKey().FindString(line), "=") {
			return false
		}
	}
	return iniSection().MatchString(text)
}

func (p placer) readINI(text string, dialect Name) []edit {
	values := iniValues(text)
	if slices.ContainsFunc(values, func(value span) bool { return goINIQuote(value.of(text)) != "" }) {
		dialect = GoINI
	}
	var edits []edit
	for _, value := range values {
		if dialect == GoINI {
			edits = append(edits, p.editGoINI(text, value)...)
		} else {
			edits = append(edits, p.unquoted(text, value, quoteWidth(value.of(text))).inPlace(recipe.INI)...)
		}
	}
	return edits
}

// iniValues returns the values that take one line, with their quotes.
func iniValues(text string) []span {
	var values []span
	var openQuote string
	var continued bool
	for at, line := range statements(text, "#;") {
		key := iniKey().FindString(line)
		value := line[len(key):]
		match := iniValue().FindStringSubmatch(value)
		switch {
		case openQuote != "":
			if strings.Contains(line, openQuote) {
				openQuote = ""
			}
		case continued || key == "":
			// No value starts on this line.
		case match != nil:
			values = append(values, span{at.start + len(key), at.start + len(key) + len(match[1])})
		case strings.Count(value, goINIQuote(value)) == 1:
			openQuote = goINIQuote(value)
		}
		continued = strings.HasSuffix(line, `\`)
	}
	return values
}

func (p placer) editGoINI(text string, value span) []edit {
	if quote := goINIQuote(value.of(text)); quote != "" {
		return p.unquoted(text, value, len(quote)).inPlace(recipe.GoINIRaw)
	}
	s := p.unquoted(text, value, quoteWidth(value.of(text)))
	switch s.raw[0] {
	case '\'':
		return s.inPlace(recipe.GoINISingle)
	case '"':
		return p.rewrittenUnlessInert(s, recipe.GoINIDouble)
	}
	return p.rewrittenUnlessInert(s, recipe.GoINI)
}

// goINIQuote returns the opening quote of value, if it is one that only go-ini has.
func goINIQuote(value string) string {
	for _, quote := range []string{`"""`, "`"} {
		if strings.HasPrefix(value, quote) {
			return quote
		}
	}
	return ""
}

func quoteWidth(value string) int {
	if strings.IndexAny(value, `"'`) == 0 {
		return 1
	}
	return 0
}
