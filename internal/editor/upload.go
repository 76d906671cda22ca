package editor

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/load"
	"github.com/lanyard-dev/lanyard/render"
)

// An upload is a version of the Application from a verified bundle. It is held in memory only.
type upload struct {
	source bundle.Source
	id     string
	// baseRevision was the latest revision when the bundle was uploaded, or is the one that deployed it.
	// The upload is dropped once another revision is made, since the operator reviewed it against this one.
	baseRevision int
}

// isValidAt reports whether there is an upload, and whether it still counts when that revision is the latest.
func (u *upload) isValidAt(revision int) bool { return u != nil && u.baseRevision == revision }

// useUpload puts an upload's Application into the template.
func (b *base) useUpload(u *upload) {
	b.upload = u
	b.template.Application = u.source.Application
	b.template.Files = u.source.Files
	b.template.FetchChart = u.source.FetchChart
}

// Offer makes the version in a bundle the Application of the Editor's Drafts,
// until one is applied or discarded, or someone else makes a revision.
func (e *Editor) Offer(ctx context.Context, path string) (*Draft, error) {
	before, err := e.Draft(ctx)
	if err != nil {
		return nil, err
	}
	source, err := loadBundle(ctx, before.base.template, path)
	if err != nil {
		return nil, err
	}
	offered := &upload{source: source, id: rand.Text(), baseRevision: before.Revision}
	e.mutex.Lock()
	e.offered = offered
	e.base = nil
	e.mutex.Unlock()

	after, err := e.Draft(ctx)
	if err == nil && after.base.upload != offered {
		err = release.ErrConflict
	}
	if err != nil {
		// A bundle that does not suit the installation would make every later Draft fail too.
		e.withdraw(offered)
		return nil, err
	}
	return after, nil
}

// withdraw drops an offer, unless another has replaced it.
func (e *Editor) withdraw(offered *upload) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if offered != nil && e.offered == offered {
		e.offered = nil
		e.base = nil
	}
}

// loadBundle accepts only a bundle of the installed Application that is signed by the installation's key.
func loadBundle(ctx context.Context, installed render.Input, path string) (bundle.Source, error) {
	key, err := load.PinnedKey(installed.Installation)
	if err != nil {
		return bundle.Source{}, err
	}
	if key == nil {
		return bundle.Source{}, problem.New(installed.Installation.At(), "verify.key",
			"is not set, so there is no telling whose bundle this is",
			"set it to the vendor's public key, and apply that Installation first")
	}
	source, err := bundle.Load(ctx, path, bundle.LoadOptions{Key: key, Registry: oci.Options{PlainHTTP: installed.Installation.Images.PlainHTTP}})
	if err != nil {
		return bundle.Source{}, err
	}
	if source.Application.Name != installed.Application.Name {
		return bundle.Source{}, fmt.Errorf("the bundle holds %s, and this is an installation of %s\n  use a bundle of %[2]s",
			source.Application.Name, installed.Application.Name)
	}
	return source, nil
}
