package recipe

import (
	"regexp"
	"strings"
)

// go-ini replaces these with other keys' values, however they are quoted.
var goINIReference = regexp.MustCompile(`%\([^)]+\)s`)

func guardINI(value string) (string, error) {
	if !printableWithout(value, "#;%\\\"'`") || value != strings.TrimSpace(value) {
		return "", &Refusal{
			Reason: "the value lands in an INI file, and INI parsers disagree about quotes, # ; % \\, line breaks and spaces at either end",
			Remedy: "use a value without these, or set `syntax: go-ini` for this file if the application reads it with go-ini",
		}
	}
	return value, nil
}

func writeGoINI(value string) (string, error) {
	quoted := strings.IndexAny(value, "\"'`") == 0
	if printableWithout(value, "#;") && !quoted && !strings.HasSuffix(value, `\`) && value == strings.TrimSpace(value) {
		return guardGoINIRaw(value)
	}
	return writeGoINITriple(value)
}

// writeGoINIDouble avoids # and ; because older versions see a comment even inside quotes.
func writeGoINIDouble(value string) (string, error) {
	if printableWithout(value, `#;"\`) {
		return guardGoINIRaw(`"` + value + `"`)
	}
	return writeGoINITriple(value)
}

func writeGoINITriple(value string) (string, error) {
	value, err := guardGoINIRaw(value)
	return `"""` + value + `"""`, err
}

func guardGoINISingle(value string) (string, error) {
	if !printableWithout(value, "#;'") {
		return "", cannotHold("a single-quoted INI value", "' # ; or line breaks")
	}
	return guardGoINIRaw(value)
}

// guardGoINIRaw relies on go-ini ending a value at the last closing quote of the first line that has one.
func guardGoINIRaw(value string) (string, error) {
	if goINIReference.MatchString(value) {
		return "", cannotHold("an INI file", "a reference of the form %(name)s")
	}
	if strings.Contains(value, "\n") && (strings.Contains(value, `"""`) || strings.Contains(value, "`")) {
		return "", cannotHold("an INI file", "line breaks together with backticks or triple quotes")
	}
	return value, nil
}
