package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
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

func wantsColour(w io.Writer) bool { return terminalWidth(w) > 0 && os.Getenv("NO_COLOR") == "" }

const (
	// maxLiveLines keeps the lines that are redrawn on the screen, where the cursor can reach them.
	maxLiveLines = 10
	// eraseLineAbove moves a terminal's cursor up, and clears that line.
	eraseLineAbove = "\x1b[1A\x1b[2K"
)

// A display prints lines that stay. On a terminal it also has live lines below those, which are redrawn in place.
// It ignores a failed write, as progress is not worth stopping an operation for.
type display struct {
	w io.Writer
	// width is 0 if w is not a terminal.
	width int
	// drawn is the number of live lines on the screen.
	drawn int
}

func newDisplay(w io.Writer) display { return display{w: w, width: terminalWidth(w)} }

func (d *display) isTerminal() bool { return d.width > 0 }

// println removes the live lines, and prints one that stays.
func (d *display) println(line string) {
	d.clear()
	_, _ = fmt.Fprintln(d.w, line)
}

// redraw replaces the live lines with these, in the order of their keys.
func (d *display) redraw(lines map[string]string) {
	if !d.isTerminal() {
		return
	}
	d.clear()
	keys := slices.Sorted(maps.Keys(lines))
	for _, key := range keys[:min(len(keys), maxLiveLines)] {
		// A line that wrapped would take two rows, and clear would erase only one.
		line := []rune(lines[key])
		line = line[:min(len(line), d.width-1)]
		_, _ = fmt.Fprintln(d.w, string(line))
		d.drawn++
	}
}

// clear removes the live lines.
func (d *display) clear() {
	_, _ = io.WriteString(d.w, strings.Repeat(eraseLineAbove, d.drawn))
	d.drawn = 0
}
