package release

import (
	"context"
	"errors"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// longestHeadStart is how long a component's pods have to become ready before its post hooks start all the same.
const longestHeadStart = 30 * time.Second

// finishComponent waits for a component's objects, and runs its post hooks.
//
// Some hooks need ready pods, and were written for `helm --wait`. Some pods need a hook, and were written for plain Helm.
// So the hooks wait for the pods for a while only. If they then fail, they run once more when the pods are ready.
func (d *deployment) finishComponent(ctx context.Context, c render.Component, changes, applied apply.ChangeSet) error {
	runHooks := func() error {
		_, err := d.runHooks(ctx, c, changes, "post-")
		return err
	}
	if d.options.NoWait {
		return runHooks()
	}
	await := func(timeout time.Duration) error {
		now, err := d.engine.Refresh(ctx, applied)
		if err != nil {
			return err
		}
		return d.engine.Wait(ctx, now, timeout, d.engine.Ready(ctx))
	}
	timeout := d.options.timeoutOf(c)
	hooks, on := d.hooksOf(c.Name, changes, "post-")
	if len(hooks) == 0 || d.options.NoHooks {
		return d.engine.Wait(ctx, applied, timeout, d.engine.Ready(ctx))
	}

	err := d.engine.Wait(ctx, applied, min(timeout/4, longestHeadStart), d.engine.Ready(ctx))
	if _, isSlow := errors.AsType[*apply.TimeoutError](err); !isSlow {
		if err != nil {
			return err
		}
		return runHooks()
	}
	d.journal.note(event.Event{
		Component: c.Name,
		Object:    hooks[0].String(),
		Action:    event.Waiting,
		Detail:    "this " + on.String() + " hook starts before the pods are ready, in case they wait for it",
	})
	early := runHooks()
	if err := await(timeout); err != nil || early == nil {
		return errors.Join(early, err)
	}
	return runHooks()
}
