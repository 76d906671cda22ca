package lanyard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// ErrConflict says that a Draft is no longer the present one: someone has saved or deployed since it was read.
var ErrConflict = release.ErrConflict

// An Editor serves the config of one installation to people who may change that and nothing else.
// It keeps their changes in the cluster until they are applied. It is safe for concurrent use.
type Editor struct {
	cluster *Cluster
	site    release.Site
	file    *Installation

	// mutex guards what follows.
	mutex sync.Mutex
	// fileStandsAt is the last revision that leaves the file's Application in force.
	fileStandsAt int
	// offered is a bundle that waits for a deploy, and deployed the last that has had one.
	offered, deployed *upload
	base              *base
}

// Edit returns the Editor of an installation. With a nil file, all comes from the target's history.
//
// A file gives the config only while nothing is installed, as it may be older than the history. It
// gives the Application, patches and other sections until someone else applies or rolls back.
func (c *Cluster) Edit(ctx context.Context, target Target, file *Installation) (*Editor, error) {
	if file != nil {
		target = file.Target()
	}
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	head, err := c.site(target).Head(ctx)
	if err != nil {
		return nil, err
	}
	e := &Editor{cluster: c, site: c.site(target), file: file, fileStandsAt: head.Latest}
	if _, err := e.baseAt(ctx, head); err != nil {
		return nil, err
	}
	return e, nil
}

// A Draft is the config as it stood when it was read: the latest revision's, or the changes saved since. It must not be changed.
type Draft struct {
	// Version changes with every save, bundle and revision.
	Version string `json:"version"`
	// Revision is the latest one, or 0.
	Revision int `json:"revision"`
	// Saved is zero unless there are changes that have not been applied.
	Saved time.Time `json:"saved,omitzero"`
	// TakesBundles says that the installation pins a key, which Editor.Offer needs, and Offered that the Application is from such a bundle.
	TakesBundles bool `json:"takesBundles"`
	Offered      bool `json:"offered"`
	// Config is as in an Installation, with {stored: true} in place of each inline credential.
	Config map[string]any `json:"config"`
	// Notices tell of saved settings that were left out.
	Notices config.Problems `json:"notices,omitempty"`
	// Links are the Application's, for the config that is deployed.
	Links []config.Link `json:"links"`

	editor   *Editor
	base     *base
	head     release.Head
	editable bind.Editable
	// kept is what {stored: true} stands for where no value was entered, and overFile says that this is the file's.
	kept     map[string]bind.Held
	overFile bool
	// storedVersion is that of the draft's Secret, if there is one.
	storedVersion string
}

// Draft reads the present config.
func (e *Editor) Draft(ctx context.Context) (*Draft, error) {
	stored, version, err := e.site.LoadDraft(ctx)
	if err != nil {
		return nil, err
	}
	head, err := e.site.Head(ctx)
	if err != nil {
		return nil, err
	}
	base, err := e.baseAt(ctx, head)
	if err != nil {
		return nil, err
	}
	return e.draftOf(base, head, stored, version), nil
}

func (e *Editor) draftOf(base *base, head release.Head, stored *release.Draft, version string) *Draft {
	d := &Draft{
		Version: fmt.Sprintf("%d-%s", head.Latest, version), Revision: head.Latest, Notices: base.notices, Links: base.links,
		TakesBundles: base.template.Installation.Verify != nil, Offered: base.isOffered,
		editor: e, base: base, head: head, editable: base.editable, kept: base.editable.Held, overFile: base.isFile, storedVersion: version,
	}
	if d.Offered {
		d.Version += "-" + base.upload.id
	}
	switch {
	case stored == nil:
	case stored.After != head.Succeeded || stored.Through < head.Latest:
		d.Notices = append(config.Problems{{
			Message: fmt.Sprintf("The draft saved at %s was set aside, as revision %d was deployed after it", stored.Saved.Format("2006-01-02 15:04 MST"), head.Latest),
			Remedy:  "this is the deployed config; make any change that it lacks again",
		}}, d.Notices...)
	default:
		d.resume(stored)
	}
	d.Config = d.editable.Settings
	return d
}

// resume trusts a stored draft no more than a form: whoever can write a Secret can write one.
func (d *Draft) resume(stored *release.Draft) {
	if d.overFile = stored.OverFile; d.overFile {
		// A first deploy that was cut short has made a revision, and may not have written the file's values.
		d.kept = d.base.fileHeld
	}
	entered := map[string]bind.Held{}
	for path, body := range stored.Values {
		entered[path] = bind.Entered(body)
	}
	settings, _ := config.ParseNode("draft", stored.Settings) // What does not parse is an empty form.
	edit := d.base.declaration.Edit(settings, entered, d.kept)
	d.editable, d.Saved, d.Notices = edit.Editable, stored.Saved, append(edit.Faults, edit.Refused...)
}

