package redact

import (
	"encoding/base64"
	"iter"
	"strconv"
	"strings"
)

// A view is a text with some of its bytes left out.
type view struct {
	text string
	// origins says where each byte is in the whole text.
	origins []int32
}

func viewOf(text string, keeps func(byte) bool) view {
	kept := make([]byte, 0, len(text))
	origins := make([]int32, 0, len(text))
	for i := range len(text) {
		if keeps(text[i]) {
			kept = append(kept, text[i])
			origins = append(origins, int32(i))
		}
	}
	return view{text: string(kept), origins: origins}
}

// hide marks the stretch of the whole text that a stretch of the view comes from.
func (v view) hide(hidden []bool, start, end int) {
	hide(hidden, int(v.origins[start]), int(v.origins[end-1])+1)
}

// withoutQuoting leaves out the characters that quoting adds. What remains of a value is the same however often it was quoted.
func withoutQuoting(text string) view {
	return viewOf(text, func(b byte) bool { return b != '\'' && b != '"' && b != '\\' })
}

// unwrapped joins the lines into which base64, openssl and xxd break what they print. A value may start in one and end in the next.
func unwrapped(text string) view {
	const shortestLine = 60
	isBreak := func(b byte) bool { return b == '\n' || b == '\r' }
	if !strings.Contains(text, "\n") {
		return view{text: text}
	}
	digits, isJoining := 0, false
	return viewOf(text, func(b byte) bool {
		isJoining = isBreak(b) && digits >= shortestLine || isJoining && (isBreak(b) || b == ' ' || b == '\t')
		digits++
		if !isBase64Digit(b) {
			digits = 0
		}
		return !isJoining
	})
}

func isBase64Digit(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("+/-_", b) >= 0
}

// percentDecoded undoes the escapes of a URL. Programs differ in which characters they escape, and in the case of the digits.
func percentDecoded(text string) view {
	if !strings.Contains(text, "%") {
		return view{text: text}
	}
	decoded := make([]byte, 0, len(text))
	origins := make([]int32, 0, len(text)+1)
	for i := 0; i < len(text); i++ {
		origins = append(origins, int32(i))
		b := text[i]
		if b == '%' && i+2 < len(text) {
			if escaped, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				b = byte(escaped)
				i += 2
			}
		}
		decoded = append(decoded, b)
	}
	return view{text: string(decoded), origins: append(origins, int32(len(text)))}
}

// hideEscape marks what one byte of a percentDecoded view comes from.
func (v view) hideEscape(hidden []bool, i int) { hide(hidden, int(v.origins[i]), int(v.origins[i+1])) }

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// findInBase64 marks the characters that hold any bit of a value. It decodes the text, because a short value
// shares most of its characters with its neighbours, and the rest are too few to look for.
func findInBase64(text string, values []string, hidden []bool) {
	digits := viewOf(text, isBase64Digit)
	standard := toStandardBase64.Replace(digits.text)
	// An encoding may start anywhere within a group of four characters.
	for skipped := range min(4, len(standard)) {
		// The only error is for one character left over at the end, which holds no whole byte.
		raw, _ := base64.RawStdEncoding.DecodeString(standard[skipped:])
		decoded := string(raw)
		for _, value := range values {
			for at := range occurrences(decoded, value) {
				digits.hide(hidden, skipped+at*4/3, skipped+((at+len(value))*4+2)/3)
			}
		}
	}
}

// occurrences yields each index at which a text has the part, also where two overlap.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], part)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + 1
		}
	}
}
