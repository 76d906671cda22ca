package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// History returns the revisions that are kept, oldest first.
func (r Release) History(ctx context.Context) ([]history.Revision, error) {
	state, err := r.existingState(ctx)
	if err != nil {
		return nil, err
	}
	revisions := make([]history.Revision, len(state.Revisions))
	for i, stored := range state.Revisions {
		revisions[i] = stored.Revision
	}
	return revisions, nil
}

// Restore returns what a revision rendered; for an uninstall, what it removed.
// History cannot hold components that are Go functions. If the revision had any, complete is false.
func (r Release) Restore(ctx context.Context, number int) (in render.Input, complete bool, err error) {
	state, err := r.existingState(ctx)
	if err != nil {
		return in, false, err
	}
	i := slices.IndexFunc(state.Revisions, func(stored history.Record) bool { return stored.Number == number })
	if i < 0 {
		return in, false, problem.New(problem.Position{}, "", fmt.Sprintf("revision %d is not in the history", number),
			"name one that `lanyard history` lists")
	}
	in, err = r.records().Input(ctx, state.Revisions[i])
	if errors.Is(err, history.ErrHasFunctions) {
		return in, false, nil
	}
	return in, err == nil, err
}
