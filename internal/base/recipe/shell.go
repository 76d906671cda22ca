package recipe

import "strings"

func escapeShellWord(value string) (string, error) {
	if value != "" && alphanumericOr(value, "._-") {
		return value, nil
	}
	escaped, err := escapeShellSingle(value)
	return "'" + escaped + "'", err
}

func escapeShellSingle(value string) (string, error) {
	return guardShell(strings.ReplaceAll(value, "'", `'\''`))
}

func escapeShellDouble(value string) (string, error) {
	return guardShell(backslashed(value, "\\$`\""))
}

// escapeHeredoc takes a single line, since a second one could be the delimiter.
func escapeHeredoc(value string) (string, error) {
	return guardSingleLine(backslashed(value, "\\$`"))
}

func guardShell(value string) (string, error) {
	if strings.Contains(value, "\x00") {
		return "", cannotHold("a shell script", "a NUL byte")
	}
	return value, nil
}

// backslashed works on bytes, as a shell takes text that is not UTF-8.
func backslashed(value, special string) string {
	var escaped strings.Builder
	for _, b := range []byte(value) {
		if strings.IndexByte(special, b) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(b)
	}
	return escaped.String()
}
