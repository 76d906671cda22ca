package release

import (
	"context"
	"errors"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// ErrConflict says that a write was based on a config that is no longer the present one.
var ErrConflict = errors.New("the config has been saved, discarded or deployed since you loaded it: load it again, and repeat your change")

// A Head is where the history stands. Its zero value is that of an installation with none.
type Head struct {
	// Latest is the last revision, and Succeeded the last that succeeded.
	Latest, Succeeded int
	// Installed is false before the first apply, and after an uninstall.
	Installed bool
	// Running is the version of the last revision that succeeded, or "".
	Running string
	// Salt tells this history from one that was deleted, whose revisions had the same numbers.
	Salt string
}

// Head reads the state.
func (r Release) Head(ctx context.Context) (Head, error) {
	state, err := r.records().Load(ctx)
	if err != nil || state.Latest() == nil {
		return Head{}, err
	}
	head := Head{Latest: state.LatestNumber(), Installed: state.Latest().Operation != history.Uninstall, Salt: state.Salt}
	head.Running = state.RunningVersion()
	for _, revision := range state.Revisions {
		if revision.Outcome == history.Succeeded {
			head.Succeeded = revision.Number
		}
	}
	return head, nil
}

// ApplyAfter is Apply for an input that was made from the latest revision. If another has been
// made since, even while this waited for the lock, it returns ErrConflict instead of undoing that.
func (r Release) ApplyAfter(ctx context.Context, latest int, in render.Input, options Options) (*Outcome, error) {
	return r.deploy(ctx, "apply", options, func(ctx context.Context, j *journal) (*plan, error) {
		p, err := r.planApply(ctx, j, in)
		switch {
		case err != nil:
			return nil, err
		case p.record.state.LatestNumber() != latest:
			return nil, ErrConflict
		case latest != 0 && p.record.lacksLatestConfig():
			// The input comes from an old revision, and may have an old source of a credential.
			return nil, problem.New(problem.Position{}, "", p.record.describeBehind(), "apply the present Installation with `lanyard apply` first")
		}
		return p, nil
	})
}
