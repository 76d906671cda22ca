package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// deleteHooks are the pre-delete and post-delete hooks of the latest revision.
type deleteHooks struct {
	rendered   *desired.State
	components []render.Component
	hooks      apply.ChangeSet
}

func (h deleteHooks) has(on helmrelease.HookEvent) bool {
	return h.hooks.Any(func(c apply.Change) bool { return slices.Contains(c.HookEvents, on) })
}

const noHooksRemedy = "to uninstall without hooks, use --no-hooks"

// planDeleteHooks renders the latest revision again, and checks that none of its hooks would replace someone else's object.
func (u *uninstallation) planDeleteHooks(ctx context.Context) (deleteHooks, error) {
	if u.options.NoHooks {
		return deleteHooks{}, nil
	}
	state := u.record.state
	if u.record.isBehind() {
		u.journal.warn(problem.Problem{Message: u.record.describeBehind(), Remedy: "any delete hooks are those of the recorded revision"})
	}
	want, err := u.renderRevision(ctx, *state.Latest())
	hasHooks := slices.ContainsFunc(state.Inventory, func(e apply.Entry) bool { return e.Hook && !e.Test })
	if errors.Is(err, history.ErrLost) && !hasHooks {
		u.journal.warn(problem.Problem{Message: err.Error(), Remedy: "no hook is on record, so none is run"})
		return deleteHooks{}, nil
	}
	if err != nil {
		return deleteHooks{}, fmt.Errorf("cannot render the delete hooks: %w\n  %s", err, noHooksRemedy)
	}
	objects := slices.DeleteFunc(want.Objects, func(o apply.Object) bool {
		return !slices.Contains(o.HookEvents, helmrelease.HookPreDelete) && !slices.Contains(o.HookEvents, helmrelease.HookPostDelete)
	})
	hooks, refused, err := u.engine.Diff(ctx, objects, apply.DiffOptions{Inventory: u.record.inventory})
	if err := cmp.Or(err, refused.Err()); err != nil {
		return deleteHooks{}, fmt.Errorf("%w\n  %s", err, noHooksRemedy)
	}
	return deleteHooks{rendered: want, components: want.Result.Components, hooks: hooks}, nil
}

func (u *uninstallation) runDeleteHooks(ctx context.Context, h deleteHooks, on helmrelease.HookEvent) error {
	state := u.record.state
	for _, c := range slices.Backward(h.components) {
		if on == helmrelease.HookPreDelete && state.Components[c.Name] == "" {
			continue // It was never installed in full, or an earlier uninstall has run these hooks.
		}
		options := apply.Options{Revision: state.LatestNumber(), Timeout: u.options.timeoutOf(c)}
		options.HookEnded = u.keepLogsOfFailures(ctx, secretsInLogs{installed: h.rendered, referenced: state.References})
		written, err := u.engine.RunHooks(ctx, h.hooks.Hooks(c.Name, on), on, options)
		u.record.inventory.Confirm(written)
		if err != nil {
			return fmt.Errorf("component %s: %w\n  %s", c.Name, err, noHooksRemedy)
		}
	}
	return nil
}
