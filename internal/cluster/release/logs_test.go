package release

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/redact"
)

func TestALogIsCutWithoutShowingAPieceOfAValue(t *testing.T) {
	const value = "QWERTYUIOPASDFGHJKLZ"
	var redactor redact.Redactor
	redactor.Add([]byte(value))
	tests := []struct {
		name, log, wantEnd string
		wantTruncated      bool
	}{
		{name: "a short log", log: "PASSWORD=" + value + "\n", wantEnd: "PASSWORD=[redacted]\n"},
		{name: "as many lines as are shown", log: strings.Repeat("a\n", mostLines), wantEnd: strings.Repeat("a\n", mostLines)},
		{name: "one line more", log: "FIRST\n" + strings.Repeat("a\n", mostLines), wantEnd: "a\n", wantTruncated: true},
		{name: "a value where the end begins", log: value + strings.Repeat(".", mostBytesShown-5), wantEnd: "...", wantTruncated: true},
		{name: "a read that ends within a value", log: strings.Repeat(".", mostBytesRead-15) + value[:15], wantEnd: "...", wantTruncated: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			text, truncated := excerpt(test.log, redactor.Text)
			if !strings.HasSuffix(text, test.wantEnd) || truncated != test.wantTruncated || len(text) > mostBytesShown {
				t.Errorf("got %d bytes that end in %q, truncated: %t", len(text), text[max(len(text)-40, 0):], truncated)
			}
			for _, unwanted := range []string{value[:3], value[len(value)-3:], "FIRST"} {
				if strings.Contains(text, unwanted) {
					t.Errorf("it shows %q", unwanted)
				}
			}
		})
	}
}
