package testenv

import "testing"

// Crane returns the path of a real crane. It is for benchmarks, so `make test` does not fetch it.
func Crane(b *testing.B) string {
	b.Helper()
	w, err := current(b).workspace()
	must(b, err)
	program, err := findProgram(w.checkout, "crane", "crane")
	if err != nil {
		b.Fatal("crane was not found: run `hack/tools crane`, or put it on PATH")
	}
	return program
}
