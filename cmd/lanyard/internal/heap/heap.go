// Package heap, once imported, puts off the first garbage collection until the process
// holds 80 MiB. Most commands end before that; they would otherwise collect a dozen
// times, on the core that a trace's second render needs.
//
// It is a package of its own so that it starts before the libraries that fill the heap as they start.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	firstCollection = 80 << 20
	off             = -1
)

func init() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// A large percentage would do too, but the clean-up can come late, and the heap would by then have multiplied.
	percent, limit := debug.SetGCPercent(off), debug.SetMemoryLimit(firstCollection)
	// The object is too large to share an allocation, so the first collection frees it.
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		if chosen := debug.SetGCPercent(percent); chosen != off {
			debug.SetGCPercent(chosen) // A command has set its own meanwhile.
		}
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
