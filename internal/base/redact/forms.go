package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// formsOf returns the ways in which programs are known to print a value.
func formsOf(value string) []string {
	text := strings.TrimSpace(value)
	asJSON, _ := json.Marshal(text) // Any string can be.
	forms := []string{
		text,
		strings.Join(strings.Fields(text), " "),
		unquoted(string(asJSON)),
		unquoted(strconv.Quote(text)),
		strings.ReplaceAll(text, "'", "''"),
		html.EscapeString(text),
		url.QueryEscape(text),
		strings.ReplaceAll(url.QueryEscape(text), "+", "%20"),
		url.PathEscape(text),
		strings.ReplaceAll(text, " ", "+"),
		strings.TrimPrefix(url.UserPassword("", text).String(), ":"),
		hex.EncodeToString([]byte(text)),
	}
	forms = append(forms, shellForms(text)...)
	forms = append(forms, base64Forms(value)...)
	// A program may print one line of the value, or stop at a NUL.
	for _, line := range strings.FieldsFunc(text, unicode.IsControl) {
		forms = append(forms, strings.TrimSpace(line))
	}
	return forms
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// base64Forms serves a value that was encoded alone, or within a longer text such as "user:password".
// There its encoding depends on where it starts within a group of three bytes.
func base64Forms(value string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for skipped := range 3 {
			rest := value[min(skipped, len(value)):]
			wholeGroups := rest[:len(rest)-len(rest)%3]
			forms = append(forms, encoding.EncodeToString([]byte(wholeGroups)))
		}
	}
	return forms
}
