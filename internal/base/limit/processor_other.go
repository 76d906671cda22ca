//go:build !unix

package limit

import "time"

// processorTime is here only the clock, so that waiting counts too.
func processorTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
