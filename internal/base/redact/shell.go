package redact

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var runOfQuotes = regexp.MustCompile(`'+`)

// shellForms returns a text as shells print it in a trace or a list of variables, without the quotes around the whole word.
func shellForms(text string) []string {
	// ash and dash put each run of single quotes in double quotes. They open no new single quotes at the end of a word.
	ash := runOfQuotes.ReplaceAllString(text, `'"${0}"'`)
	if strings.HasSuffix(text, "'") {
		ash = strings.TrimSuffix(ash, "'")
	}
	return []string{
		ash,
		strings.ReplaceAll(text, "'", `'"'"'`),
		strings.ReplaceAll(text, "'", `'\''`),         // bash -x
		backslashed(text, "\"$\\`"),                   // declare -x
		backslashed(text, " !\"$&'()*,;<>?[\\]^`{|}"), // printf %q
		dollarQuoted(text, unicode.IsPrint),
		dollarQuoted(text, func(r rune) bool { return r < utf8.RuneSelf && unicode.IsPrint(r) }), // in the C locale
	}
}

// backslashed puts a backslash before each of the special characters.
func backslashed(text, special string) string {
	var result strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(special, b) >= 0 {
			result.WriteByte('\\')
		}
		result.WriteByte(b)
	}
	return result.String()
}

// dollarQuoted returns what bash writes within $'...', which it uses for a text that it cannot print as it is.
func dollarQuoted(text string, isPrintable func(rune) bool) string {
	const escaped, letters = "\a\b\x1b\f\n\r\t\v\\'", `abEfnrtv\'`
	var result strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		isValid := r != utf8.RuneError || size > 1
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			result.WriteString(`\` + letters[i:i+1])
		case isValid && isPrintable(r):
			result.WriteRune(r)
		default:
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&result, `\%03o`, b)
			}
		}
		text = text[size:]
	}
	return result.String()
}
