package limit

import (
	"context"
	"fmt"
	"time"
)

const (
	// pollInterval is how often Run looks at the time.
	pollInterval = 50 * time.Millisecond
	// stopTimeout is how long Run waits for work that it has told to stop.
	stopTimeout = 3 * time.Second
)

// Run returns what work returns, or an error if work panics, runs out of time, or ctx ends first.
//
// To stop work, Run ends work's context and waits. Work that charges a [Budget] stops at its next charge.
// Go cannot stop a call that is blocked on a pipe or busy in a library, so Run waits only a few seconds,
// and such a call ends later by itself. After an [Abandoned] error, do not use anything that work writes to.
func Run[T any](ctx context.Context, work func(context.Context) (T, error)) (T, error) {
	var none T
	limits, err := readSettings()
	if err != nil {
		return none, err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()

	var (
		result  T
		failure error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer Recover(&failure)
		result, failure = work(working)
	}()
	if err := watch(ctx, done, limits.seconds); err != nil {
		stop()
		select {
		case <-done:
		case <-time.After(stopTimeout):
		}
		return none, err
	}
	return result, failure
}

// watch waits until done is closed. It returns an error if ctx has ended, or the time runs out before that.
func watch(ctx context.Context, done <-chan struct{}, seconds float64) error {
	start := time.Now()
	processorStart := processorTime()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-done:
			// Work that was cut short may have wrapped the context's error in its own words.
			return ctx.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-poll.C:
		}
		// Taking the smaller of the two leaves out time spent waiting for a busy machine or for a pipe.
		elapsed := min(time.Since(start), processorTime()-processorStart)
		if elapsed.Seconds() > seconds {
			return exceededSetting(seconds, "seconds", SecondsVariable)
		}
	}
}

// A PanicError reports a panic that was recovered.
type PanicError struct{ Cause any }

func (e *PanicError) Error() string {
	return fmt.Sprintf("this input caused an internal error: %v", e.Cause)
}

// Recover, when deferred, turns a panic into a [PanicError] in *err.
// Every goroutine that works on a user's input needs it, since a panic in any of them would end the process.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = &PanicError{Cause: cause}
	}
}
