package recipe

import (
	"fmt"
	"strings"
)

// escapeProperty writes only ASCII, which reads the same as ISO 8859-1 and as UTF-8.
func escapeProperty(value string) (string, error) {
	// Spring and others expand ${name} after parsing, so no escape protects it.
	if strings.Contains(value, "${") {
		return "", cannotHold("a properties file", "${")
	}
	// Java needs a pair of escapes for these, which other parsers read as two broken characters.
	if strings.ContainsFunc(value, func(r rune) bool { return r > 0xFFFF }) {
		return "", cannotHold("a properties file", "characters beyond U+FFFF, such as emoji")
	}
	escaped, err := escapeRunes(value, escapePropertyRune)
	// At the start, these would be read as part of the separator.
	if strings.IndexAny(escaped, " =:") == 0 {
		return `\` + escaped, err
	}
	return escaped, err
}

func escapePropertyRune(r rune) string {
	switch {
	case r == '\\':
		return `\\`
	case r < ' ' || r > '~':
		return fmt.Sprintf(`\u%04x`, r)
	}
	return string(r)
}
