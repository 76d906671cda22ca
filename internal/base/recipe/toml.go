package recipe

import "strings"

// escapeTOML protects a leading space, which a backslash at the end of the line before would swallow.
func escapeTOML(value string) (string, error) {
	escaped, err := escapeQuoted(value)
	if rest, found := strings.CutPrefix(escaped, " "); found {
		return `\u0020` + rest, err
	}
	return escaped, err
}

func writeTOMLLiteral(value string) (string, error) {
	if printableWithout(value, "'") {
		return "'" + value + "'", nil
	}
	return writeQuoted(value)
}

func writeTOMLTriple(value string) (string, error) {
	// A parser drops a line break that follows the opening quotes.
	if strings.HasPrefix(value, "\n") {
		return writeTOMLBlock(value)
	}
	return writeTOMLMultiline("'''", value)
}

func writeTOMLBlock(value string) (string, error) {
	return writeTOMLMultiline("'''\n", value)
}

func writeTOMLMultiline(opening, value string) (string, error) {
	// Parsers older than TOML 1.0 take a quote next to the closing ones for the end.
	if printableLines(value) && !strings.Contains(value, "'''") && !strings.HasSuffix(value, "'") {
		return opening + value + "'''", nil
	}
	return writeQuoted(value)
}
