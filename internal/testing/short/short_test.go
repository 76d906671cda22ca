package short

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLeavingOutIsSaidAndIsNoFailureInCI(t *testing.T) {
	if os.Getenv("SHORT_TEST_CHILD") != "" {
		for range 2 {
			t.Run("", func(t *testing.T) {
				LeaveOut(t, "a whale")
				t.Error("the slow test ran")
			})
		}
		return
	}
	run := func(skips string, flags ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), os.Args[0], append(flags, "-test.run=^"+t.Name()+"$")...)
		cmd.Env = append(os.Environ(), "SHORT_TEST_CHILD=1", "CI=true", skipsVariable+"="+skips)
		printed, err := cmd.CombinedOutput()
		return string(printed), err
	}
	const line = "LEFT OUT by -short: tests that need a whale"

	skips := filepath.Join(t.TempDir(), "skips")
	if printed, err := run(skips, "-test.short"); err != nil {
		t.Fatalf("with -short: %v\n%s", err, printed)
	}
	if said, _ := os.ReadFile(skips); string(said) != strings.Repeat(line+"\n", 2) {
		t.Errorf("the file has %q, want a line for each test", said)
	}
	if printed, err := run("", "-test.short", "-test.v"); err != nil || strings.Count(printed, line) != 1 {
		t.Errorf("with no file: got %v, want the line once in:\n%s", err, printed)
	}
	if printed, _ := run(""); !strings.Contains(printed, "the slow test ran") {
		t.Errorf("without -short the test did not run:\n%s", printed)
	}
}
