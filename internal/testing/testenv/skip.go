package testenv

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

// unavailable means that this machine cannot run a group of tests, not that something is broken.
type unavailable struct{ group, reason string }

func (u unavailable) Error() string {
	return fmt.Sprintf("tests that need %s cannot run here: %s", u.group, u.reason)
}

// require skips the test if err is [unavailable], except in CI, and fails it on any other error.
func (e *environment) require(t testing.TB, err error) {
	t.Helper()
	if _, ok := errors.AsType[unavailable](err); !ok || os.Getenv("CI") == "true" {
		must(t, err)
		return
	}
	if _, said := e.skipped.LoadOrStore(err.Error(), true); !said {
		must(t, announce("SKIPPED: "+err.Error()))
	}
	t.Skip(err)
}

// announce writes to the file that `make test` shows at its end, if there is one, because
// `go test ./...` hides all that a passing package prints.
func announce(line string) error {
	path := os.Getenv("LANYARD_TEST_SKIPS")
	if path == "" {
		_, err := fmt.Fprintln(os.Stderr, line)
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
