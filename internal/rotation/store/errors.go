package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var (
	// ErrUnavailable marks a store that could not be asked at all. It says nothing of any secret.
	ErrUnavailable = errors.New("it cannot be reached")
	// ErrNotOwner marks a secret that is someone else's, or nobody's.
	ErrNotOwner = errors.New("it is refused")

	// errNoValue is a secret that has no value, and whose owner cannot be read. To a reader it is absent; a writer must stop.
	errNoValue = errors.New("it has no value")
	// errAgain says that the store has moved on, or is about to: read it again.
	errAgain = errors.New("it is being changed")
)

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// converge repeats a step that reads and then acts, while it returns errAgain.
func converge(ctx context.Context, patience time.Duration, step func() error) error {
	deadline := time.Now().Add(patience)
	for delay := 20 * time.Millisecond; ; delay = min(2*delay, 5*time.Second) {
		err := step()
		if !errors.Is(err, errAgain) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s, %v\n  try again later", patience, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}