// Save replaces the config with settings, which are JSON in the form of Config, and may have
// problems still. An inline credential that is {stored: true} or left out keeps its value, and null removes it.
// Save refuses fromEnv, fromFile and what no field accounts for, and returns ErrConflict if d is not the present Draft.
func (d *Draft) Save(ctx context.Context, settings []byte) (*Draft, error) {
	edit, err := d.edit(settings)
	if err == nil {
		err = edit.Faults.Err()
	}
	if err != nil {
		return nil, err
	}
	return d.store(ctx, edit.Editable)
}

func (d *Draft) edit(settings []byte) (bind.Edit, error) {
	node, err := config.ParseNode("config", string(settings))
	if err != nil {
		return bind.Edit{}, err
	}
	edit := d.base.declaration.Edit(node, d.editable.Held, d.kept)
	return edit, edit.Refused.Err()
}

func (d *Draft) store(ctx context.Context, editable bind.Editable) (*Draft, error) {
	return d.storeThrough(ctx, editable, d.head.Latest, time.Now())
}

func (d *Draft) storeThrough(ctx context.Context, editable bind.Editable, revision int, saved time.Time) (*Draft, error) {
	site := d.editor.site
	if head, err := site.Head(ctx); err != nil {
		return nil, err
	} else if head.Latest != d.head.Latest {
		return nil, ErrConflict
	}
	settings, err := editable.Node().MarshalJSON()
	if err != nil {
		return nil, err
	}
	stored := &release.Draft{
		After: d.head.Succeeded, Through: revision, OverFile: d.overFile,
		Saved: saved.UTC().Truncate(time.Second), Settings: string(settings), Values: map[string]string{},
	}
	for path, held := range editable.Held {
		if held.Entered {
			stored.Values[path] = held.Body.Reveal()
		}
	}
	version, err := site.SaveDraft(ctx, stored, d.storedVersion)
	if err != nil {
		return nil, err
	}
	return d.editor.draftOf(d.base, d.head, stored, version), nil
}

// Discard drops the changes that have not been applied, and any bundle that was offered.
func (d *Draft) Discard(ctx context.Context) error {
	if d.storedVersion != "" {
		if err := d.editor.site.DropDraft(ctx, d.storedVersion); err != nil {
			return err
		}
	}
	d.editor.withdraw(d.base.upload)
	return nil
}

// Installation returns the Draft as one, for Preflight and Diff.
func (d *Draft) Installation() (*Installation, error) { return New(d.base.input(d.editable)) }

// Application returns the one whose fields the Draft sets. It must not be changed.
func (d *Draft) Application() *config.Application { return d.base.template.Application }

// Apply is Cluster.Apply, but returns ErrConflict if a revision has been made since d was read.
// The saved changes are kept until it succeeds.
func (d *Draft) Apply(ctx context.Context, options Options) (outcome *Outcome, err error) {
	// The revision that this is about to make must not set the draft aside, should it be cut short.
	if d.overFile || !d.Saved.IsZero() {
		if d, err = d.storeThrough(ctx, d.editable, d.head.Latest+1, cmp.Or(d.Saved, time.Now())); err != nil {
			return nil, err
		}
	}
	outcome, err = d.editor.site.ApplyAfter(ctx, d.head.Latest, d.base.input(d.editable), options)
	if outcome != nil && (outcome.NewRevision || err == nil) {
		d.editor.keepAt(outcome.Revision, d.base)
	}
	if err != nil {
		return outcome, err
	}
	if err := d.Discard(ctx); err != nil && !errors.Is(err, ErrConflict) {
		outcome.Warnings.Add(config.Position{}, "", err.Error(), "discard it: it may hold values that were entered")
	}
	return outcome, nil
}

// Redeploy applies the latest revision again, without the saved changes. It repairs drift and carries rotations.
func (d *Draft) Redeploy(ctx context.Context, options Options) (*Outcome, error) {
	site := d.editor.site
	in, complete, err := site.Restore(ctx, d.head.Latest)
	if err != nil {
		return nil, err
	}
	if !complete {
		return nil, errFunctions(d.head.Latest)
	}
	return site.ApplyAfter(ctx, d.head.Latest, in, options)
}
