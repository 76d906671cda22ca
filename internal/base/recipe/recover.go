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
		if !ok || value == "" {
			continue
		}
		if s.isGroup() {
			Recover(s.Segments, value, found)
		} else {
			found(s, value)
		}
	}
}

// quotes are left out of each pattern, since placing a value may have added some that the chart did not have.
const quotes = `"'`

// cutOut returns the part of the text that lies between what the segments before and after it have made.
func cutOut(before, after []Segment, text string) (string, bool) {
	var left, right string
	if len(before) > 0 {
		left = before[len(before)-1].LiteralText()
	}
	if len(after) > 0 {
		right = after[0].LiteralText()
	}
	onlySpaceFollows := len(after) == 0 || len(after) == 1 && after[0].IsLiteral() && strings.TrimSpace(right) == ""
	if len(before) == 0 && onlySpaceFollows {
		return strings.TrimSuffix(text, right), true
	}

	left = lastLine(left)
	right, _, endsLine := strings.Cut(right, "\n")
	if strings.TrimSpace(left+right) == "" {
		return "", false
	}
	valueOnward := `["']?(.+?)["']?` + regexp.QuoteMeta(strings.TrimLeft(right, quotes))
	if endsLine || len(after) <= 1 {
		valueOnward += "$"
	}
	if len(before) > 0 && !before[len(before)-1].IsLiteral() {
		return "", false // Nothing tells where one value ends and the next starts.
	}
	// The literal next to the value may be too short to tell the place, as the colon in a URL's user:password is.
	lineStart, hasOtherValue := linePattern(before)
	value, ok := onlyMatch(lineStart+valueOnward, text)
	if ok || !hasOtherValue {
		return value, ok
	}
	return onlyMatch(regexp.QuoteMeta(strings.TrimRight(left, quotes))+valueOnward, text)
}

// linePattern returns a pattern for the last line that the segments make, and reports whether that line has a value.
func linePattern(segments []Segment) (pattern string, hasValue bool) {
	for _, s := range segments {
		literal := s.LiteralText()
		switch {
		case !s.IsLiteral():
			pattern += ".+?"
			hasValue = true
		case strings.Contains(literal, "\n"):
			pattern = regexp.QuoteMeta(strings.TrimRight(lastLine(literal), quotes))
			hasValue = false
		default:
			pattern += regexp.QuoteMeta(strings.TrimRight(literal, quotes))
		}
	}
	return "^" + pattern, hasValue
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

// onlyMatch returns what the pattern captures, if it matches the text exactly once.
func onlyMatch(pattern, text string) (string, bool) {
	compiled, err := regexp.Compile(`(?m)` + pattern)
	if err != nil {
		return "", false
	}
	matches := compiled.FindAllStringSubmatch(text, 2)
	if len(matches) != 1 {
		return "", false
	}
	return matches[0][1], true
}

// undo returns the value that the encoding turns into the text, where that can be told.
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
