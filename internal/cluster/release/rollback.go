package release

import (
	"context"
	"errors"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// Rollback restores a revision's Application and plain config. Each credential keeps its present source and value.
// Number 0 means the last revision that succeeded before the present one.
func (r Release) Rollback(ctx context.Context, number int, options Options) (*Outcome, error) {
	options.Atomic = false
	return r.deploy(ctx, "rollback", options, func(ctx context.Context, j *journal) (*plan, error) { return r.planRollbackTo(ctx, j, number) })
}

// DiffRollback says what Rollback would do, and writes nothing. Beside what would stop it, it returns what it could compare.
func (r Release) DiffRollback(ctx context.Context, number int) (*Diff, error) {
	j := &journal{}
	p, err := r.planRollbackTo(ctx, j, number)
	if err != nil {
		return nil, j.failure(err)
	}
	p.findings.Add(p.checkRights(ctx))
	return p.diff()
}

func (r Release) planRollbackTo(ctx context.Context, j *journal, number int) (*plan, error) {
	op, err := r.start(ctx, j)
	if err != nil {
		return nil, err
	}
	state, err := r.existingState(ctx)
	if err != nil {
		return nil, err
	}
	target, err := state.RollbackTarget(number)
	if err != nil {
		return nil, err
	}
	p, err := op.planRollback(ctx, state, target)
	if err != nil {
		return nil, fmt.Errorf("cannot roll back to revision %d, and nothing was changed:\n%w", target.Number, err)
	}
	return p, nil
}

func (op operation) planRollback(ctx context.Context, state *history.State, target history.Record) (*plan, error) {
	const remedy = "apply the Installation that you want instead"
	in, err := op.records().RollbackInput(ctx, state, target)
	if errors.Is(err, history.ErrLost) {
		return nil, fmt.Errorf("%w\n  %s", err, remedy)
	}
	if err != nil {
		return nil, err
	}
	p, err := op.plan(ctx, request{input: in, rollbackTo: target.Number}, state)
	if err == nil && p.record.lacksLatestConfig() {
		// The revisions that the record lacks may have given a credential another source.
		return nil, problem.New(problem.Position{}, "", p.record.describeBehind(), remedy)
	}
	return p, err
}
