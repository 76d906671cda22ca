package testenv

import (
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
	program, err := findProgram(w.checkout, "helm", "Helm")
	env.require(t, err)
	return program
}
