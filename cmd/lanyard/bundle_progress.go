package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
)

const (
	barWidth    = 20
	redrawEvery = 100 * time.Millisecond
)

// bars prints a line for each image that is done. On a terminal, those under way have a bar below these lines.
type bars struct {
	w        io.Writer
	verb     string
	width    int
	underWay map[string]bundle.Progress
	drawn    int
	drawnAt  time.Time
}

func newBars(w io.Writer, verb string) *bars {
	return &bars{w: w, verb: verb, width: terminalWidth(w), underWay: map[string]bundle.Progress{}}
}

func (b *bars) show(p bundle.Progress) {
	b.underWay[p.Image] = p
	if p.Done == p.Total {
		delete(b.underWay, p.Image)
		b.clear()
		_, _ = fmt.Fprintf(b.w, "%s %s (%s)\n", b.verb, p.Image, byteSize(p.Total))
	} else if time.Since(b.drawnAt) < redrawEvery {
		return
	}
	if b.width > 0 {
		b.draw()
	}
}

func (b *bars) draw() {
	b.clear()
	for _, image := range slices.Sorted(maps.Keys(b.underWay))[:min(len(b.underWay), mostRedrawn)] {
		p := b.underWay[image]
		bar := strings.Repeat("=", int(barWidth*p.Done/p.Total))
		line := fmt.Sprintf("[%-*s] %10s of %-10s %s", barWidth, bar, byteSize(p.Done), byteSize(p.Total), image)
		_, _ = fmt.Fprintln(b.w, line[:min(len(line), b.width-1)])
		b.drawn++
	}
	b.drawnAt = time.Now()
}

func (b *bars) clear() {
	_, _ = io.WriteString(b.w, strings.Repeat(eraseLineAbove, b.drawn))
	b.drawn = 0
}
