package main

import (
	"regexp"
	"strings"
	"testing"
)

// varying matches what differs from run to run: a time, a date, a digest, and the padding of a table's columns.
var varying = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?Z?)?`), "TIME"},
	{regexp.MustCompile(`sha256:[0-9a-f]{12,}`), "DIGEST"},
	{regexp.MustCompile(`(?m)[ \t]+$`), ""},
	{regexp.MustCompile(`[ \t]+`), " "},
}

// showsOutput reports whether a page shows what a command printed.
// On the page, a line of "…" stands for any number of lines, and "…" within a line for any text.
func showsOutput(shown, printed string) bool {
	for _, v := range varying {
		shown = v.pattern.ReplaceAllString(shown, v.replacement)
		printed = v.pattern.ReplaceAllString(printed, v.replacement)
	}
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(?:.*\n)*`)
			continue
		}
		pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(printed)
}

func TestDocsOutputIsComparedLineByLine(t *testing.T) {
	const printed = "REVISION   TIME\n1          2026-01-02 03:04:05\ndone (2 objects)\n"
	for _, test := range []struct {
		name, shown string
		want        bool
	}{
		{"another time and padding", "REVISION TIME\n1 2025-12-31 23:59:59\ndone (2 objects)\n", true},
		{"lines left out", "…\ndone (2 objects)\n", true},
		{"text left out", "REVISION TIME\n1 …\ndone (… objects)\n", true},
		{"a line left out with no mark", "REVISION TIME\ndone (2 objects)\n", false},
		{"the end left out with no mark", "REVISION TIME\n", false},
		{"another number", "…\ndone (3 objects)\n", false},
		{"another order", "…\ndone (2 objects)\n…\nREVISION TIME\n…\n", false},
	} {
		if got := showsOutput(test.shown, printed); got != test.want {
			t.Errorf("%s: got %t, want %t", test.name, got, test.want)
		}
	}
}
