// Package limit bounds what one input may cost. docs/limits.md lists the bounds.
package limit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/metrics"
	"strconv"
	"sync/atomic"
	"time"
)

// The variables that change the bounds of Run, for a slow machine or an unusual chart.
const (
	SecondsVariable   = "LANYARD_LIMIT_SECONDS"
	MebibytesVariable = "LANYARD_LIMIT_MIB"
)

const (
	defaultSeconds   = 8
	defaultMebibytes = 384
	keysFactor       = 8
	// pollInterval is the time in which a template can fill a few MiB.
	pollInterval = 4 * time.Millisecond
)

// exceeded is the error of work that took too long or too much memory.
type exceeded struct{ what, variable string }

func (e *exceeded) Error() string {
	return fmt.Sprintf("it takes more than %s\nlook for a loop, a recursion or YAML aliases that run away; if it does need more, set %s", e.what, e.variable)
}

// Abandoned reports whether Run gave up on work, which may then still be running.
func Abandoned(err error) bool {
	_, isExceeded := errors.AsType[*exceeded](err)
	return isExceeded || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// Run returns what work returns, unless ctx ends first, or work passes a bound.
//
// Go cannot stop a goroutine, and the libraries that parse and render take no context.
// So where the error is [Abandoned], all that work writes to must be left alone.
func Run[T any](ctx context.Context, work func(context.Context) (T, error)) (none T, err error) {
	bounds, err := readBounds()
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx = context.WithValue(ctx, boundsKey{}, bounds)
	var (
		result  T
		failure error
		done    = make(chan struct{})
	)
	held, heapGoal := memory()
	go func() {
		defer close(done)
		result, failure = work(ctx)
	}()
	if err := bounds.await(ctx, done, max(held, heapGoal)); err != nil {
		return none, err
	}
	return result, failure
}

// AllowForKeys gives the work that ctx belongs to more time. One RSA key of 4096 bits can take seconds, by chance.
func AllowForKeys(ctx context.Context) {
	if b, ok := ctx.Value(boundsKey{}).(*bounds); ok {
		b.makesKeys.Store(true)
	}
}

type boundsKey struct{}

type bounds struct {
	seconds, mebibytes float64
	makesKeys          atomic.Bool
}

func (b *bounds) allowedSeconds() float64 {
	if b.makesKeys.Load() {
		return keysFactor * b.seconds
	}
	return b.seconds
}

func readBounds() (b *bounds, err error) {
	b = &bounds{}
	if b.seconds, err = setting(SecondsVariable, defaultSeconds); err == nil {
		b.mebibytes, err = setting(MebibytesVariable, defaultMebibytes)
	}
	return b, err
}

func setting(variable string, otherwise float64) (float64, error) {
	text := os.Getenv(variable)
	if text == "" {
		return otherwise, nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value > 0 {
		return value, nil
	}
	return 0, fmt.Errorf("%s is %q, which is not a positive number\nset it to one, such as %g, or unset it", variable, text, 4*otherwise)
}

func (b *bounds) await(ctx context.Context, done <-chan struct{}, before float64) error {
	start, workedBefore, poll := time.Now(), processorTime(), time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-poll.C:
		}
		// Waiting does not count: for a busy machine, or for a pipe.
		if allowed := b.allowedSeconds(); min(time.Since(start), processorTime()-workedBefore).Seconds() > allowed {
			return &exceeded{fmt.Sprintf("%g seconds", allowed), SecondsVariable}
		}
		if held, _ := memory(); held > before+b.mebibytes*(1<<20) {
			return &exceeded{fmt.Sprintf("%g MiB of memory", b.mebibytes), MebibytesVariable}
		}
	}
}

// memory returns the bytes that the process holds, and the size to which garbage may take
// its heap. A collection would tell the two apart, but has to wait for the work that runs away.
func memory() (held, heapGoal float64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64() - samples[1].Value.Uint64()), float64(samples[2].Value.Uint64())
}
