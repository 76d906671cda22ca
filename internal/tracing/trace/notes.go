package trace

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

const leftOut = "[not shown]"

var wordOrSpace = lazy.Regexp(`\S+|\s+`)

// Notes returns a chart's notes with each credential replaced by its field's name. Whatever
// else differs between the two rounds comes from a credential or from chance, and is left out.
func Notes(notes [2]string, tables [2]*marker.Table) string {
	first := strings.Split(tables[marker.First].Scrub(notes[marker.First]), "\n")
	second := strings.Split(tables[marker.Second].Scrub(notes[marker.Second]), "\n")
	var lines []string
	for i, line := range first {
		switch {
		case len(first) == len(second):
			line = commonWords(line, second[i])
		case !slices.Contains(second, line):
			line = leftOut
		}
		if line != leftOut || len(lines) == 0 || lines[len(lines)-1] != leftOut {
			lines = append(lines, line)
		}
	}
	return strings.TrimRight(strings.TrimLeft(strings.Join(lines, "\n"), "\r\n"), " \t\r\n")
}

func commonWords(line, other string) string {
	words, others := wordOrSpace().FindAllString(line, -1), wordOrSpace().FindAllString(other, -1)
	if len(words) != len(others) {
		return leftOut
	}
	for i, word := range words {
		if word != others[i] {
			words[i] = leftOut
		}
	}
	return strings.Join(words, "")
}
