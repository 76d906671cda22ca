// Package heap, once imported, puts off the first garbage collection until the heap
// has grown to 64 MiB. Most commands end before that; they would otherwise collect
// a dozen times, on the core that a trace's second render needs.
//
// It is a package of its own so that it starts before the libraries that fill the heap as they start.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// The first collection comes at 4 MiB times this percentage.
	startPercent = 1600
	usualPercent = 100
)

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(startPercent)
	// The object is too large to share an allocation, so the first collection frees it.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usualPercent)
}
