package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A deployment carries out a plan. As it goes, it keeps the plan's record up to date.
type deployment struct {
	*plan
	options Options
	// hasBegun says that a new revision is on record.
	hasBegun bool
	// isUndone says that the revision has failed, and that a later one has undone it.
	isUndone bool
	// mutex guards the record, since components are applied side by side.
	mutex sync.Mutex
}

// createNamespace comes before the lock, which is in the namespace.
func (d *deployment) createNamespace(ctx context.Context) error {
	if !d.createsNamespace {
		return nil
	}
	namespace := applycorev1.Namespace(d.Namespace)
	if id := (apply.ID{Kind: "Namespace", Name: d.Namespace}); d.desired.Renders(id) {
		namespace.WithAnnotations(map[string]string{names.OwnerAnnotation: d.Mark(id)})
	}
	_, err := kube.Fetch(ctx, func() (*corev1.Namespace, error) {
		return d.Clients.Typed.CoreV1().Namespaces().Apply(ctx, namespace, metav1.ApplyOptions{FieldManager: names.FieldManager})
	})
	if err != nil {
		return fmt.Errorf("cannot create namespace %s: %w", d.Namespace, err)
	}
	d.createsNamespace = false
	d.journal.note(event.Event{Object: "Namespace/" + d.Namespace, Action: event.Created})
	return nil
}

// run is the order of an apply's writes.
func (d *deployment) run(ctx context.Context) error {
	if err := d.storeCarriedValues(ctx); err != nil {
		return err
	}
	if !d.makesRevision() {
		return d.repair(ctx)
	}
	// Hooks with generated names join the inventory as they run, and are pruned by a later revision.
	unwanted := unwantedEntries(d.record.inventory, d.desired)
	if err := d.begin(ctx); err != nil {
		return err
	}
	replaceOwnConsole := d.setOwnConsoleAside(ctx)
	err := d.install(ctx)
	if err == nil {
		err = d.prune(ctx, unwanted)
	}
	if err == nil {
		err = replaceOwnConsole(ctx)
	}
	return d.conclude(ctx, d.record, d.desired.Result.Credentials, err)
}

// storeCarriedValues comes before the revision is recorded. From then on, whatever the Secrets hold counts as in use.
func (d *deployment) storeCarriedValues(ctx context.Context) error {
	if len(d.carried) == 0 {
		return nil
	}
	report, err := d.rotationPass(ctx).StoreValuesInUse(ctx)
	d.journal.notePass("", report)
	return err
}

// repair serves an apply that makes no revision. It passes on rotations, and puts back lost history and owner marks.
func (d *deployment) repair(ctx context.Context) error {
	if d.record.condition.LatestIsLost {
		if err := d.records().SaveContent(ctx, d.content); err != nil {
			return err
		}
	}
	if err := d.install(ctx); err != nil || !d.changes.Any(apply.Change.Writes) {
		return err
	}
	d.record.state.Inventory = d.record.inventory.Entries()
	return d.records().Save(ctx, d.record.state)
}

// begin records the revision and all that it may create, so that a kill leaves enough to go on.
func (d *deployment) begin(ctx context.Context) error {
	if err := d.records().SaveContent(ctx, d.content); err != nil {
		return err
	}
	state, inventory := d.record.state, d.record.inventory
	next := d.content.Record(d.describeRevision(ctx))
	next.Floor = state.FloorAfter(d.input.Application)
	state.Begin(next, d.record.newestRevision)

	inventory.Intend(d.changes)
	for _, id := range d.desired.SyncedSecrets() {
		inventory.IntendSynced(id, d.live[id])
	}
	state.Inventory = inventory.Entries()
	state.Informers = d.informers

	// Until the revision has succeeded, pods may use the references of either.
	state.References = union(state.References, d.content.Config.References(d.Namespace))
	wanted := d.desired.Wanted()
	state.HandedOver = slices.DeleteFunc(state.HandedOver, func(id apply.ID) bool { return wanted[id] })

	for component := range d.installed {
		isRendered := slices.ContainsFunc(d.desired.Result.Components, func(c render.Component) bool { return c.Name == component })
		if !isRendered || d.upgrades[component] != 0 {
			state.Components[component] = history.Unfinished
		}
	}
	for _, c := range d.desired.Result.Components {
		recorded := state.Releases[c.Name]
		recorded.Release = c.Release
		state.Releases[c.Name] = recorded
	}
	if err := d.records().Save(ctx, state); err != nil {
		return err
	}
	d.hasBegun = true
	return nil
}

