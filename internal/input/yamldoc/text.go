package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Text returns a file's content as UTF-8 with LF line ends and no byte order mark.
func Text(file string, data []byte) (string, error) {
	at := problem.Position{File: file}
	if len(data) > limit.FileSize {
		return "", problem.New(at, "", fmt.Sprintf("the file is larger than %d MiB", limit.FileSize>>20), "split it")
	}
	if order, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return "", problem.New(at, "", "the file is not valid UTF-16", "save it as UTF-8")
		}
		data = decoded
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\ufeff"))
	if !utf8.ValidString(text) {
		return "", problem.New(firstInvalid(file, text), "", "this character is not UTF-8", "save the file as UTF-8")
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its byte order mark, or by the zero byte in a first character that is ASCII.
func utf16Order(data []byte) (order unicode.Endianness, isUTF16 bool) {
	switch {
	case len(data) < 2:
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

func firstInvalid(file, text string) problem.Position {
	at := problem.Position{File: file, Line: 1, Column: 1}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			break
		}
		at.Column++
		if r == '\n' {
			at.Line++
			at.Column = 1
		}
	}
	return at
}

// jsonEscape matches a surrogate pair, or else the first two characters of any escape.
var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// unprintable matches what JSON need not escape, and YAML refuses or takes for a line break.
var unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

// jsonAsYAML rewrites what JSON allows and the YAML parser does not: tabs between
// tokens, \/, surrogate pairs and control characters. Other text is returned as it is.
func jsonAsYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	text = unprintable.ReplaceAllStringFunc(text, func(raw string) string { return strings.Trim(strconv.QuoteToASCII(raw), `"`) })
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		isSurrogatePair := len(escape) > 2
		if !isSurrogatePair && escape != `\/` {
			return escape
		}
		var decoded string
		if err := json.Unmarshal([]byte(`"`+escape+`"`), &decoded); err != nil {
			return escape
		}
		return decoded
	})
}
