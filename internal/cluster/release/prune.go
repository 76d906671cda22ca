package release

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// unwantedEntries returns the part of the inventory that the render no longer has, but for what tests have left.
func unwantedEntries(inventory apply.Inventory, want *desired.State) []apply.Entry {
	wanted := want.Wanted()
	return slices.DeleteFunc(inventory.Entries(), func(e apply.Entry) bool { return wanted[e.ID] || e.Test })
}

// planPrune decides what becomes of the objects that a render no longer has.
func (op operation) planPrune(ctx context.Context, want *desired.State, unwanted []apply.Entry) ([]apply.Removal, error) {
	if len(unwanted) == 0 {
		return nil, nil
	}
	needed, err := op.neededByOthers(ctx, unwanted)
	if err != nil {
		return nil, err
	}
	// A value that the config still sets, and that nothing wants, is that of a field whose condition is false.
	for _, source := range want.Result.Snapshot.Sources {
		if secret := sourcekind.StoredSecretIn(source); secret != "" {
			needed[apply.SecretID(want.Namespace, secret)] = "it holds the value of a field that is switched off"
		}
	}
	return op.engine.PlanPrune(ctx, unwanted, apply.PruneOptions{Referenced: referencedBy(want), Needed: needed})
}

// referencedBy returns the Secrets and accounts that a render reads.
func referencedBy(want *desired.State) map[apply.ID]bool {
	referenced := map[apply.ID]bool{}
	for name := range want.Needs.Keys {
		referenced[apply.SecretID(want.Namespace, name)] = true
	}
	for name := range want.Needs.Accounts {
		referenced[apply.AccountID(want.Namespace, name)] = true
	}
	for _, c := range want.Result.Credentials {
		referenced[apply.SecretID(want.Namespace, c.Secret)] = true
		// External Secrets deletes the Secret with its ExternalSecret, or no longer keeps it current.
		referenced[apply.ID{Group: "external-secrets.io", Kind: "ExternalSecret", Namespace: want.Namespace, Name: c.Secret}] = true
	}
	return referenced
}

// remove carries out removals, and brings the inventory and the state up to date with them.
func (op operation) remove(ctx context.Context, removals []apply.Removal, r record, options apply.DeleteOptions) error {
	remaining, err := op.engine.Delete(ctx, removals, options)
	for _, removal := range removals {
		delete(r.inventory, removal.ID)
		if removal.HandedOver {
			r.state.HandedOver = union(r.state.HandedOver, []apply.ID{removal.ID})
		}
	}
	for _, entry := range remaining {
		r.inventory[entry.ID] = entry
	}
	return err
}

// union returns the IDs of both lists once each, in a fixed order.
func union(a, b []apply.ID) []apply.ID {
	all := slices.Concat(a, b)
	slices.SortFunc(all, apply.CompareIDs)
	return slices.Compact(all)
}
