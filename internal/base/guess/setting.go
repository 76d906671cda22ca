package guess

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
)

var (
	// settingStart has the name and the separator as its groups. The name may be in quotes and brackets, as in code.
	settingStart = lazy.Regexp(`([A-Za-z_][\w.-]*)\\?["']?\]?([ \t]*(?:=>|:=|:-|[=:])[ \t]*)`)
	quotedValue  = lazy.Regexp(`^(?:"""(.+?)"""|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\n]|'')*)'|\x60([^\x60\n]*)\x60|\\"(.*?)\\")`)
	// nextSetting is where a value ends in a connection string, a query or a list of flags.
	nextSetting = lazy.Regexp(`[;&,][A-Za-z_][\w.-]*( [A-Za-z]+)?=|[;&,]?\s+-*[\w.-]+ ?=|, +[\w"']+:|,"[\w.-]+":|\s+(#|//|\\$)`)
	// expression is code that fetches a value, or the start of something that is no scalar.
	expression = lazy.Regexp(`^([A-Za-z_][\w.]*[(\[]["'$)]|\$[a-z_]+$|\$[({]|[a-z_]+(\.[a-z_]+){2,}$|[|>][-+]?$|[{\[](\s|$|["'{\[\]}])|=|!\w+ )`)
	lineStart  = lazy.Regexp(`^[\s#;-]*["']?$`)
)

// settings finds what is written as NAME=VALUE or NAME: VALUE.
func settings(text string) []Part {
	var parts []Part
	offset := 0
	for line := range strings.Lines(text) {
		parts = append(parts, movedBy(offset, settingsInLine(strings.TrimRight(line, "\r\n")))...)
		offset += len(line)
	}
	return parts
}

func settingsInLine(line string) []Part {
	var parts []Part
	for _, match := range settingStart().FindAllStringSubmatchIndex(line, -1) {
		before := line[:match[0]]
		name := line[match[2]:match[3]]
		separator := line[match[4]:match[5]]
		start, end := valueWithin(before, separator, line[match[1]:])
		if start < end {
			parts = append(parts, Part{
				Start:   match[1] + start,
				End:     match[1] + end,
				Name:    name,
				Naming:  OfName(name),
				IsInURL: strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&"),
			})
		}
	}
	return parts
}

// valueWithin returns where a setting's value lies within after, the rest of its line. before is the line up to its name.
func valueWithin(before, separator, after string) (start, end int) {
	if match := quotedValue().FindStringSubmatchIndex(after); match != nil {
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				return match[group], match[group+1]
			}
		}
	}
	// A colon with no space after it also stands within URLs, images and ARNs.
	isWithinAddress := separator == ":" && (strings.HasPrefix(after, "//") || strings.HasSuffix(before, "/") || strings.HasSuffix(before, ":"))
	if isWithinAddress || expression().MatchString(after) {
		return 0, 0
	}
	return 0, len(bareValue(before, separator, after))
}

// bareValue errs on the long side, since a value that is cut short leaves the rest of a password behind.
func bareValue(before, separator, after string) string {
	hasOwnLine := len(separator) > 1 && lineStart().MatchString(before) && !strings.ContainsAny(before, `"'`)
	value := after
	if next := nextSetting().FindStringIndex(value); next != nil {
		value = value[:next[0]]
	}
	if !hasOwnLine {
		value, _, _ = strings.Cut(value, " ")
		value = beforeClosingQuote(before, value)
	}
	value = strings.TrimRight(value, " \t;,")
	if strings.ContainsAny(before, "{[(") {
		value = strings.TrimRight(value, "}])")
	}
	if expression().MatchString(value) {
		return ""
	}
	return value
}

// beforeClosingQuote ends a value where a string ends that was opened before the setting's name.
func beforeClosingQuote(before, value string) string {
	for _, quote := range []string{`"`, `'`} {
		if strings.Count(before, quote)%2 == 1 {
			value, _, _ = strings.Cut(value, quote)
		}
	}
	return value
}
