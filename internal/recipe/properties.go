package recipe

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// escapeProperty writes only ASCII, which reads the same as ISO 8859-1 and as UTF-8.
func escapeProperty(value string) (string, error) {
	// Spring and others expand ${name} after parsing, so no escape protects it.
	if strings.Contains(value, "${") {
		return "", cannotHold("a properties file", "${")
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
	case r > 0xFFFF:
		high, low := utf16.EncodeRune(r)
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	case r < ' ' || r > '~':
		return fmt.Sprintf(`\u%04x`, r)
	}
	return string(r)
}
