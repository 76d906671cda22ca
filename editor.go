package lanyard

import (
	"cmp"
	"context"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/editor"
)

// ErrConflict says that a Draft is no longer the present one: someone has saved or deployed since it was read.
var ErrConflict = release.ErrConflict

type (
	// A Form says what to show beside each field: which are Inactive, their Defaults, and any Problems and Warnings.
	// Fields are named as in a Problem: config.sso[github].id.
	Form = editor.Form
	// Referents are the Secrets, with their keys, and the ServiceAccounts that a credential can refer to.
	Referents = editor.Referents
)

// An Editor serves the config of one installation to people who may change that and nothing else.
// It keeps their changes in the cluster until they are applied. It is safe for concurrent use.
type Editor struct {
	editor *editor.Editor
	// shelf is the folder or the repository that the file's Application was read from, or "".
	shelf string
}

// Edit returns the Editor of an installation. With a nil file, everything comes from the target's history.
//
// A file supplies the config only while nothing is installed, as it may be older than the history. It
// supplies the Application, patches and other sections until someone else applies or rolls back,
// unless the cluster has moved on from it already.
func (c *Cluster) Edit(ctx context.Context, target Target, file *Installation) (*Editor, error) {
	if file != nil {
		target = file.Target()
	}
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	options := editor.Options{Clients: c.clients, Namespace: target.Namespace, Name: target.Name, Releases: c.release(target)}
	var shelf string
	if file != nil {
		options.File = &file.input
		shelf = file.source.Shelf()
	}
	opened, err := editor.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Editor{editor: opened, shelf: shelf}, nil
}

// Draft reads the present config.
func (e *Editor) Draft(ctx context.Context) (*Draft, error) { return publicDraft(e.editor.Draft(ctx)) }

// Offer makes the version in a bundle the Application of the Editor's Drafts, until one is applied or discarded,
// or someone else makes a revision. The bundle must be whole, and signed by the installation's verify.key.
// Its file is not needed afterwards, and its images are not pushed. The offer is held in memory.
func (e *Editor) Offer(ctx context.Context, path string) (*Draft, error) {
	return publicDraft(e.editor.Offer(ctx, path))
}

// Updates lists the versions after the deployed one, in a folder of bundles or at oci://host/path. Offer takes their Locations.
// By default it looks where the file's Application was read from, and returns nil if there is no such place.
func (e *Editor) Updates(ctx context.Context, from string) (*Updates, error) {
	if from == "" && e.shelf == "" {
		return nil, nil
	}
	return e.editor.Updates(ctx, cmp.Or(from, e.shelf))
}

// DeployedFile is Draft.File for the latest revision. Before the first, its error is ErrNotInstalled.
func (e *Editor) DeployedFile(ctx context.Context) ([]byte, error) { return e.editor.DeployedFile(ctx) }

// Fit runs preflight's checks of a Form's credentials: that each Secret, key and account exists, and that the values suit their fields.
func (e *Editor) Fit(ctx context.Context, form *Form) (problems, warnings config.Problems, err error) {
	return e.editor.Fit(ctx, form)
}

// Referents lists the Secrets and ServiceAccounts that a credential can refer to in the installation's namespace.
func (e *Editor) Referents(ctx context.Context) (*Referents, error) { return e.editor.Referents(ctx) }

// A Draft is the config as it stood when it was read: the latest revision's, or the changes saved since. It must not be changed.
type Draft struct {
	// Version changes with every save, bundle and revision.
	Version string `json:"version"`
	// Revision is the latest revision, or 0.
	Revision int `json:"revision"`
	// Saved is zero unless there are changes that have not been applied.
	Saved time.Time `json:"saved,omitzero"`
	// TakesBundles says that the installation pins a key, which Editor.Offer needs.
	TakesBundles bool `json:"takesBundles"`
	// Offered says that the Application is from an offered bundle, which has not been deployed yet.
	Offered bool `json:"offered"`
	// FileIsOutdated says that the operator's file is not used, because the cluster has a newer version, key or other section.
	FileIsOutdated bool `json:"fileIsOutdated,omitempty"`
	// Config is as in an Installation, with {stored: true} in place of each inline credential.
	Config map[string]any `json:"config"`
	// Notices tell of saved settings that were left out.
	Notices config.Problems `json:"notices,omitempty"`
	// Links are the Application's, for the config that is deployed.
	Links []config.Link `json:"links"`

	draft *editor.Draft
}

