package release

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lanyard-dev/lanyard/render"
)

// Apply makes the cluster hold what the input renders.
func (r Release) Apply(ctx context.Context, in render.Input, options Options) (*Outcome, error) {
	return r.deploy(ctx, "apply", options, func(ctx context.Context, j *journal) (*plan, error) { return r.planApply(ctx, j, in) })
}

func (r Release) planApply(ctx context.Context, j *journal, in render.Input) (*plan, error) {
	op, err := r.start(ctx, j)
	if err != nil {
		return nil, err
	}
	state, err := r.records().Load(ctx)
	if err != nil {
		return nil, err
	}
	return op.plan(ctx, request{input: in}, state)
}

// A planner makes a plan from the cluster as it is when the planner is called.
type planner func(context.Context, *journal) (*plan, error)

// deploy makes a plan, and carries it out under the lock.
func (r Release) deploy(ctx context.Context, verb string, options Options, makePlan planner) (*Outcome, error) {
	if options.Atomic && options.NoWait {
		return nil, errAtomicWithoutWait
	}
	j := &journal{progress: options.Progress}
	p, err := makePlan(ctx, j)
	if err != nil {
		return nil, j.failure(err)
	}
	d := &deployment{plan: p, options: options}
	if p.writes() {
		p.findings.Add(p.checkRights(ctx))
	}
	switch {
	case len(p.findings.Problems) > 0:
		err = p.findings.Problems.Err()
	case p.writes():
		err = r.deployLocked(ctx, verb, d, makePlan)
	default:
		// Not even the lock is taken.
		j.notePass("", p.sync)
		err = d.awaitUnchanged(ctx)
		if err != nil && options.Atomic {
			err = fmt.Errorf("%w\nthis apply changed nothing, so nothing was undone\n  mend the cause and apply again, or run `lanyard rollback`", err)
		}
	}
	j.warn(d.findings.Warnings...)
	err = j.failure(err)
	outcome := j.outcome(d.record.state.LatestNumber(), d.hasBegun)
	outcome.Undone = d.isUndone
	if err == nil {
		outcome.Notes = notesOf(d.record.state)
	}
	return outcome, err
}

func (r Release) deployLocked(ctx context.Context, verb string, d *deployment, makePlan planner) error {
	if err := d.createNamespace(ctx); err != nil {
		return err
	}
	if err := d.passCheckJobs(ctx); err != nil {
		return err
	}
	if d.options.Atomic {
		return r.deployAtomically(ctx, verb, d, makePlan)
	}
	return r.locked(ctx, verb, d.journal, func(ctx context.Context, waited bool) error {
		if err := d.renewPlan(ctx, waited, makePlan); err != nil {
			return err
		}
		return d.run(ctx)
	})
}

// passCheckJobs comes before the lock, so that a check which fails leaves not even that. An apply that makes no revision runs none.
func (d *deployment) passCheckJobs(ctx context.Context) error {
	if !d.makesRevision() {
		return nil
	}
	found, err := d.runCheckJobs(ctx)
	d.journal.warn(found.Warnings...)
	return cmp.Or(err, found.Problems.Err())
}

// renewPlan gives the deployment a new plan if another operation has run since its plan was made.
func (d *deployment) renewPlan(ctx context.Context, waited bool, makePlan planner) error {
	state, err := d.records().Load(ctx)
	if err != nil {
		return err
	}
	if !waited && state.Version == d.record.state.Version {
		return nil
	}
	fresh, err := makePlan(ctx, d.journal)
	if err != nil {
		return err
	}
	d.plan = fresh
	fresh.findings.Add(fresh.checkRights(ctx))
	return fresh.findings.Problems.Err()
}
