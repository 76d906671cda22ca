package promise

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// watched notes the failure that would end a test.
type watched struct {
	testing.TB
	failure string
}

func (w *watched) Fatalf(format string, args ...any) {
	w.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestOnlyALossFailsAndOnlyARecordingWrites(t *testing.T) {
	for _, c := range []struct{ mode, entries, failure, file string }{
		{"", "b a c", "", "a b"},
		{"", "a c", "has changed:\n  b\nThese are new:\n  c\n", "a b"},
		{additions, "c b a a", "", "a b c"},
		{additions, "a c", "has changed:\n  b\n", "a b"},
		{losses, "a c", "", "a c"},
	} {
		t.Setenv(recordVariable, c.mode)
		file, test, done := filepath.Join(t.TempDir(), "list.txt"), &watched{TB: t}, make(chan struct{})
		if err := os.WriteFile(file, []byte("a\r\nb\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		go func() {
			defer close(done)
			Keep(test, file, strings.Fields(c.entries))
		}()
		<-done
		text, _ := os.ReadFile(file)
		if got := strings.Join(strings.Fields(string(text)), " "); got != c.file || !strings.Contains(test.failure, c.failure) || c.failure == "" && test.failure != "" {
			t.Errorf("%+v: got the file %q and the failure %q", c, got, test.failure)
		}
	}
}
