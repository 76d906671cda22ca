package lanyard

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// An upload is a verified version of the Application.
type upload struct {
	source bundle.Source
	id     string
	// standsAt is the revision that it follows. Any other one ends it.
	standsAt int
}

// Offer makes the version in a bundle the Application of the Editor's Drafts, until one is applied or discarded,
// or someone else makes a revision. The bundle must be whole, and signed by the installation's verify.key.
// Its file is not needed afterwards, and its images are not pushed. The offer is held in memory.
func (e *Editor) Offer(ctx context.Context, path string) (*Draft, error) {
	d, err := e.Draft(ctx)
	if err != nil {
		return nil, err
	}
	source, err := loadVersionOf(ctx, d.base.template, path)
	if err != nil {
		return nil, err
	}
	offered := &upload{source, rand.Text(), d.Revision}
	e.mutex.Lock()
	e.offered, e.base = offered, nil
	e.mutex.Unlock()
	if d, err = e.Draft(ctx); err == nil && d.base.upload != offered {
		err = ErrConflict
	}
	if err != nil {
		// One that does not suit the installation would break every page.
		e.withdraw(offered)
		return nil, err
	}
	return d, nil
}

func (e *Editor) withdraw(offered *upload) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if offered != nil && e.offered == offered {
		e.offered, e.base = nil, nil
	}
}

func loadVersionOf(ctx context.Context, in render.Input, path string) (bundle.Source, error) {
	key, err := pinnedKey(in.Installation)
	if err != nil {
		return bundle.Source{}, err
	}
	if key == nil {
		return bundle.Source{}, problem.New(in.Installation.At(), "verify.key", "is not set, so there is no telling whose bundle this is", "set it to the vendor's public key, and apply that Installation first")
	}
	source, err := bundle.Load(ctx, path, bundle.LoadOptions{Key: key})
	if err == nil && source.Application.Name != in.Application.Name {
		err = fmt.Errorf("the bundle holds %s, and this is an installation of %s\n  use a bundle of %[2]s", source.Application.Name, in.Application.Name)
	}
	return source, err
}

// take puts an upload's Application into the template, if the upload still stands.
func (b *base) take(u *upload, isOffered bool) {
	if u != nil && u.standsAt == b.revision {
		b.upload, b.isOffered = u, isOffered
		b.template.Application, b.template.Files, b.template.FetchChart = u.source.Application, u.source.Files, u.source.FetchChart
	}
}
