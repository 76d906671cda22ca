package testenv

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// unavailable means that this machine cannot run a group of tests, not that something is broken.
type unavailable struct {
	// group is what the tests need, such as "a node".
	group  string
	reason string
}

func (u unavailable) Error() string {
	return fmt.Sprintf("tests that need %s cannot run here: %s", u.group, u.reason)
}

// require skips the test if err is [unavailable], except in CI, and fails it on any other error.
func (e *environment) require(t testing.TB, err error) {
	t.Helper()
	_, isUnavailable := errors.AsType[unavailable](err)
	if !isUnavailable || os.Getenv("CI") == "true" {
		must(t, err)
		return
	}
	if _, said := e.skipped.LoadOrStore(err.Error(), true); !said {
		must(t, short.Announce("SKIPPED: "+err.Error()))
	}
	t.Skip(err)
}
