package editor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// File writes the Draft as an Installation. It holds no value: each inline
// credential becomes a reference to the Secret that Lanyard keeps it in.
func (d *Draft) File() ([]byte, error) {
	return d.file(fmt.Sprintf("This is the draft for version %q. It is not what is deployed.", d.Application().Version))
}

// DeployedFile is File for the latest revision, whatever has been saved, uploaded or put in the operator's file since.
func (e *Editor) DeployedFile(ctx context.Context) ([]byte, error) {
	revisions, err := e.releases.History(ctx)
	if err != nil {
		return nil, err
	}
	latest := revisions[len(revisions)-1]
	b := &base{}
	if b.template, _, err = e.releases.Restore(ctx, latest.Number); err != nil {
		return nil, err
	}
	if err := e.prepare(ctx, b, b.template); err != nil {
		return nil, err
	}
	title := fmt.Sprintf("This is what is deployed: revision %d, version %q.", latest.Number, latest.Version)
	switch {
	case latest.Operation == history.Uninstall:
		title = fmt.Sprintf("This is what was deployed until revision %d uninstalled it: version %q.", latest.Number, latest.Version)
	case latest.Outcome != history.Succeeded:
		title += fmt.Sprintf(" That revision has not succeeded: its outcome is %q.", latest.Outcome)
	}
	return e.newDraft(b, release.Head{}, nil, "").file(title)
}

func (d *Draft) file(title string) ([]byte, error) {
	references, comments := d.inlineAsReferences()
	installation := *d.base.template.Installation
	installation.Application = d.applicationPath()
	installation.Config = config.Settings{}
	text, err := marshalInstallation(&installation, d.base.declaration.Replace(d.editable, references))
	return slices.Concat([]byte("# "+title+"\n"), comments, text), err
}

// inlineAsReferences returns the source that replaces each inline credential, by path, and a YAML comment about each.
// A nil source leaves the credential out.
func (d *Draft) inlineAsReferences() (references map[string]map[string]any, comments []byte) {
	evaluated := d.base.evaluate(d.editable)
	references = map[string]map[string]any{}
	for _, path := range slices.Sorted(maps.Keys(d.editable.Held)) {
		credential := evaluated.Credential(path)
		held := d.editable.Held[path]
		var comment string
		switch {
		case credential == nil && held.Key == sourcekind.StoredKey:
			references[path] = held.StoredSetting()
			comment = "is switched off. Here it names the Secret that keeps its value."
		case credential == nil:
			references[path] = nil
			comment = "is left out: its value is incomplete, or its condition is false."
		case credential.Values != nil:
			references[path] = credential.Reference(credential.Secret)
			comment = "has a value that is not deployed yet, so the Secret that it names here does not hold it."
		default:
			references[path] = credential.Reference(credential.Secret)
			comment = "was inline. Here it names the Secret that holds its value."
		}
		comments = fmt.Appendf(comments, "# %q %s\n", path, comment)
	}
	return references, comments
}

// applicationPath returns the path in the operator's file, if that still names this version.
// Otherwise it guesses, as the history does not keep where an Application was read from.
func (d *Draft) applicationPath() string {
	file := d.editor.file
	app := d.Application()
	switch {
	case file != nil && file.Installation.Application != "" && file.Application.Version == app.Version:
		return file.Installation.Application
	case d.TakesBundles:
		return fmt.Sprintf("./%s-%s.tar", app.Name, app.Version)
	}
	return "./app.yaml"
}

// marshalInstallation writes the usual sections first, in the order in which people write them, and the others by name.
func marshalInstallation(installation *config.Installation, settings map[string]any) ([]byte, error) {
	withoutConfig, err := json.Marshal(installation)
	if err != nil {
		return nil, err
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(withoutConfig, &sections); err != nil {
		return nil, err
	}
	sections["config"], err = json.Marshal(settings)
	if err != nil {
		return nil, err
	}

	order := []string{"apiVersion", "kind", "name", "namespace", "application", "config"}
	order = append(order, slices.Sorted(maps.Keys(sections))...)
	var text []byte
	for _, name := range order {
		section, isPending := sections[name]
		if !isPending {
			continue
		}
		delete(sections, name)
		written, err := yaml.Marshal(map[string]json.RawMessage{name: section})
		if err != nil {
			return nil, err
		}
		text = append(text, written...)
	}
	return text, nil
}
