package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/event"
)

// Hooks returns a component's hooks for one event, in Helm's order: by weight, then by name.
func (s ChangeSet) Hooks(component string, on helmrelease.HookEvent) ChangeSet {
	hooks := s.Where(func(c Change) bool { return c.Component == component && slices.Contains(c.HookEvents, on) })
	weight := func(c Change) int {
		// As in Helm, a weight that is no number is 0.
		number, _ := strconv.Atoi(annotationOf(c.Desired, helmrelease.HookWeightAnnotation))
		return number
	}
	slices.SortStableFunc(hooks, func(a, b Change) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.Name, b.Name))
	})
	return hooks
}

func (o Object) hasDeletePolicy(policy helmrelease.HookDeletePolicy) bool {
	policies := cmp.Or(annotationOf(o.Desired, helmrelease.HookDeleteAnnotation), helmrelease.HookBeforeHookCreation.String())
	return !o.HoldsData() && strings.Contains(strings.ToLower(policies), policy.String())
}

func (id ID) runsToCompletion() bool { return id.isJob() || id.Is("", "Pod") }

// RunHooks runs hooks one after another, and returns those that it wrote.
// Hooks that succeeded are deleted only after all have run, as later ones may need them.
func (e *Engine) RunHooks(ctx context.Context, hooks ChangeSet, on helmrelease.HookEvent, options Options) (ChangeSet, error) {
	var (
		written, toDelete ChangeSet
		failure           error
	)
	for _, hook := range hooks {
		hook, err := e.startHook(ctx, hook, options)
		if err == nil {
			written = append(written, hook)
			err = e.awaitHook(ctx, hook, on, options)
			if options.HookEnded != nil {
				options.HookEnded(hook, err)
			}
		}
		policy := helmrelease.HookSucceeded
		if err != nil {
			policy = helmrelease.HookFailed
			failure = fmt.Errorf("the %s hook failed: %w", on, err)
		}
		if hook.hasDeletePolicy(policy) {
			toDelete = append(toDelete, hook)
		}
		if failure != nil {
			break
		}
	}
	for _, hook := range slices.Backward(toDelete) {
		if ctx.Err() == nil {
			failure = errors.Join(failure, e.deleteHook(ctx, hook, options))
		}
	}
	return written, failure
}

func (e *Engine) startHook(ctx context.Context, hook Change, options Options) (Change, error) {
	if hook.LeftAlone != "" {
		return hook, nil
	}
	// A Job that a killed apply left behind would not run again.
	isReplaced := hook.hasDeletePolicy(helmrelease.HookBeforeHookCreation) || hook.runsToCompletion()
	if isReplaced && hook.Desired.GetName() != "" {
		if err := e.deleteHook(ctx, hook, options); err != nil {
			return hook, err
		}
		hook.Live = nil
	}
	hook, err := e.write(ctx, hook, options.Revision)
	if err != nil {
		return hook, err
	}
	hook.Name = hook.Live.GetName()
	return hook, nil
}

func (e *Engine) awaitHook(ctx context.Context, hook Change, on helmrelease.HookEvent, options Options) error {
	if hook.runsToCompletion() || hook.isCRD() {
		if err := e.Wait(ctx, ChangeSet{hook}, options.Timeout, completed); err != nil {
			return err
		}
	}
	e.notify(HookEvent(hook, on))
	return nil
}

// HookEvent says that a hook has run.
func HookEvent(hook Change, on helmrelease.HookEvent) event.Event {
	return event.Event{Component: hook.Component, Object: hook.String(), Action: event.Ran, Detail: on.String() + " hook"}
}

func (e *Engine) deleteHook(ctx context.Context, hook Change, options Options) error {
	if hook.IsSecret() {
		// As with pruning: a Secret into which a Job or the application has written is not Lanyard's to delete.
		live, err := e.get(ctx, hook.Resource, hook.ID)
		if err != nil || live != nil && OtherWriter(live) != "" {
			return err
		}
	}
	return e.deleteAndWait(ctx, hook, options.Timeout)
}

// AfterHooks marks for writing the ordinary objects that a hook of the same name has replaced.
func (s ChangeSet) AfterHooks(hooks ChangeSet) ChangeSet {
	changes := slices.Clone(s)
	for i, change := range changes {
		if !hooks.Any(func(hook Change) bool { return hook.ID == change.ID }) {
			continue
		}
		changes[i].Live = nil
		if change.Action == event.Unchanged {
			changes[i].Action = event.Updated
		}
	}
	return changes
}
