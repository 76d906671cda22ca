package editor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

// Apply deploys the Draft, or returns release.ErrConflict if a revision has been made since it was read.
// The saved changes are kept until it succeeds.
func (d *Draft) Apply(ctx context.Context, options release.Options) (*release.Outcome, error) {
	d, err := d.extendToNextRevision(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := d.editor.releases.ApplyAfter(ctx, d.head.Latest, d.Input(), options)
	if outcome != nil && (outcome.NewRevision || err == nil) {
		d.editor.noteDeployed(outcome.Revision, d.base)
	}
	if err != nil {
		return outcome, err
	}
	// The deploy may have replaced the pod that this runs in, and the draft must not outlive it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	// A conflict means that someone has saved a newer draft meanwhile, which is theirs to keep.
	err = d.keepOnlySwitchedOff(ctx, d.base, d.editable, storedDraft{After: outcome.Revision, Through: outcome.Revision})
	if err != nil && !errors.Is(err, release.ErrConflict) {
		outcome.Warnings.Add(config.Position{}, "", err.Error(), "discard it: it may hold values that were entered")
	}
	return outcome, nil
}

const tidyingTime = 5 * time.Second

// extendToNextRevision saves the draft as valid through the revision that Apply is about to make.
// Otherwise, if that apply failed, its own revision would supersede the draft and the changes would be lost.
func (d *Draft) extendToNextRevision(ctx context.Context) (*Draft, error) {
	if d.stored == nil && !d.existingFromFile {
		return d, nil
	}
	extended := *cmp.Or(d.stored, &storedDraft{Saved: time.Now()})
	extended.Through = d.head.Latest + 1
	return d.save(ctx, d.editable, extended)
}

// Redeploy applies the latest revision again, without the saved changes.
func (d *Draft) Redeploy(ctx context.Context, options release.Options) (*release.Outcome, error) {
	in, complete, err := d.editor.releases.Restore(ctx, d.head.Latest)
	if err != nil {
		return nil, err
	}
	if !complete {
		return nil, goFunctionsError(d.head.Latest)
	}
	outcome, err := d.editor.releases.ApplyAfter(ctx, d.head.Latest, in, options)
	if outcome != nil && outcome.NewRevision {
		if carryErr := d.carryUnwrittenTo(ctx, outcome.Revision, err == nil); carryErr != nil {
			outcome.Warnings.Add(config.Position{}, "", carryErr.Error(), "the Config page says which values to enter again")
		}
	}
	return outcome, err
}
