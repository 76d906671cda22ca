package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// Helm returns the path of a real helm.
func Helm(t testing.TB) string {
	t.Helper()
	short.LeaveOut(t, "Helm")
	env := current(t)
	w, err := env.workspace()
	must(t, err)
	program, err := findFromConda(w.checkout, "helm", "Helm")
	env.require(t, err)
	return program
}

// findFromConda finds a program that hack/tools has put in a folder of its own name, or that is on PATH.
func findFromConda(checkout, program, title string) (string, error) {
	for _, name := range []string{filepath.Join(checkout, ".tools", program, "bin", program), program} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", unavailable{group: title, reason: "it was not found; make test fetches it with micromamba or conda"}
}
