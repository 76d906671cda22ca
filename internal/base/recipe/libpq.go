package recipe

import (
	"strings"
	"unicode/utf8"
)

func escapeLibpq(value string) (string, error) {
	if !utf8.ValidString(value) || strings.Contains(value, "\x00") {
		return "", cannotHold("a PostgreSQL connection string", "a NUL byte, or bytes that are not UTF-8")
	}
	return strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value), nil
}

func writeLibpq(value string) (string, error) {
	if value != "" && alphanumericOr(value, "._-") {
		return value, nil
	}
	escaped, err := escapeLibpq(value)
	return "'" + escaped + "'", err
}
