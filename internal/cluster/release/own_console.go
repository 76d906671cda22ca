package release

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
	"github.com/lanyard-dev/lanyard/render"
)

// A deploy that the console in the cluster runs may replace that console's own pod, and so end itself.
// It writes that Deployment last, and does not wait for it: the new pod starts only once the old one has gone.

func (r Release) consoleID() apply.ID {
	return apply.ID{Group: "apps", Kind: "Deployment", Namespace: r.Namespace, Name: own.ConsoleName(r.Name)}
}

func (r Release) isRunByConsole(ctx context.Context) bool {
	return r.Clients.WhoAmI(ctx) == "system:serviceaccount:"+r.Namespace+":"+own.ConsoleName(r.Name)
}

// setOwnConsoleAside takes the change that would end this process out of the plan, and returns a step that makes it.
func (d *deployment) setOwnConsoleAside(ctx context.Context) (replace func(context.Context) error) {
	isReplacement := func(c apply.Change) bool { return c.ID == d.consoleID() && c.Action != event.Unchanged }
	if !d.changes.Any(isReplacement) || !d.isRunByConsole(ctx) {
		return func(context.Context) error { return nil }
	}
	replacement := d.changes.Where(isReplacement)
	d.changes = slices.DeleteFunc(slices.Clone(d.changes), isReplacement)
	return func(ctx context.Context) error {
		_, err := d.write(ctx, render.Component{}, replacement)
		return err
	}
}

// checkOwnConsoleStays refuses to have the console remove itself, as it would lose its rights before it could record the end.
func (p *plan) checkOwnConsoleStays(ctx context.Context) (found problem.Findings) {
	removesConsole := func(r apply.Removal) bool { return r.ID == p.consoleID() && r.Action == event.Deleted }
	if slices.ContainsFunc(p.removals, removesConsole) && p.isRunByConsole(ctx) {
		found.Problems.Add(problem.Position{}, "console", "would be removed by this, and it cannot remove itself", "do this from the command line")
	}
	return found
}
