package editor

import (
	"context"
	"fmt"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// A Draft is the config as it stood when it was read: the latest revision's, or the changes saved since.
// It never changes; saving returns a new one. The exported fields are described at lanyard.Draft.
type Draft struct {
	Version      string
	Revision     int
	Saved        time.Time
	TakesBundles bool
	Offered      bool
	Notices      config.Problems
	Links        []config.Link

	editor   *Editor
	base     *base
	head     release.Head
	editable bind.Editable
	// existing are the inline credentials that {stored: true} stands for where no value was entered.
	existing map[string]bind.Held
	// existingFromFile says that those are the credentials of the operator's file, and not the deployed ones.
	existingFromFile bool
	// storedVersion is the resource version of the draft's Secret, or "" if there is none.
	storedVersion string
}

// newDraft starts from the base, and adds the stored changes unless a later revision has superseded them.
func (e *Editor) newDraft(base *base, head release.Head, stored *storedDraft, storedVersion string) *Draft {
	d := &Draft{
		Version:      fmt.Sprintf("%d-%s", head.Latest, storedVersion),
		Revision:     head.Latest,
		TakesBundles: base.template.Installation.Verify != nil,
		Offered:      base.isOffered,
		Notices:      base.notices,
		Links:        base.links,

		editor:           e,
		base:             base,
		head:             head,
		editable:         base.editable,
		existing:         base.editable.Held,
		existingFromFile: base.configFromFile,
		storedVersion:    storedVersion,
	}
	if d.Offered {
		d.Version += "-" + base.upload.id
	}
	switch {
	case stored == nil:
	case stored.isSupersededAt(head):
		d.Notices = append(config.Problems{setAsideNotice(stored.Saved, head.Latest)}, d.Notices...)
	default:
		d.resume(stored)
	}
	return d
}

func setAsideNotice(saved time.Time, revision int) config.Problem {
	when := saved.Format("2006-01-02 15:04 MST")
	return config.Problem{
		Message: fmt.Sprintf("The draft saved at %s was set aside, as revision %d was deployed after it", when, revision),
		Remedy:  "this is the deployed config; make any change that it lacks again",
	}
}

// resume loads the stored changes into d. They are checked like a form's input, since anyone who can write a Secret can write a draft.
func (d *Draft) resume(stored *storedDraft) {
	d.existingFromFile = stored.OverFile
	if stored.OverFile {
		// A first deploy that was cut short has made a revision, and may not have written the file's values.
		d.existing = d.base.fileValues
	}
	entered := map[string]bind.Held{}
	for path, body := range stored.Values {
		entered[path] = bind.Entered(body)
	}
	settings, _ := config.ParseNode("draft", stored.Settings) // Settings that do not parse give an empty form.
	edit := d.base.declaration.Edit(settings, entered, d.existing)
	d.editable = edit.Editable
	d.Saved = stored.Saved
	d.Notices = append(edit.Faults, edit.Refused...)
}

// Config returns the settings as an Installation has them, with {stored: true} in place of each inline credential.
func (d *Draft) Config() map[string]any { return d.editable.Settings }

// Input returns the Draft as the input of a render.
func (d *Draft) Input() render.Input { return d.base.input(d.editable) }

// Application returns the Application whose fields the Draft sets.
func (d *Draft) Application() *config.Application { return d.base.template.Application }

// Save replaces the config with settings, which are JSON in the form of Config. Their values need not be valid yet.
func (d *Draft) Save(ctx context.Context, settings []byte) (*Draft, error) {
	edit, err := d.edit(settings)
	if err != nil {
		return nil, err
	}
	if err := edit.Faults.Err(); err != nil {
		return nil, err
	}
	return d.save(ctx, edit.Editable, d.head.Latest, time.Now())
}

// edit parses what a form sent, and refuses the sources that would read this machine.
func (d *Draft) edit(settings []byte) (bind.Edit, error) {
	node, err := config.ParseNode("config", string(settings))
	if err != nil {
		return bind.Edit{}, err
	}
	edit := d.base.declaration.Edit(node, d.editable.Held, d.existing)
	return edit, edit.Refused.Err()
}

// save stores editable in place of d. The new draft is valid until a revision later than through is made.
func (d *Draft) save(ctx context.Context, editable bind.Editable, through int, saved time.Time) (*Draft, error) {
	head, err := d.editor.releases.Head(ctx)
	if err != nil {
		return nil, err
	}
	if head.Latest != d.head.Latest {
		return nil, release.ErrConflict
	}
	settings, err := editable.Node().MarshalJSON()
	if err != nil {
		return nil, err
	}
	stored := &storedDraft{
		After:    d.head.Succeeded,
		Through:  through,
		OverFile: d.existingFromFile,
		Saved:    saved.UTC().Truncate(time.Second),
		Settings: string(settings),
		Values:   enteredValues(editable),
	}
	storedVersion, err := d.editor.store.saveDraft(ctx, stored, d.storedVersion)
	if err != nil {
		return nil, err
	}
	return d.editor.newDraft(d.base, d.head, stored, storedVersion), nil
}

// enteredValues returns the credentials that were typed into a form, which nothing but the draft has.
func enteredValues(editable bind.Editable) map[string]string {
	values := map[string]string{}
	for path, held := range editable.Held {
		if held.Entered {
			values[path] = held.Body.Reveal()
		}
	}
	return values
}

// Discard drops the changes that have not been applied, and any bundle that was offered.
func (d *Draft) Discard(ctx context.Context) error {
	if d.storedVersion != "" {
		if err := d.editor.store.deleteDraft(ctx, d.storedVersion); err != nil {
			return err
		}
	}
	d.editor.withdraw(d.base.upload)
	return nil
}