// publicDraft wraps the editor's Draft. An alias would not do, since the method Installation returns a type of this package.
func publicDraft(d *editor.Draft, err error) (*Draft, error) {
	if err != nil {
		return nil, err
	}
	return &Draft{
		Version:        d.Version,
		Revision:       d.Revision,
		Saved:          d.Saved,
		TakesBundles:   d.TakesBundles,
		Offered:        d.Offered,
		FileIsOutdated: d.FileIsOutdated,
		Config:         d.Config(),
		Notices:        d.Notices,
		Links:          d.Links,
		draft:          d,
	}, nil
}

// Application returns the Application whose fields the Draft sets. It must not be changed.
func (d *Draft) Application() *config.Application { return d.draft.Application() }

// Icon is Installation.Icon for the Draft's Application.
func (d *Draft) Icon() string { return d.draft.Icon() }

// Tracked is Config for a form in which items can be renamed and moved. Each credential of an item has a keptAs,
// which is to travel with it; that of a new item has an empty one. Each inline credential has stamps, by part,
// which change when its value does. They say nothing of the value, and are valid for this Editor only.
func (d *Draft) Tracked(ctx context.Context) (map[string]any, error) { return d.draft.Tracked(ctx) }

// IsResultOf reports whether d is what a Save of those settings made of that Version. A retry of that save is no conflict.
func (d *Draft) IsResultOf(version string, settings []byte) bool {
	return d.draft.IsResultOf(version, settings)
}

// Installation returns the Draft as an Installation, for Preflight and Diff.
func (d *Draft) Installation() (*Installation, error) { return New(d.draft.Input()) }

// File writes the Draft as an Installation that Load accepts. It holds no value: each
// inline credential becomes a reference to the Secret that Lanyard keeps it in.
func (d *Draft) File() ([]byte, error) { return d.draft.File() }

// Evaluate binds settings, in the form that Save takes, just as a render would. It makes no request and saves nothing.
func (d *Draft) Evaluate(settings []byte) (*Form, error) { return d.draft.Evaluate(settings) }

// Save replaces the config with settings, which are JSON in the form of Config or of Tracked, and may have
// problems still. An inline credential that is {stored: true} or left out keeps its value, and null removes it.
// A value that has only some parts keeps the others.
// Save refuses fromEnv, fromFile and what no field accounts for, and returns ErrConflict if d is not the present Draft.
func (d *Draft) Save(ctx context.Context, settings []byte) (*Draft, error) {
	return publicDraft(d.draft.Save(ctx, settings))
}

// Externalize moves the present value of an inline field into a new Secret, which
// is the operator's and which Lanyard never changes again, and saves a reference to it.
func (d *Draft) Externalize(ctx context.Context, field, secret string) (saved *Draft, err error) {
	return publicDraft(d.draft.Externalize(ctx, field, secret))
}

// Discard drops the changes that have not been applied, and any bundle that was offered.
func (d *Draft) Discard(ctx context.Context) error { return d.draft.Discard(ctx) }

// Apply is Cluster.Apply, but returns ErrConflict if a revision has been made since d was read.
// The saved changes are kept until it succeeds.
func (d *Draft) Apply(ctx context.Context, options Options) (outcome *Outcome, err error) {
	return d.draft.Apply(ctx, options)
}

// Redeploy applies the latest revision again, without the saved changes. It repairs drift, and passes rotated credentials on to the pods.
func (d *Draft) Redeploy(ctx context.Context, options Options) (*Outcome, error) {
	return d.draft.Redeploy(ctx, options)
}
