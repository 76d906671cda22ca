package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/render"
)

// hooksFor returns a component's hooks for one event, in Helm's order: by weight, then by name.
func (p *plan) hooksFor(component string, event helmrelease.HookEvent) []*object {
	hooks := slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return o.component != component || !slices.Contains(o.events, event) })
	weight := func(o *object) int {
		// As in Helm, a weight that is no number is 0.
		n, _ := strconv.Atoi(o.desired.GetAnnotations()[helmrelease.HookWeightAnnotation])
		return n
	}
	slices.SortStableFunc(hooks, func(a, b *object) int { return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.Name, b.Name)) })
	return hooks
}

func (o *object) hasPolicy(policy helmrelease.HookDeletePolicy) bool {
	policies := cmp.Or(o.desired.GetAnnotations()[helmrelease.HookDeleteAnnotation], helmrelease.HookBeforeHookCreation.String())
	return !o.holdsData() && strings.Contains(strings.ToLower(policies), policy.String())
}

func (o *object) runsToCompletion() bool { return o.isJob() || o.is("", "Pod") }

// runHooks runs those of one event. Hooks that succeeded are deleted only after all have run, as later ones may need them.
func (d *deployment) runHooks(ctx context.Context, c render.Component, phase, operation string) (err error) {
	if operation == "" || d.options.NoHooks {
		return nil
	}
	event := helmrelease.HookEvent(phase + operation)
	var spent []*object
	for _, hook := range d.hooksFor(c.Name, event) {
		policy := helmrelease.HookSucceeded
		if err = d.runHook(ctx, c, hook, event); err != nil {
			policy, err = helmrelease.HookFailed, fmt.Errorf("the %s hook failed: %w", event, err)
		}
		if hook.hasPolicy(policy) {
			spent = append(spent, hook)
		}
		if err != nil {
			break
		}
	}
	for _, hook := range slices.Backward(spent) {
		if ctx.Err() == nil {
			err = errors.Join(err, d.deleteHook(ctx, hook))
		}
	}
	return err
}

func (d *deployment) runHook(ctx context.Context, c render.Component, hook *object, event helmrelease.HookEvent) error {
	// A Job that a killed apply left behind would not run again.
	if hook.desired.GetName() != "" && (hook.hasPolicy(helmrelease.HookBeforeHookCreation) || hook.runsToCompletion()) {
		if err := d.deleteHook(ctx, hook); err != nil {
			return err
		}
	}
	if err := d.write(ctx, hook); err != nil {
		return err
	}
	d.reapplyNamesake(hook)
	if hook.runsToCompletion() || hook.isCRD() {
		if err := d.await(ctx, []*object{hook}, d.timeout(c), hasCompleted); err != nil {
			return err
		}
	}
	d.journal.note(Event{Component: c.Name, Object: hook.String(), Action: Ran, Detail: event.String() + " hook"})
	return nil
}

func (d *deployment) deleteHook(ctx context.Context, hook *object) error {
	if hook.isSecret() {
		// As with pruning: a Secret into which a Job or the application has written is not Lanyard's to delete.
		if live, err := hook.get(ctx); err != nil || live != nil && otherWriter(live) != "" {
			return err
		}
	}
	d.reapplyNamesake(hook)
	return d.deleteAndWait(ctx, hook)
}

// reapplyNamesake sees to an ordinary object that a hook of the same name has replaced.
func (d *deployment) reapplyNamesake(hook *object) {
	for _, o := range d.objects {
		if o.component == hook.component && !o.isHook() && o.id == hook.id && o.action == unchanged {
			o.action = Updated
		}
	}
}
