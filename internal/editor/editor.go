// Package editor lets people change the config of one installation, and nothing else about it. The console is built on it.
//
// An [Editor] reads the present config as a [Draft]. A Draft is evaluated into a [Form] while someone types, saved
// to a Secret in the cluster, and at last applied. Every Draft starts from a base: the Application and the config of the
// latest revision, of the operator's file, or of an uploaded bundle.
//
// A Draft never shows an inline credential. Package bind takes a config apart into the settings that may be shown and
// the values that are held back, as only bind knows which field a setting belongs to.
package editor

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// Releases is what an Editor needs of package release, for its one installation.
type Releases interface {
	// Head says where the history stands.
	Head(ctx context.Context) (release.Head, error)
	// History returns the revisions, oldest first.
	History(ctx context.Context) ([]history.Revision, error)
	// Restore returns what a revision rendered. It is not complete if some components were Go functions.
	Restore(ctx context.Context, revision int) (in render.Input, complete bool, err error)
	// ApplyAfter applies the input, or returns release.ErrConflict if latest is no longer the latest revision.
	ApplyAfter(ctx context.Context, latest int, in render.Input, options release.Options) (*release.Outcome, error)
	// Fit runs preflight's checks of credentials.
	Fit(ctx context.Context, credentials []*bind.Credential) (problems, warnings problem.List, err error)
}

// Options say which installation an Editor serves.
type Options struct {
	Clients   *kube.Clients
	Namespace string
	Name      string
	Releases  Releases
	// File is the operator's file, or nil if everything comes from the history.
	File *render.Input
}

// An Editor serves the config of one installation. It is safe for concurrent use.
type Editor struct {
	store    store
	releases Releases
	file     *render.Input
	// isFileOutdated says that the cluster had moved on from the file when the Editor opened.
	isFileOutdated bool
	stampKey       config.Sensitive
	// shown has, as its keys, the identities that a form has been given. That form may still be open after their items are gone.
	shown sync.Map

	// mutex guards the fields below.
	mutex sync.Mutex
	// fileRevision is the latest revision when the Editor opened, or the last one that it made from the file's Application.
	// After any other revision, someone else has applied or rolled back, and the file's Application is out of date.
	fileRevision int
	// offered is an uploaded bundle that waits for a deploy.
	offered *upload
	// deployed is the last uploaded bundle that was deployed.
	deployed *upload
	// base is kept between requests, as compiling it takes long. Nil means that it must be loaded again.
	base *base
}

// Open returns an Editor, or the error that would keep it from reading a Draft.
func Open(ctx context.Context, options Options) (*Editor, error) {
	head, err := options.Releases.Head(ctx)
	if err != nil {
		return nil, err
	}
	e := &Editor{
		store:        store{clients: options.Clients, namespace: options.Namespace, installation: options.Name},
		releases:     options.Releases,
		file:         options.File,
		fileRevision: head.Latest,
		stampKey:     config.NewSensitive(rand.Text()),
	}
	if e.file != nil && head.Installed {
		revisions, err := revisionInputs(ctx, e.releases)
		if err != nil {
			return nil, err
		}
		e.isFileOutdated = isOutdated(*e.file, revisions)
	}
	if _, err := e.baseAt(ctx, head); err != nil {
		return nil, err
	}
	return e, nil
}

// Draft reads the present config.
func (e *Editor) Draft(ctx context.Context) (*Draft, error) {
	stored, storedVersion, err := e.store.loadDraft(ctx)
	if err != nil {
		return nil, err
	}
	head, err := e.releases.Head(ctx)
	if err != nil {
		return nil, err
	}
	base, err := e.baseAt(ctx, head)
	if err != nil {
		return nil, err
	}
	return e.newDraft(base, head, stored, storedVersion).completed(ctx)
}
