package testenv

import (
	"os"
	"os/exec"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// Lanyard returns the path of a static lanyard binary, built once from this checkout.
func Lanyard(t testing.TB) string {
	t.Helper()
	short.LeaveOut(t, "a long build")
	path, err := current(t).lanyard()
	must(t, err)
	return path
}

// buildLanyard passes only flags that leave compilation as it is, to share the tests' build cache.
func buildLanyard(w *workspace) (string, error) {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", w.path("lanyard"), "./cmd/lanyard")
	cmd.Dir = w.checkout
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := output(cmd)
	return w.path("lanyard"), err
}
