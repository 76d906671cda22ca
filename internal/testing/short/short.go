// Package short leaves slow tests out of `go test -short`, and says which it left out.
package short

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// skipsVariable names a file that the Makefile shows when all packages have run.
const skipsVariable = "LANYARD_TEST_SKIPS"

// announced has the lines that this test binary has shown. It is global so that a package needs no TestMain.
var announced sync.Map

// LeaveOut skips the test under -short. The reason completes "tests that need …", as in "an API server" or "a long build".
// Unlike a missing program, this is no failure in CI.
func LeaveOut(t testing.TB, need string) {
	t.Helper()
	if !testing.Short() {
		return
	}
	line := "LEFT OUT by -short: tests that need " + need
	var err error
	if os.Getenv(skipsVariable) != "" {
		// Each test adds its line, and `make short` counts them.
		err = Announce(line)
	} else if _, shown := announced.LoadOrStore(line, true); !shown {
		err = Announce(fmt.Sprintf("%s (%s)", line, filepath.Base(os.Args[0])))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Skip("-short leaves out tests that need " + need)
}

// Seeds returns how many of a slow property test's seeds to run: all of them, or a tenth under -short.
func Seeds(all int) int {
	if testing.Short() {
		return all / 10
	}
	return all
}

// Announce shows a line although `go test ./...` hides all that a passing package prints.
// It writes to the Makefile's file if there is one, or else to the terminal, or else to stderr, which only -v shows.
func Announce(line string) error {
	if path := os.Getenv(skipsVariable); path != "" {
		return appendLine(path, os.O_CREATE, line)
	}
	if !testing.Verbose() && appendLine("/dev/tty", 0, line) == nil {
		return nil
	}
	_, err := fmt.Fprintln(os.Stderr, line)
	return err
}

func appendLine(path string, flags int, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
