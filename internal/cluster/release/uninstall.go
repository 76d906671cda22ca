package release

import (
	"context"
	"maps"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// Uninstall removes the installation's objects. Data stays unless deleteData is set: volume claims,
// CRDs, generated and chart-made values, and the history. What this or another installation refers to always stays.
func (r Release) Uninstall(ctx context.Context, deleteData bool, options Options) (*Outcome, error) {
	if _, err := r.existingState(ctx); err != nil {
		return nil, err
	}
	j := &journal{progress: options.Progress}
	var u *uninstallation
	err := r.locked(ctx, "uninstall", j, func(ctx context.Context, _ bool) (err error) {
		if u, err = r.planUninstall(ctx, j, deleteData, options); err != nil {
			return err
		}
		return u.run(ctx)
	})
	if err == nil {
		err = kube.DeleteFreeLease(ctx, r.Clients.Typed.CoordinationV1().Leases(r.Namespace), names.LockName(r.Name))
	}
	err = j.failure(err)
	if u == nil {
		return nil, err
	}
	return j.outcome(u.record.state.LatestNumber(), u.hasBegun), err
}

// An uninstallation removes what a record lists. As it goes, it keeps the record up to date.
type uninstallation struct {
	operation
	options    Options
	deleteData bool
	record     record
	// spared says what stays because this installation or another refers to it.
	spared apply.PruneOptions
	// hasBegun says that a new revision is on record.
	hasBegun bool
	// kept has the reports of what has stayed so far. With deleteData they wait for the end, since a later step may delete the object.
	kept map[apply.ID]event.Event
}

// planUninstall always searches the cluster, since nothing comes after an uninstall to find what it has missed.
func (r Release) planUninstall(ctx context.Context, j *journal, deleteData bool, options Options) (*uninstallation, error) {
	op, err := r.start(ctx, j)
	if err != nil {
		return nil, err
	}
	state, err := r.records().Load(ctx)
	if err != nil {
		return nil, err
	}
	condition, err := r.records().Check(ctx, state)
	if err != nil {
		return nil, err
	}
	found, err := op.searchForRecord(ctx, state, condition)
	if err != nil {
		return nil, err
	}

	unknown, err := r.records().UnknownReferences(ctx, condition)
	if err != nil {
		return nil, err
	}
	state.References = union(state.References, unknown)
	op.keepHiding(ctx, credentialsOf(found.previous), state.References)
	spared := apply.PruneOptions{Referenced: map[apply.ID]bool{}, Uninstall: true}
	for _, id := range state.References {
		spared.Referenced[id] = true
	}
	if spared.Needed, err = op.neededByOthers(ctx, found.inventory.Entries()); err != nil {
		return nil, err
	}
	return &uninstallation{
		operation:  op,
		options:    options,
		deleteData: deleteData,
		record:     found,
		spared:     spared,
		kept:       map[apply.ID]event.Event{},
	}, nil
}

func (u *uninstallation) run(ctx context.Context) error {
	state := u.record.state
	if state.Latest() == nil {
		return nil // Another uninstall came first.
	}
	defer u.reportKept()
	if state.IsInstalled() || u.record.isBehind() {
		hooks, err := u.planDeleteHooks(ctx)
		if err != nil {
			return err
		}
		if err := u.begin(ctx); err != nil {
			return err
		}
		if err := u.conclude(ctx, u.record, credentialsOf(u.record.previous), u.removeObjects(ctx, hooks)); err != nil {
			return err
		}
	}
	if !u.deleteData {
		return nil
	}
	if err := u.unpublish(ctx); err != nil {
		return err
	}
	return u.removeData(ctx)
}

// begin records the uninstall as a revision with the content of the one that it removes.
func (u *uninstallation) begin(ctx context.Context) error {
	state := u.record.state
	next := *state.Latest()
	next.Revision = history.Revision{
		By:          u.author(ctx, u.options),
		Operation:   history.Uninstall,
		Application: next.Application,
		Version:     next.Version,
		Floor:       next.Floor,
	}
	next.Outdated = u.record.lacksLatestConfig()
	state.Begin(next, u.record.newestRevision)
	state.Inventory = u.record.inventory.Entries()
	if err := u.records().Save(ctx, state); err != nil {
		return err
	}
	u.hasBegun = true
	return nil
}

func (u *uninstallation) removeObjects(ctx context.Context, hooks deleteHooks) error {
	if err := u.runDeleteHooks(ctx, hooks, helmrelease.HookPreDelete); err != nil {
		return err
	}
	// Once objects are gone, a pre-delete hook could not run again, and the next apply is an install.
	clear(u.record.state.Components)
	if err := u.records().Save(ctx, u.record.state); err != nil {
		return err
	}
	// A custom resource that holds data cannot be deleted later, when its controller is gone.
	deleteData := func(id apply.ID) bool { return u.deleteData && id.NeedsController() }
	if hooks.has(helmrelease.HookPostDelete) {
		// Those hooks may need Lanyard's own objects, and other hooks.
		isComponents := func(e apply.Entry) bool { return e.Component != "" && !e.Hook || e.Unrecorded && !e.IsSecret() }
		if err := u.removeWhere(ctx, isComponents, deleteData); err != nil {
			return err
		}
		if err := u.runDeleteHooks(ctx, hooks, helmrelease.HookPostDelete); err != nil {
			return err
		}
	}
	return u.removeWhere(ctx, func(apply.Entry) bool { return true }, deleteData)
}

func (u *uninstallation) removeWhere(ctx context.Context, selects func(apply.Entry) bool, deleteData func(apply.ID) bool) error {
	unwanted := slices.DeleteFunc(u.record.inventory.Entries(), func(e apply.Entry) bool { return !selects(e) })
	options := u.spared
	options.DeleteData = deleteData
	removals, err := u.engine.PlanPrune(ctx, unwanted, options)
	if err != nil {
		return err
	}
	if u.deleteData {
		removals = u.holdBackKept(removals, deleteData)
	}
	return u.remove(ctx, removals, u.record, apply.DeleteOptions{Timeout: u.options.timeoutOf(render.Component{}), NoWait: u.options.NoWait})
}

// holdBackKept returns the removals with nothing to say of what is kept, and leaves that to reportKept.
func (u *uninstallation) holdBackKept(removals []apply.Removal, deleteData func(apply.ID) bool) []apply.Removal {
	quiet := slices.Clone(removals)
	for i, removal := range removals {
		switch {
		case removal.Action == event.Kept:
			u.kept[removal.ID] = removal.Event()
			quiet[i].Action = event.Unchanged
		case removal.Action == event.Deleted, deleteData(removal.ID):
			// It is about to be deleted, or has gone with its owner.
			delete(u.kept, removal.ID)
		}
	}
	return quiet
}

func (u *uninstallation) reportKept() {
	for _, id := range slices.SortedFunc(maps.Keys(u.kept), apply.CompareIDs) {
		u.journal.note(u.kept[id])
	}
}

// removeData deletes the state last, so that an interrupted run can be repeated.
func (u *uninstallation) removeData(ctx context.Context) error {
	inventory := u.record.inventory
	// A Secret that is on no record may have been handed over to the operator.
	deleteData := func(id apply.ID) bool { return !id.IsSecret() || !inventory[id].Unrecorded }
	if err := u.removeWhere(ctx, func(e apply.Entry) bool { return !e.IsShared() }, deleteData); err != nil {
		return err
	}
	// CRDs and Namespaces are judged by what is left in them, so they come second.
	shared := slices.DeleteFunc(inventory.Entries(), func(e apply.Entry) bool { return !e.IsShared() })
	needed, err := u.neededInCluster(ctx, shared)
	if err != nil {
		return err
	}
	maps.Copy(u.spared.Needed, needed)
	if err := u.removeWhere(ctx, func(e apply.Entry) bool { return e.IsShared() }, deleteData); err != nil {
		return err
	}
	for _, role := range []names.Role{names.Ledger, names.Generated, names.ChartMade, names.Rotation, names.Console, names.History, names.State} {
		if err := u.removeSecrets(ctx, role); err != nil {
			return err
		}
	}
	return nil
}

// removeSecrets deletes Lanyard's own Secrets of a role, and reports those that held a credential.
func (u *uninstallation) removeSecrets(ctx context.Context, role names.Role) error {
	deleted, err := u.records().DeleteSecrets(ctx, role, func(name string) bool {
		id := apply.SecretID(u.Namespace, name)
		reason := u.spared.Needed[id]
		if u.spared.Referenced[id] {
			reason = "the installation refers to it"
		}
		if reason != "" {
			u.kept[id] = event.Event{Object: id.String(), Action: event.Kept, Detail: reason}
		}
		return reason == ""
	})
	for _, name := range deleted {
		delete(u.kept, apply.SecretID(u.Namespace, name))
	}
	if role == names.Generated || role == names.ChartMade {
		for _, name := range deleted {
			u.journal.note(event.Event{Object: "Secret/" + name, Action: event.Deleted})
		}
	}
	return err
}
