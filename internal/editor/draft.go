package editor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// A Draft is the config as it stood when it was read: the latest revision's, or the changes saved since.
// It never changes; saving returns a new one. The exported fields are described at lanyard.Draft.
type Draft struct {
	Version        string
	Revision       int
	Saved          time.Time
	TakesBundles   bool
	Offered        bool
	FileIsOutdated bool
	Notices        config.Problems
	Links          []config.Link

	editor   *Editor
	base     *base
	head     release.Head
	editable bind.Editable
	// existing has the inline credentials that {stored: true} stands for where no value was entered.
	existing bind.Editable
	// existingFromFile says that those are the credentials of the operator's file, and not the deployed ones.
	existingFromFile bool
	// stored is nil unless the Draft was resumed from the cluster.
	stored *storedDraft
	// storedVersion is the resource version of the draft's Secret, or "" if there is none.
	storedVersion string
}

// newDraft starts from the base, and adds the stored changes unless a later revision has superseded them.
func (e *Editor) newDraft(base *base, head release.Head, stored *storedDraft, storedVersion string) *Draft {
	d := &Draft{
		Version:        fmt.Sprintf("%d-%s", head.Latest, storedVersion),
		Revision:       head.Latest,
		TakesBundles:   base.template.Installation.Verify != nil,
		Offered:        base.isOffered,
		FileIsOutdated: e.isFileOutdated && !base.templateFromFile,
		Notices:        base.notices,
		Links:          base.links,

		editor:           e,
		base:             base,
		head:             head,
		editable:         base.editable,
		existing:         base.editable,
		existingFromFile: base.configFromFile,
		storedVersion:    storedVersion,
	}
	if d.Offered {
		d.Version += "-" + base.upload.id
	}
	switch {
	case stored == nil:
	case stored.isSupersededAt(head):
		d.Notices = append(config.Problems{setAsideNotice(stored, head.Latest)}, d.Notices...)
	default:
		d.resume(stored)
	}
	return d
}

// completed reads from the cluster what a new Draft still lacks.
func (d *Draft) completed(ctx context.Context) (_ *Draft, err error) {
	d.editable, err = d.withKeptParts(ctx, d.editable)
	return d, err
}

func setAsideNotice(stored *storedDraft, revision int) config.Problem {
	when := stored.Saved.Format("2006-01-02 15:04 MST")
	if stored.IsDeployed {
		return config.Problem{
			Message: fmt.Sprintf("The values entered by %s in fields that were switched off were set aside, as revision %d was deployed since", when, revision),
			Remedy:  "enter them again: " + strings.Join(slices.Sorted(maps.Keys(stored.Values)), ", "),
		}
	}
	remedy := "this is the deployed config; make any change that it lacks again"
	var fields []string
	for _, value := range stored.Unwritten {
		fields = append(fields, value.Field)
	}
	if len(fields) > 0 {
		remedy += ", and enter again the values of these fields that were switched off: " + strings.Join(fields, ", ")
	}
	return config.Problem{
		Message: fmt.Sprintf("The draft saved at %s was set aside, as revision %d was deployed after it", when, revision),
		Remedy:  remedy,
	}
}

// resume loads the stored changes into d. They are checked like a form's input, since anyone who can write a Secret can write a draft.
func (d *Draft) resume(stored *storedDraft) {
	d.existingFromFile = stored.OverFile
	if stored.OverFile {
		// A first deploy that was cut short has made a revision, and may not have written the file's values.
		d.existing = d.base.fileConfig
	}
	entered := map[string]bind.Held{}
	for path, body := range stored.Values {
		held := bind.Entered(body)
		held.IsPartial = slices.Contains(stored.Partial, path)
		entered[path] = held
	}
	settings, _ := config.ParseNode("draft", stored.Settings) // Settings that do not parse give an empty form.
	settings, removed := bind.WithoutRemoved(settings, d.Application().RemovedFields)
	edit := d.base.declaration.Resume(settings, entered, d.existing)
	d.editable = edit.Editable
	d.stored = stored
	if !stored.IsDeployed {
		d.Saved = stored.Saved
	}
	d.Notices = slices.Concat(removed, edit.Faults, edit.Refused)
}

// Config returns the settings as an Installation has them, with {stored: true} in place of each inline credential.
func (d *Draft) Config() map[string]any { return d.base.declaration.Untracked(d.editable) }

// Icon returns the Application's icon as an address, or "".
func (d *Draft) Icon() string { return d.base.icon }

// Input returns the Draft as the input of a render.
func (d *Draft) Input() render.Input { return d.base.input(d.editable) }

// Application returns the Application whose fields the Draft sets.
func (d *Draft) Application() *config.Application { return d.base.template.Application }

// Save replaces the config with settings, which are JSON in the form of Config or of Tracked. Their values need not be valid yet.
func (d *Draft) Save(ctx context.Context, settings []byte) (*Draft, error) {
	edit, err := d.editWithNewIdentities(ctx, settings)
	if err != nil {
		return nil, err
	}
	if err := edit.Faults.Err(); err != nil {
		return nil, err
	}
	return d.save(ctx, edit.Editable, storedDraft{Through: d.head.Latest, Saved: time.Now(), Request: digestOfSave(d.Version, settings)})
}

// IsResultOf reports whether d is what saving those settings over that version gave.
func (d *Draft) IsResultOf(version string, settings []byte) bool {
	return d.stored != nil && d.stored.Request == digestOfSave(version, settings)
}

func digestOfSave(version string, settings []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(append([]byte(version+"\x00"), settings...)))
}

// edit parses what a form sent, and refuses the sources that would read this machine.
func (d *Draft) edit(settings []byte, wasTaken func(identity string) bool) (bind.Edit, error) {
	node, err := config.ParseNode("config", string(settings))
	if err != nil {
		return bind.Edit{}, err
	}
	edit := d.base.declaration.Edit(node, bind.Earlier{Present: d.editable, Deployed: d.existing, WasTaken: wasTaken})
	return edit, edit.Refused.Err()
}

// save stores editable in place of d. stored says when it was saved, and through which revision it is valid.
func (d *Draft) save(ctx context.Context, editable bind.Editable, stored storedDraft) (*Draft, error) {
	head, err := d.editor.releases.Head(ctx)
	if err != nil {
		return nil, err
	}
	if head.Latest != d.head.Latest {
		return nil, release.ErrConflict
	}
	stored.After = d.head.Succeeded
	stored.OverFile = d.existingFromFile
	stored.Unwritten = d.unwritten()
	if err := stored.fill(editable); err != nil {
		return nil, err
	}
	storedVersion, err := d.editor.store.saveDraft(ctx, &stored, d.storedVersion)
	if err != nil {
		return nil, err
	}
	return d.editor.newDraft(d.base, d.head, &stored, storedVersion).completed(ctx)
}

// Discard drops the changes that have not been applied, and any bundle that was offered.
func (d *Draft) Discard(ctx context.Context) error {
	// What stays must be in the terms of the installed Application, and not of the one that was offered.
	d.editor.withdraw(d.base.upload)
	installed, err := d.editor.baseAt(ctx, d.head)
	if err != nil {
		return err
	}
	deployed := installed.withUnwritten(d.unwritten())
	return d.keepOnlySwitchedOff(ctx, installed, deployed, storedDraft{After: d.head.Succeeded, Through: d.head.Latest})
}
