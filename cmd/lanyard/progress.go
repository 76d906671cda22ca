package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/lanyard-dev/lanyard"
)

// terminalWidth is 0 for anything but a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return width
}

// A progress prints a line for each event. On a terminal, what is being waited
// for stands below those lines instead, and is redrawn in place.
type progress struct {
	w       io.Writer
	width   int
	waiting map[string]string
	drawn   int
}

func newProgress(w io.Writer) *progress {
	return &progress{w: w, width: terminalWidth(w), waiting: map[string]string{}}
}

// mostRedrawn keeps the redrawn lines on the screen, where the cursor can reach them.
const mostRedrawn = 10

// eraseLineAbove moves a terminal's cursor up, and clears that line.
const eraseLineAbove = "\x1b[1A\x1b[2K"

func (p *progress) show(event lanyard.Event) {
	p.clear()
	delete(p.waiting, event.Object)
	if event.Action == "waiting" && p.width > 0 {
		p.waiting[event.Object] = describeEvent(event)
	} else {
		_, _ = fmt.Fprintln(p.w, describeEvent(event))
	}
	for _, object := range slices.Sorted(maps.Keys(p.waiting))[:min(len(p.waiting), mostRedrawn)] {
		line := []rune(p.waiting[object])
		_, _ = fmt.Fprintln(p.w, string(line[:min(len(line), p.width-1)]))
		p.drawn++
	}
}

func (p *progress) clear() {
	_, _ = io.WriteString(p.w, strings.Repeat(eraseLineAbove, p.drawn))
	p.drawn = 0
}

func describeEvent(event lanyard.Event) string {
	line := fmt.Sprintf("%-9s %s", event.Action, event.Object)
	if event.Detail != "" {
		line += ": " + strings.Join(strings.Fields(event.Detail), " ")
	}
	return line
}

func wantsColour(w io.Writer) bool { return terminalWidth(w) > 0 && os.Getenv("NO_COLOR") == "" }
