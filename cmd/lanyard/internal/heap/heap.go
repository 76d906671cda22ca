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
	// Collection is turned off, and a memory limit brings on the first one. A large GC percentage would also put it off,
	// but would let the heap multiply if the settings were restored late.
	percent := debug.SetGCPercent(off)
	limit := debug.SetMemoryLimit(firstCollection)

	// The clean-up of an unused object restores the settings after that collection.
	// The object is 32 bytes long, because a smaller one can share its memory with others and outlive the collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		if chosen := debug.SetGCPercent(percent); chosen != off {
			debug.SetGCPercent(chosen) // A command has set its own meanwhile.
		}
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
