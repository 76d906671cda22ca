package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// Chromium returns the path of a browser. It leaves the driver to the caller, so that other tests need not compile one.
func Chromium(t testing.TB) string {
	t.Helper()
	short.LeaveOut(t, "a browser")
	env := current(t)
	w, err := env.workspace()
	must(t, err)
	for _, candidate := range []string{filepath.Join(w.checkout, ".tools", "browser", "chromium"), "chromium"} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	env.require(t, unavailable{group: "a browser", reason: "chromium is not on PATH; make test fetches it with apt-get"})
	return ""
}
