package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// applyComponents starts each component when those that it depends on are done. A failure stops only its dependants.
func (d *deployment) applyComponents(ctx context.Context) error {
	type turn struct {
		done chan struct{}
		ok   bool
	}
	turns := map[string]*turn{}
	for _, c := range d.result.Components {
		turns[c.Name] = &turn{done: make(chan struct{})}
	}
	errs := make([]error, len(d.result.Components))
	var all sync.WaitGroup
	for i, c := range d.result.Components {
		all.Go(func() {
			defer close(turns[c.Name].done)
			for _, name := range c.DependsOn {
				if <-turns[name].done; !turns[name].ok {
					return
				}
			}
			if err := d.applyComponent(ctx, c); err != nil {
				errs[i] = fmt.Errorf("component %s: %w", c.Name, err)
			}
			turns[c.Name].ok = errs[i] == nil
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

func (d *deployment) ordinary(c render.Component) []*object {
	return d.selected(func(o *object) bool { return o.component == c.Name && !o.isHook() && !o.isShared() })
}

func (d *deployment) applyComponent(ctx context.Context, c render.Component) error {
	d.mutex.Lock()
	operation := d.operationFor(c)
	d.mutex.Unlock()
	if err := d.runHooks(ctx, c, "pre-", operation); err != nil {
		return err
	}
	objects := d.ordinary(c)
	before := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		before[i] = o.live
	}
	// Workloads that were applied before a failure are stamped all the same, or the next apply would restart them again.
	err := d.applyInOrder(ctx, objects)
	if err = errors.Join(err, d.restart(ctx, c, objects, before)); err != nil {
		return err
	}
	if !d.options.NoWait {
		if err := d.await(ctx, objects, d.timeout(c), isReady); err != nil {
			return err
		}
	}
	if err := d.runHooks(ctx, c, "post-", operation); err != nil {
		return err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.state.Components[c.Name] = d.componentDigest(c.Name)
	return nil
}

// operationFor names the hooks that a component runs. It is empty for one that has not changed.
func (p *plan) operationFor(c render.Component) string {
	switch {
	case !p.isUnfinished(c):
		return ""
	case p.state.Components[c.Name] == "":
		return opInstall
	case p.rollbackTo != 0:
		return opRollback
	}
	return opUpgrade
}

func (d *deployment) restart(ctx context.Context, c render.Component, objects []*object, before []*unstructured.Unstructured) error {
	var workloads []rotation.Workload
	for i, o := range objects {
		// One that a failure kept from being applied will be changed, and so restarted, by the next apply.
		if o.live != nil && (o.action == unchanged || o.live != before[i]) {
			workloads = append(workloads, workloadOf(o, o.live, before[i])...)
		}
	}
	report := d.restartWorkloads(ctx, workloads)
	d.noteSync(c.Name, report)
	err := report.Problems.Err()
	for _, o := range objects {
		// Its readiness from before the restart no longer counts.
		if err == nil && slices.ContainsFunc(report.Changes, func(change rotation.Change) bool { return change.Object == o.String() }) {
			o.live, err = o.get(ctx)
		}
	}
	return err
}

// applyInOrder applies one kind after another, and the objects of a kind side by side.
func (d *deployment) applyInOrder(ctx context.Context, objects []*object) error {
	for len(objects) > 0 {
		end := slices.IndexFunc(objects, func(o *object) bool { return o.Kind != objects[0].Kind })
		if end < 0 {
			end = len(objects)
		}
		if err := each(ctx, objects[:end], d.applyObject); err != nil {
			return err
		}
		objects = objects[end:]
	}
	return nil
}

func (d *deployment) applyObject(ctx context.Context, o *object) error {
	if o.action == unchanged {
		return nil
	}
	if o.action == Recreated {
		if err := d.deleteAndWait(ctx, o); err != nil {
			return err
		}
	}
	if err := d.write(ctx, o); err != nil {
		return err
	}
	d.journal.note(Event{Component: o.component, Object: o.String(), Action: o.action})
	return nil
}

// write applies an object and records it.
func (d *deployment) write(ctx context.Context, o *object) error {
	if err := d.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.writing.Release(1)
	applied, err := o.apply(ctx)
	if err != nil {
		return err
	}
	o.live, o.Name = applied, applied.GetName()
	d.recordAsApplied(o)
	return nil
}

func (d *deployment) recordAsApplied(o *object) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	e, recorded := d.inventory[o.id]
	if !recorded {
		e = o.entry(entry{})
	}
	if e.UID = o.live.GetUID(); e.Hook == o.isHook() {
		e.Digest, e.Fields = o.digest, ownedFields(o.live)
	}
	d.inventory[o.id] = e
}

func (d *deployment) deleteAndWait(ctx context.Context, o *object) error {
	live, err := o.get(ctx)
	if live == nil {
		return err
	}
	if err := remove(ctx, o.client, o.Name, live.GetUID()); err != nil {
		return fmt.Errorf("cannot delete %s: %w", o.id, err)
	}
	gone := &object{id: o.id, component: o.component, client: o.client}
	if gone.live, err = o.get(ctx); err != nil {
		return err
	}
	return d.await(ctx, []*object{gone}, d.timeout(render.Component{}), func(o *object) verdict {
		return verdict{done: o.live == nil || o.live.GetUID() != live.GetUID(), detail: "it is being deleted"}
	})
}
