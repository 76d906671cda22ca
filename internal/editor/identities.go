package editor

import (
	"cmp"
	"context"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// editWithNewIdentities is edit for a save. A new item gets no identity that a removed one has had,
// since a rollback, a form that is still open, or a generated value that stayed would take the two for one.
func (d *Draft) editWithNewIdentities(ctx context.Context, settings []byte) (bind.Edit, error) {
	if d.head.Latest > 0 && !d.head.Installed {
		// The values that an uninstall has kept are meant for the items that come back.
		return d.edit(settings, nil)
	}
	// Most saves add no item, and need not read the history.
	var readErr error
	findDeployed := sync.OnceValue(func() (wasDeployed func(string) bool) {
		wasDeployed, readErr = d.findDeployed(ctx)
		return wasDeployed
	})
	edit, err := d.edit(settings, func(identity string) bool {
		_, wasShown := d.editor.shown.Load(identity)
		wasDeployed := findDeployed()
		return readErr == nil && (wasShown || wasDeployed(identity)) && !d.isOfDefaultItem(identity)
	})
	return edit, cmp.Or(err, readErr)
}

// findDeployed returns a test for the identities that the history or the ledger of generated values has.
func (d *Draft) findDeployed(ctx context.Context) (func(identity string) bool, error) {
	if !d.head.Installed {
		return func(string) bool { return false }, nil
	}
	revisions, err := revisionInputs(ctx, d.editor.releases)
	if err != nil {
		return nil, err
	}
	inHistory := map[string]bool{}
	for _, revision := range revisions {
		editable, _ := d.base.open(revision) // A setting that this Application does not know has no identity in it.
		for _, identity := range editable.Identities {
			inHistory[identity] = true
		}
	}
	s := d.editor.store
	ledger, err := s.clients.Secret(ctx, s.namespace, rotation.LedgerName(s.installation))
	isInLedger := rotation.WasGenerated(s.installation, ledger)
	return func(identity string) bool { return inHistory[identity] || isInLedger(identity) }, err
}

// isOfDefaultItem is true for an item of a list's default, which is in no form. It stays the same item when the operator spells it out.
func (d *Draft) isOfDefaultItem(identity string) bool {
	path := "config." + identity
	_, isSpelledOut := d.base.editable.Identities[path]
	return !isSpelledOut && d.base.evaluate(d.base.editable).Credential(path) != nil
}
