package recipe

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

// Recover is Evaluate backwards: it reports each source whose value can be read
// off a text that the segments, or the chart that they came from, have made.
// It goes by the words on either side within the line, as the rest of a file may have changed.
func Recover(segments []Segment, text string, found func(source Segment, value string)) {
	for i, s := range segments {
		if s.IsLiteral() {
			continue
		}
		value, ok := cutOut(segments[:i], segments[i+1:], text)
		for e := len(s.Encodings) - 1; ok && e >= 0; e-- {
			value, ok = s.Encodings[e].undo(value)
		}
		switch {
		case !ok || value == "":
		case len(s.Segments) > 0:
			Recover(s.Segments, value, found)
		default:
			found(s, value)
		}
	}
}

func cutOut(before, after []Segment, text string) (string, bool) {
	var left, right string
	if len(before) > 0 {
		left = before[len(before)-1].LiteralText()
	}
	if len(after) > 0 {
		right = after[0].LiteralText()
	}
	if len(before) == 0 && len(after) <= 1 && strings.TrimSpace(right) == "" && (len(after) == 0 || after[0].IsLiteral()) {
		return strings.TrimSuffix(text, right), true
	}
	start, end := "", ""
	if cut := strings.LastIndex(left, "\n"); cut >= 0 || len(before) <= 1 {
		left, start = left[cut+1:], "^"
	}
	if line, _, cut := strings.Cut(right, "\n"); cut || len(after) <= 1 {
		right, end = line, "$"
	}
	// Placing a value may have added quotes that the chart did not have.
	pattern, err := regexp.Compile(`(?m)` + start + regexp.QuoteMeta(strings.TrimRight(left, `"'`)) + `["']?(.+?)["']?` + regexp.QuoteMeta(strings.TrimLeft(right, `"'`)) + end)
	if err != nil || strings.TrimSpace(left+right) == "" {
		return "", false
	}
	matches := pattern.FindAllStringSubmatch(text, 2)
	if len(matches) != 1 {
		return "", false
	}
	return matches[0][1], true
}

func (e Encoding) undo(text string) (value string, ok bool) {
	var err error
	switch e {
	case Base64:
		var decoded []byte
		decoded, err = base64.StdEncoding.DecodeString(text)
		value = string(decoded)
	case URL:
		value, err = url.PathUnescape(text)
	case JSON, YAMLDouble, TOMLBasic:
		err = json.Unmarshal([]byte(`"`+text+`"`), &value)
	case Bcrypt:
		return "", false
	default:
		// Whatever an encoding leaves as it is needs no undoing.
		again, err := e.Apply([]byte(text))
		return text, err == nil && strings.Trim(string(again), `"'`) == text
	}
	return value, err == nil
}
