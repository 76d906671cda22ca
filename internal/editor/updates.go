package editor

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/load"
)

// Updates lists the versions in a folder or a repository that are newer than the deployed one, and signed by its key.
// Before the first deploy it starts from the Draft's version.
func (e *Editor) Updates(ctx context.Context, from string) (*load.Updates, error) {
	d, err := e.Draft(ctx)
	if err != nil {
		return nil, err
	}
	return load.FindUpdates(ctx, d.base.template, bundle.Source{}, load.UpdatesOptions{From: from, Installed: d.head.Running})
}
