package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// ErrConflict says that a write was based on a config that is no longer the present one.
var ErrConflict = errors.New("someone else has saved or deployed the config since you loaded it: load it again, and repeat your change")

// A Head is where the history stands. Its zero value is that of a site with none.
type Head struct {
	// Latest is the last revision, and Succeeded the last that succeeded.
	Latest, Succeeded int
	// Installed is false before the first apply, and after an uninstall.
	Installed bool
	// Salt tells this history from one that was deleted, whose revisions had the same numbers.
	Salt string
}

// Head reads the state.
func (s Site) Head(ctx context.Context) (Head, error) {
	loaded, _, err := s.loadState(ctx)
	if err != nil {
		return Head{}, err
	}
	return loaded.head(), nil
}

func (s *state) head() Head {
	var head Head
	for _, r := range s.Revisions {
		head.Latest, head.Installed, head.Salt = r.Number, r.Operation != opUninstall, s.Salt
		if r.Outcome == succeeded {
			head.Succeeded = r.Number
		}
	}
	return head
}

// Restore returns what a revision rendered; for an uninstall, what it removed. Where that had
// components that are Go functions, which history cannot hold, it is whole but for them and complete is false.
func (s Site) Restore(ctx context.Context, number int) (in render.Input, complete bool, err error) {
	loaded, err := s.existingState(ctx)
	if err != nil {
		return in, false, err
	}
	if slices.ContainsFunc(loaded.Revisions, func(r revision) bool { return r.Number == number }) {
		for _, r := range slices.Backward(loaded.Revisions) {
			if r.Number > number || r.Operation == opUninstall {
				continue
			}
			if in, err = s.restore(ctx, &r); errors.Is(err, errHasFunctions) {
				return in, false, nil
			}
			return in, err == nil, err
		}
	}
	return in, false, problem.New(problem.Position{}, "", fmt.Sprintf("revision %d is not in the history", number), "name one that `lanyard history` lists")
}

// ApplyAfter is Apply for an input that was made from the latest revision. If another has been
// made since, even while this waited for the lock, it returns ErrConflict instead of undoing that.
func (s Site) ApplyAfter(ctx context.Context, latest int, in render.Input, options Options) (*Outcome, error) {
	return s.deploy(ctx, options, func(ctx context.Context) (*plan, error) {
		p, err := s.plan(ctx, in, 0)
		if err == nil && p.state.head().Latest != latest {
			return nil, ErrConflict
		}
		return p, err
	})
}
