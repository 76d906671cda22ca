package recipe

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// escapeQuoted uses only the escapes that JSON, YAML and TOML share. That rules
// out surrogate pairs, so characters beyond U+FFFF stay as they are.
func escapeQuoted(value string) (string, error) {
	return escapeRunes(value, func(r rune) string {
		switch {
		case r == '"' || r == '\\':
			return `\` + string(r)
		case r == '\n':
			return `\n`
		case unprintable(r):
			return fmt.Sprintf(`\u%04x`, r)
		}
		return string(r)
	})
}

func writeQuoted(value string) (string, error) {
	escaped, err := escapeQuoted(value)
	return `"` + escaped + `"`, err
}

func escapeRunes(value string, escape func(rune) string) (string, error) {
	if !utf8.ValidString(value) {
		return "", notUTF8()
	}
	var escaped strings.Builder
	for _, r := range value {
		escaped.WriteString(escape(r))
	}
	return escaped.String(), nil
}
