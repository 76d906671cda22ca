package lanyard

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/load"
)

type (
	// UpdatesOptions say where to look, as From, and which version is Installed.
	UpdatesOptions = load.UpdatesOptions
	// Updates are the newer Versions of an Application, with Warnings of what could not be read.
	Updates = load.Updates
	// An Update is a Version with its Location, its ReleaseNotes and the Path to it.
	Update = load.Update
)

// Updates lists the newer versions in the Application's OCI repository, or in the folder of its bundle. It needs no cluster.
func (i *Installation) Updates(ctx context.Context, options UpdatesOptions) (*Updates, error) {
	return load.FindUpdates(ctx, i.input, i.source, options)
}

// Icon returns the Application's icon as an https: or a data: address. It is empty if there is none.
func (i *Installation) Icon() string { return i.renderer.Icon() }
