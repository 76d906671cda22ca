package syntax

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Dotenv is a file of NAME=value lines.
const Dotenv Name = "dotenv"

func dotenvSyntax() definition {
	return definition{
		name:        Dotenv,
		files:       []string{"*.env", ".env.*"},
		looksLike:   looksLikeDotenv,
		read:        func(p placer, text string) []edit { return p.readDotenv(text, true) },
		readGuessed: placer.readGuessedDotenv,
		keepsStyle:  true,
	}
}

var (
	// dotenvEntry captures a value, which may span lines if it is quoted.
	dotenvEntry = lazy.Regexp(`(?m)^[ \t]*(?:export[ \t]+)?[\w.]+[ \t]*=[ \t]*` +
		`("(?:[^"\\]|\\[\s\S])*"|'[^']*'|[^"'\s#].*?)(?:[ \t]+#.*|[ \t]*)\r?$`)
	variableLine = lazy.Regexp(`^(?:export +)?[A-Z_][A-Z0-9_]*=`)
	bareDotenv   = lazy.Regexp(`^[\w.@%+=:,/-]*$`)
)

func looksLikeDotenv(_ markers, text string) bool {
	for _, line := range statements(text, "#") {
		if !variableLine().MatchString(line) {
			return false
		}
	}
	return isMultiline(text) || strings.HasPrefix(text, "export ")
}

// readGuessedDotenv adds quotes only where an `export` proves that the reader knows them.
func (p placer) readGuessedDotenv(text string) []edit {
	return p.readDotenv(text, strings.Contains("\n"+text, "\nexport "))
}

// readDotenv adds quotes to a value only if mayQuote, as some KEY=VALUE readers would keep them.
func (p placer) readDotenv(text string, mayQuote bool) []edit {
	var edits []edit
	for _, match := range dotenvEntry().FindAllStringSubmatchIndex(text, -1) {
		value := span{match[2], match[3]}
		edits = append(edits, p.editDotenv(p.unquoted(text, value, quoteWidth(value.of(text))), mayQuote)...)
	}
	return edits
}

func (p placer) editDotenv(s scalar, mayQuote bool) []edit {
	switch {
	case allInert(s.inner):
		return s.inPlace()
	case s.raw[0] == '"':
		return s.inPlace(recipe.DotenvDouble)
	case s.raw[0] == '\'':
		return s.inPlace(recipe.DotenvSingle)
	case mayQuote && bareDotenv().MatchString(s.raw):
		return p.rewritten(s, recipe.Dotenv)
	}
	return s.inPlace(recipe.DotenvBare)
}
