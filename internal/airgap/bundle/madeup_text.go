package bundle

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/lanyard-dev/lanyard/config"
)

// madeUpText returns the nth of several texts that meet the field's format, pattern and lengths, where it can find one.
func madeUpText(f *config.Field, n int) string {
	word := madeUpWord + strings.Repeat("x", n)
	shortest := *cmp.Or(f.MinLength, new(0))
	longest := *cmp.Or(f.MaxLength, new(1<<16))
	padded := word + strings.Repeat("x", max(0, shortest-len(word)))
	text := cmp.Or(inFormat(f.Format, word), padded[max(0, len(padded)-longest):])
	pattern, err := regexp.Compile(f.Pattern)
	if err != nil || pattern.MatchString(text) {
		return text
	}
	parsed, _ := syntax.Parse(f.Pattern, syntax.Perl) // It has compiled.
	for repeats := range shortest + 2 {
		candidate := matchOf(parsed, repeats, n)
		if length := utf8.RuneCountInString(candidate); length >= max(shortest, 1) && length <= longest && pattern.MatchString(candidate) {
			return candidate
		}
	}
	return text
}

// inFormat returns a text in one of JSON Schema's formats, or "" for a format that any word meets.
func inFormat(format, word string) string {
	host := word + ".example.com"
	switch format {
	case "hostname", "idn-hostname":
		return host
	case "email", "idn-email":
		return "user@" + host
	case "uri", "url", "iri":
		return "https://" + host
	case "ipv4":
		return "192.0.2.1"
	case "ipv6":
		return "2001:db8::1"
	case "uuid":
		return "00000000-0000-4000-8000-000000000000"
	case "date":
		return "2000-01-01"
	case "time":
		return "00:00:00Z"
	case "date-time":
		return "2000-01-01T00:00:00Z"
	case "duration":
		return "PT1H"
	case "json-pointer":
		return "/" + word
	}
	return ""
}

// matchOf writes a text that the expression matches, with each repetition taken so many times more than it must be.
func matchOf(re *syntax.Regexp, repeats, n int) string {
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return memberOf(re.Rune, n)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpAlternate:
		return matchOf(re.Sub[0], repeats, n)
	case syntax.OpQuest:
		times = min(repeats, 1)
	case syntax.OpStar:
		times = repeats
	case syntax.OpPlus:
		times = 1 + repeats
	case syntax.OpRepeat:
		times = re.Min + repeats
		if re.Max >= 0 {
			times = min(times, re.Max)
		}
	}
	var text strings.Builder
	for _, sub := range re.Sub {
		text.WriteString(matchOf(sub, repeats, n))
	}
	return strings.Repeat(text.String(), times)
}

// memberOf prefers a letter or a digit, which any template can take. A class is pairs of bounds.
func memberOf(class []rune, n int) string {
	var members []rune
	for _, r := range "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		for i := 0; i < len(class); i += 2 {
			if class[i] <= r && r <= class[i+1] {
				members = append(members, r)
			}
		}
	}
	if len(members) == 0 {
		return string(class[:min(1, len(class))])
	}
	return string(members[n%len(members)])
}
