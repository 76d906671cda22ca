package main

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/event"
)

func TestProgressRedrawsWhatIsWaitedForOnlyOnATerminal(t *testing.T) {
	events := []lanyard.Event{
		{Action: event.Waiting, Object: "Job/a", Detail: "its pod is pending"},
		{Action: event.Created, Object: "Job/b"},
		{Action: event.Ready, Object: "Job/a"},
	}
	for _, test := range []struct {
		name  string
		width int
		want  string
	}{
		{"a pipe", 0, "waiting   Job/a: its pod is pending\ncreated   Job/b\nready     Job/a\n"},
		{"a narrow terminal", 21, "waiting   Job/a: its\n<erase>created   Job/b\nwaiting   Job/a: its\n<erase>ready     Job/a\n"},
	} {
		var printed strings.Builder
		p := newProgress(&printed)
		p.width = test.width
		for _, e := range events {
			p.show(e)
		}
		if got := strings.ReplaceAll(printed.String(), eraseLineAbove, "<erase>"); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
