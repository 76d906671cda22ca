//go:build unix

package limit

import (
	"syscall"
	"time"
)

// processorTime is how long the process has run, on all processors together.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
