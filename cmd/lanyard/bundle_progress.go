package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
)

const (
	barWidth    = 20
	redrawEvery = 100 * time.Millisecond
)

// bars prints a line for each image that is done. On a terminal, each image that is under way has a live line with a bar.
type bars struct {
	display
	// verb says what was done to an image, such as "pulled".
	verb string
	// underWay has the live line of each image.
	underWay map[string]string
	drawnAt  time.Time
}

func newBars(w io.Writer, verb string) *bars {
	return &bars{display: newDisplay(w), verb: verb, underWay: map[string]string{}}
}

func (b *bars) show(p bundle.Progress) {
	isDone := p.Done == p.Total
	if isDone {
		delete(b.underWay, p.Image)
		b.println(fmt.Sprintf("%s %s (%s)", b.verb, p.Image, byteSize(p.Total)))
	} else if b.isTerminal() {
		b.underWay[p.Image] = describeTransfer(p)
	}
	if isDone || time.Since(b.drawnAt) >= redrawEvery {
		b.redraw(b.underWay)
		b.drawnAt = time.Now()
	}
}

func describeTransfer(p bundle.Progress) string {
	bar := strings.Repeat("=", int(barWidth*p.Done/p.Total))
	return fmt.Sprintf("[%-*s] %10s of %-10s %s", barWidth, bar, byteSize(p.Done), byteSize(p.Total), p.Image)
}
