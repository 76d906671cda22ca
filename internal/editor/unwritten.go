package editor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// A deploy writes no value of a field that is switched off, so the draft's Secret goes on holding it.
// Were it lost, switching the field on would bring back the value that it has replaced.

// keepOnlySwitchedOff deletes the stored draft, but for those values of a deployed config. kept says at which revision they are valid.
func (d *Draft) keepOnlySwitchedOff(ctx context.Context, b *base, deployed bind.Editable, kept storedDraft) error {
	evaluated := b.evaluate(deployed)
	unwritten := bind.Editable{Settings: deployed.Settings, Held: map[string]bind.Held{}}
	for path, held := range deployed.Held {
		if held.Key == string(config.SourceValue) && evaluated.Credential(path) == nil {
			held.Entered = true // It may be from the operator's file, whose config no longer counts.
			unwritten.Held[path] = held
		}
	}
	switch {
	case len(unwritten.Held) == 0 && d.storedVersion == "":
		return nil
	case len(unwritten.Held) == 0:
		return d.editor.store.deleteDraft(ctx, d.storedVersion)
	}
	kept.Saved = time.Now()
	kept.IsDeployed = true
	if err := kept.fill(unwritten); err != nil {
		return err
	}
	_, err := d.editor.store.saveDraft(ctx, &kept, d.storedVersion)
	return err
}

// carryUnwrittenTo keeps those values valid at the revision of a redeploy, which has the same config.
func (d *Draft) carryUnwrittenTo(ctx context.Context, revision int, hasSucceeded bool) error {
	if d.stored == nil || !d.stored.IsDeployed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	carried := *d.stored
	carried.Through = revision
	if hasSucceeded {
		carried.After = revision
	}
	_, err := d.editor.store.saveDraft(ctx, &carried, d.storedVersion)
	return err
}

// unwritten returns the values that the last deploy has left in the draft's Secret, whatever has been saved since.
func (d *Draft) unwritten() (values []unwrittenValue) {
	switch {
	case d.stored == nil:
		return nil
	case !d.stored.IsDeployed:
		return d.stored.Unwritten
	}
	for _, path := range slices.Sorted(maps.Keys(d.editable.Held)) {
		if held := d.editable.Held[path]; held.Entered {
			values = append(values, unwrittenValue{
				Field:     path,
				Identity:  d.editable.Identities[path],
				Value:     held.Body.Reveal(),
				IsPartial: held.IsPartial,
			})
		}
	}
	return values
}

// withUnwritten returns the latest revision's config with those values. It is empty if there are none.
func (b *base) withUnwritten(values []unwrittenValue) bind.Editable {
	if len(values) == 0 {
		return bind.Editable{}
	}
	// A deploy that failed may have renamed their items.
	entered := map[string]bind.Held{}
	for path := range b.editable.Held {
		i := slices.IndexFunc(values, func(value unwrittenValue) bool { return value.Identity == b.editable.Identities[path] })
		if i >= 0 {
			held := bind.Entered(values[i].Value)
			held.IsPartial = values[i].IsPartial
			entered[path] = held
		}
	}
	return b.declaration.Resume(b.editable.Node(), entered, b.editable).Editable
}
