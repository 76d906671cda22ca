package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/parallel"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// applyComponents starts each component when those that it depends on are done. A failure stops only its dependants.
func (d *deployment) applyComponents(ctx context.Context, changes apply.ChangeSet, restart rotation.Restart) error {
	components := d.desired.Result.Components
	arrivals := d.arrivals(ctx, restart)
	after := orderOfSteps(components, arrivals)
	errs := parallel.InOrder(after, len(after), func(step int) error {
		if step >= len(components) {
			return arrivals[step-len(components)].await()
		}
		if err := d.applyComponent(ctx, components[step], changes, restart, arrivals); err != nil {
			return fmt.Errorf("component %s: %w", components[step].Name, err)
		}
		return nil
	})
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, parallel.ErrSkipped) })...)
}

// ordinaryObjects returns a component's objects but for its hooks, CRDs and Namespaces.
func ordinaryObjects(changes apply.ChangeSet, c render.Component) apply.ChangeSet {
	return changes.Where(func(change apply.Change) bool {
		return change.Component == c.Name && !change.IsHook() && !change.IsShared()
	})
}

func (d *deployment) applyComponent(ctx context.Context, c render.Component, changes apply.ChangeSet, restart rotation.Restart, arrivals []arrival) error {
	readHookValues := func() string {
		return d.desired.HookValues(ctx, c.Name, desired.NewSecrets(d.Clients, d.Namespace), d.record.state.Salt)
	}
	// The values are read before the hooks run, so that one which is rotated meanwhile has them run again.
	hookValues := readHookValues()
	changes, err := d.withValuesToWrite(ctx, c.Name, changes)
	if err != nil {
		return err
	}
	hooks, err := d.runHooks(ctx, c, changes, "pre-")
	if err != nil {
		return err
	}
	applied, err := d.write(ctx, c, ordinaryObjects(changes, c).AfterHooks(hooks))
	if own := ownArrivals(c, arrivals); err == nil && len(own) > 0 {
		err = awaitAll(own)
		hookValues = readHookValues()
	}
	// Workloads that were written before a failure are stamped all the same, or the next apply would restart them again.
	applied, restartErr := d.restartOutdated(ctx, c, applied, restart)
	if err := errors.Join(err, restartErr); err != nil {
		return err
	}
	if err := d.finishComponent(ctx, c, changes, applied); err != nil {
		return err
	}
	d.recordComponent(c, hookValues)
	return nil
}

func (d *deployment) recordComponent(c render.Component, hookValues string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	state := d.record.state
	// An upgrade hook that has not run has not seen a new value.
	operation := d.hookOperation(c.Name)
	if last := state.Releases[c.Name].HookValues; last != "" && operation != history.Install && operation != history.Upgrade {
		hookValues = last
	}
	state.Components[c.Name] = d.desired.ComponentDigest(c.Name)
	state.Releases[c.Name] = history.Release{
		Release:    c.Release,
		HookValues: hookValues,
		Proved:     d.proved[c.Name],
		Notes:      d.journal.redactor.Text(c.Notes),
	}
}

// hooksOf returns the hooks that a component runs in a phase, which is "pre-" or "post-", and their event.
func (p *plan) hooksOf(component string, changes apply.ChangeSet, phase string) (apply.ChangeSet, helmrelease.HookEvent) {
	operation := p.hookOperation(component)
	if operation == "" {
		return nil, ""
	}
	on := helmrelease.HookEvent(phase + operation)
	return changes.Hooks(component, on), on
}

func (d *deployment) runHooks(ctx context.Context, c render.Component, changes apply.ChangeSet, phase string) (apply.ChangeSet, error) {
	if d.options.NoHooks {
		return nil, nil
	}
	hooks, on := d.hooksOf(c.Name, changes, phase)
	options := d.applyOptions(c)
	options.HookEnded = d.keepLogsOfFailures(ctx, secretsInLogs{installed: d.desired, referenced: d.record.state.References})
	written, err := d.engine.RunHooks(ctx, hooks, on, options)
	d.confirm(written)
	return written, err
}

// restartOutdated restarts the workloads whose values have changed, and returns the objects as they then are.
func (d *deployment) restartOutdated(ctx context.Context, c render.Component, applied apply.ChangeSet, restart rotation.Restart) (apply.ChangeSet, error) {
	var workloads []rotation.Workload
	for _, change := range applied {
		if change.Live != nil {
			workloads = append(workloads, workloadOf(change.Live, change.Before)...)
		}
	}
	report := restart(ctx, workloads)
	d.journal.notePass(c.Name, report)
	if err := report.Problems.Err(); err != nil {
		return applied, err
	}
	wasRestarted := func(change apply.Change) bool {
		return slices.ContainsFunc(report.Changes, func(written rotation.Change) bool { return written.Object == change.String() })
	}
	// A workload's readiness from before its restart no longer counts.
	restarted, err := d.engine.Refresh(ctx, applied.Where(wasRestarted))
	return append(slices.DeleteFunc(applied, wasRestarted), restarted...), err
}
