package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/event"
)

// A progress prints a line for each event. On a terminal, the objects that are being waited for get live lines instead.
type progress struct {
	display
	// waiting has the live line of each object.
	waiting map[string]string
}

func newProgress(w io.Writer) *progress {
	return &progress{display: newDisplay(w), waiting: map[string]string{}}
}

func (p *progress) show(e lanyard.Event) {
	if e.Action == event.Waiting && p.isTerminal() {
		p.waiting[e.Object] = describeEvent(e)
	} else {
		delete(p.waiting, e.Object)
		p.println(describeEvent(e))
	}
	p.redraw(p.waiting)
}

func describeEvent(e lanyard.Event) string {
	line := fmt.Sprintf("%-9s %s", e.Action, e.Object)
	if e.Detail != "" {
		line += ": " + strings.Join(strings.Fields(e.Detail), " ")
	}
	return line
}
