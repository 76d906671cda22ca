package release

import (
	"context"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// A testPlan is all that a run of the tests will create. Making one writes nothing.
type testPlan struct {
	operation
	state *history.State
	// revision is the latest revision as an apply renders it, and installed has the objects of that render.
	revision  *desired.State
	installed map[apply.ID]bool
	// tested is the same revision with its test hooks.
	tested *desired.State
	hooks  apply.ChangeSet
	// supplies are what the hooks read and the installation lacks. They exist only while the tests run.
	supplies apply.ChangeSet
	warnings problem.List
}

// planTest renders the latest revision without its test hooks and with them. The difference is what the tests need.
func (r Release) planTest(ctx context.Context, j *journal) (*testPlan, error) {
	op, err := r.start(ctx, j)
	if err != nil {
		return nil, err
	}
	state, err := r.existingState(ctx)
	if err != nil {
		return nil, err
	}
	latest := *state.Latest()
	if latest.Operation == history.Uninstall {
		return nil, problem.New(problem.Position{}, "", r.Name+" has been uninstalled, so there is nothing to test", "apply the Installation first")
	}
	p := &testPlan{operation: op, state: state}
	if latest.Outcome != history.Succeeded {
		p.warnings.Add(problem.Position{}, "",
			fmt.Sprintf("revision %d has not succeeded, so its tests may meet objects of an earlier one", latest.Number), "")
	}
	if p.revision, err = op.renderRevision(ctx, latest); err != nil {
		return nil, err
	}
	p.installed = p.revision.Wanted()
	op.keepHiding(ctx, p.revision.Result.Credentials, state.References)
	if err := op.checkIsLatest(ctx, state, p.revision); err != nil {
		return nil, err
	}

	tester := op
	tester.rendersTests = true
	tested, err := tester.renderRevision(ctx, latest)
	if err == nil {
		err = tested.Problems.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot render the test hooks, and nothing was changed:\n%w", err)
	}
	p.tested = tested
	hooks := slices.DeleteFunc(slices.Clone(tested.Objects), func(o apply.Object) bool { return !slices.Contains(o.HookEvents, helmrelease.HookTest) })
	if len(hooks) == 0 {
		return p, nil
	}
	supplies, err := op.suppliesFor(ctx, hooks, p.revision, tested)
	if err != nil {
		return nil, err
	}
	if p.hooks, err = p.compareTests(ctx, hooks); err != nil {
		return nil, err
	}
	if p.supplies, err = p.compareTests(ctx, supplies); err != nil {
		return nil, err
	}
	for i, supply := range p.supplies {
		p.supplies[i].Action = event.Created
		if supply.Live != nil {
			p.supplies[i].Action = event.Updated
		}
	}
	return p, nil
}

// checkIsLatest fails where the live objects are of a later revision than the state knows, whose tests may be others.
func (op operation) checkIsLatest(ctx context.Context, state *history.State, revision *desired.State) error {
	live, err := op.engine.Read(ctx, revision.Objects)
	if err != nil {
		return err
	}
	found := record{state: state, newestRevision: op.engine.Marked(live).NewestRevision()}
	if found.isBehind() {
		return problem.New(problem.Position{}, "", found.describeBehind(), "apply the Installation again, and then run its tests")
	}
	return nil
}

// compareTests fails if a test's object would replace someone else's, or one of the installation's that is no hook.
func (p *testPlan) compareTests(ctx context.Context, objects []apply.Object) (apply.ChangeSet, error) {
	changes, refused, err := p.engine.Diff(ctx, objects, apply.DiffOptions{Inventory: apply.NewInventory(p.state.Inventory)})
	if err != nil {
		return nil, err
	}
	for i := range refused {
		// The usual remedy is --adopt, which a test does not have.
		refused[i].Remedy = "nothing was changed; if it is left from `helm test`, delete it, and run the tests again"
	}
	if len(refused) > 0 {
		return nil, refused.Err()
	}
	for _, c := range changes {
		isRendered := slices.ContainsFunc(p.revision.Objects, func(o apply.Object) bool { return o.ID == c.ID && !o.IsHook() })
		isLive := c.Live != nil && c.Live.GetAnnotations()[helmrelease.HookAnnotation] == ""
		if isRendered || isLive {
			refused.Add(problem.Position{}, "", fmt.Sprintf("a test would replace %s, which is no hook", c.ID),
				"nothing was changed; have the chart give the test's object another name")
		}
	}
	return changes, refused.Err()
}