func (d *deployment) describeRevision(ctx context.Context) history.Revision {
	state, app := d.record.state, d.input.Application
	revision := history.Revision{
		By:          d.author(ctx, d.options),
		Operation:   history.Upgrade,
		Restores:    d.rollbackTo,
		Application: app.Name,
		Version:     app.Version,
	}
	switch {
	case d.rollbackTo != 0:
		revision.Operation = history.Rollback
	case len(d.installed) == 0 || !state.IsInstalled() && !d.record.isBehind():
		revision.Operation = history.Install
	}
	if d.record.previous != nil {
		var newValues []string
		for _, c := range d.desired.Result.Credentials {
			if !maps.Equal(state.Fingerprints[c.Secret], d.fingerprints[c.Secret]) {
				newValues = append(newValues, c.Field)
			}
		}
		revision.Changed = d.content.ChangesSince(*state.Latest(), d.record.previous, newValues)
	}
	return revision
}

// install writes CRDs and Namespaces, then Lanyard's own objects, then the Secrets that recipes make, and then the components.
func (d *deployment) install(ctx context.Context) error {
	var own render.Component
	shared, err := d.write(ctx, own, d.changes.Where(func(c apply.Change) bool { return c.IsShared() && !c.IsHook() }))
	if err != nil {
		return err
	}
	if err := d.engine.Wait(ctx, shared, d.options.timeoutOf(own), d.engine.Ready(ctx)); err != nil {
		return err
	}
	comesLater := func(c apply.Change) bool { return d.isStaged(c) || d.isLateRequest(c) }
	ownObjects, err := d.write(ctx, own, slices.DeleteFunc(ordinaryObjects(d.changes, own), comesLater))
	if err != nil {
		return err
	}
	d.recordFingerprints()
	if err := d.awaitControllers(ctx); err != nil {
		return err
	}

	changes := d.changes
	pass := d.rotationPass(ctx)
	d.prepareForJobs(pass.Apply)
	pass.BeforeDerive = func(ctx context.Context) (err error) {
		changes, err = d.adopter(d.desired).TakeOver(ctx, changes, d.adoptedSecrets)
		return err
	}
	pass.Rollout = func(ctx context.Context, written rotation.Report, restart rotation.Restart) error {
		d.journal.notePass("", written)
		if err := d.applyComponents(ctx, changes, restart); err != nil {
			return err
		}
		return d.awaitOwn(ctx, ownObjects)
	}
	report, err := pass.Run(ctx)
	d.journal.notePass("", report)
	d.journal.warn(d.stores.Warnings...)
	return d.withTimeoutRemedy(err)
}

// write applies changes, and records those that were reached.
func (d *deployment) write(ctx context.Context, c render.Component, changes apply.ChangeSet) (apply.ChangeSet, error) {
	applied, err := d.engine.Apply(ctx, changes, d.applyOptions(c))
	d.confirm(applied)
	return applied, err
}

func (d *deployment) applyOptions(c render.Component) apply.Options {
	return apply.Options{Revision: d.record.state.LatestNumber(), Timeout: d.options.timeoutOf(c)}
}

func (d *deployment) confirm(applied apply.ChangeSet) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.record.inventory.Confirm(applied)
	for _, change := range applied {
		d.journal.warn(change.Warnings...)
	}
}

// prune looks at the unwanted objects again, since the plan's view of them is as old as the wait for readiness.
func (d *deployment) prune(ctx context.Context, unwanted []apply.Entry) error {
	removals, err := d.planPrune(ctx, d.desired, unwanted)
	if err != nil {
		return err
	}
	options := apply.DeleteOptions{Timeout: d.options.timeoutOf(render.Component{}), NoWait: d.options.NoWait}
	if err := d.remove(ctx, removals, d.record, options); err != nil {
		return err
	}
	state := d.record.state
	state.References = union(nil, d.content.Config.References(d.Namespace))
	maps.DeleteFunc(state.Components, func(name, _ string) bool {
		return !slices.ContainsFunc(d.desired.Result.Components, func(c render.Component) bool { return c.Name == name })
	})
	maps.DeleteFunc(state.Releases, func(name string, _ history.Release) bool { return state.Components[name] == "" })
	return nil
}
