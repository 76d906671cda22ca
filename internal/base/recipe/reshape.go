package recipe

import (
	"encoding/base32"
	"encoding/base64"
	"strconv"
	"strings"
)

// What charts do to a draw before they use it. See also First and Indent.
const (
	Lower      Encoding = "lower"
	Upper      Encoding = "upper"
	Base32     Encoding = "base32"
	FromBase64 Encoding = "from-base64"
	// URLSafe turns base64 into its form for URLs.
	URLSafe  Encoding = "url-safe"
	NoDashes Encoding = "no-dashes"
)

const (
	firstPrefix  = "first-"
	indentPrefix = "indent-"
)

// First keeps that many bytes.
func First(count int) Encoding { return Encoding(firstPrefix + strconv.Itoa(count)) }

// Indent starts every line but the first with that many spaces.
func Indent(spaces int) Encoding { return Encoding(indentPrefix + strconv.Itoa(spaces)) }

// reshapeEncoder returns nil for any other name than those above.
func reshapeEncoder(e Encoding) encoder {
	const deepestIndent = 200
	always := func(change func(string) string) encoder {
		return func(value string) (string, error) { return change(value), nil }
	}
	if count, ok := e.numberAfter(firstPrefix); ok {
		return always(func(value string) string { return value[:min(count, len(value))] })
	}
	if spaces, ok := e.numberAfter(indentPrefix); ok && spaces <= deepestIndent {
		return always(strings.NewReplacer("\n", "\n"+strings.Repeat(" ", spaces)).Replace)
	}
	switch e {
	case Lower:
		return always(strings.ToLower)
	case Upper:
		return always(strings.ToUpper)
	case Base32:
		return always(func(value string) string { return base32.StdEncoding.EncodeToString([]byte(value)) })
	case FromBase64:
		return decodeBase64
	case URLSafe:
		return always(strings.NewReplacer("+", "-", "/", "_").Replace)
	case NoDashes:
		return always(strings.NewReplacer("-", "").Replace)
	}
	return nil
}

func (e Encoding) numberAfter(prefix string) (int, bool) {
	digits, hasPrefix := strings.CutPrefix(string(e), prefix)
	number, err := strconv.Atoi(digits)
	return number, hasPrefix && err == nil && number > 0
}

func decodeBase64(value string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	return string(decoded), err
}
