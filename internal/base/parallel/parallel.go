// Package parallel runs work side by side.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
)

// Map spreads work that only computes over the processors. It returns what
// convert makes of each item, or the error of the first item that has one.
func Map[In, Out any](ctx context.Context, items []In, convert func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	errs := make([]error, len(items))
	var taken atomic.Int64
	var workers sync.WaitGroup
	// A few workers share the items. A goroutine for each item would spend more on growing its stack than on a small item.
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(items) {
					return
				}
				results[i], errs[i] = convertOne(convert, items[i])
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return results, nil
}

// convertOne turns a panic into an error, since Map's caller cannot recover one in a worker.
func convertOne[In, Out any](convert func(In) (Out, error), item In) (_ Out, err error) {
	defer limit.Recover(&err)
	return convert(item)
}

// Start runs work in the background, and returns a function that waits for its result.
func Start(work func() error) (wait func() error) {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer limit.Recover(&err)
		err = work()
	}()
	return func() error {
		<-done
		return err
	}
}
