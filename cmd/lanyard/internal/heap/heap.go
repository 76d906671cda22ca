// Package heap, once imported, puts off each garbage collection until the heap holds about 80 MiB.
// Most commands end before the first. They would otherwise collect a dozen times, on the core that a trace's second render needs.
// A heap that is too large for that is collected as in any Go program.
//
// It is a package of its own so that it starts before the libraries that fill the heap as they start.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	smallestGoal = 80 << 20
	off          = -1
	// usualPercent is Go's default. largestPercent bounds how far the heap can overshoot if a setting is changed late.
	usualPercent   = 100
	largestPercent = 400
)

func init() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// No percentage would do for the first collection, as the heap starts from nothing. A memory limit brings that one on.
	debug.SetGCPercent(off)
	limit := debug.SetMemoryLimit(smallestGoal)
	afterCollection(func() {
		adjust(off)
		debug.SetMemoryLimit(limit)
	})
}

// adjust sets the percentage for the next collection, and goes on doing so until a command sets its own.
func adjust(previous int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := percentFor(live[0].Value.Uint64())
	if chosen := debug.SetGCPercent(percent); chosen != previous {
		debug.SetGCPercent(chosen)
		return
	}
	afterCollection(func() { adjust(percent) })
}

// percentFor returns by how much a heap of that many live bytes may grow.
func percentFor(live uint64) int {
	toSmallestGoal := int(100*smallestGoal/max(live, 1<<20)) - 100
	return min(max(toSmallestGoal, usualPercent), largestPercent)
}

// afterCollection runs f once, as the clean-up of an unused object.
// The object is 32 bytes long, because a smaller one can share its memory with others and outlive the collection.
func afterCollection(f func()) {
	runtime.AddCleanup(new([32]byte), func(struct{}) { f() }, struct{}{})
}
