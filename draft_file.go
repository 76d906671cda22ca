package lanyard

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
)

// File writes the Draft as an Installation that Load accepts. It holds no value: each
// inline credential becomes a reference to the Secret that Lanyard keeps it in.
func (d *Draft) File() ([]byte, error) {
	evaluated, references := d.base.evaluate(d.editable), map[string]map[string]any{}
	var text []byte
	for _, path := range slices.Sorted(maps.Keys(d.editable.Held)) {
		c := evaluated.Credential(path)
		switch {
		case c == nil:
			references[path] = nil
			text = fmt.Appendf(text, "# %q is left out: its value is incomplete, or its condition is false.\n", path)
			continue
		case c.Values != nil:
			text = fmt.Appendf(text, "# %q has a value that is not deployed yet, so the Secret that it names here does not hold it.\n", path)
		default:
			text = fmt.Appendf(text, "# %q was inline. Here it names the Secret that holds its value.\n", path)
		}
		references[path] = c.Reference(c.Secret)
	}
	installation := *d.base.template.Installation
	installation.Application, installation.Config = d.applicationPath(), config.Settings{}
	sections, err := sectionsOf(&installation, d.base.declaration.Replace(d.editable, references))
	return append(text, sections...), err
}

// applicationPath is a guess unless the file's still holds, as history does not keep where an Application lay.
func (d *Draft) applicationPath() string {
	file, app := d.editor.file, d.Application()
	switch {
	case file != nil && file.input.Installation.Application != "" && file.Application().Version == app.Version:
		return file.input.Installation.Application
	case d.TakesBundles:
		return fmt.Sprintf("./%s-%s.tar", app.Name, app.Version)
	}
	return "./app.yaml"
}

// sectionsOf writes an Installation's sections in the order in which people do.
func sectionsOf(installation *config.Installation, settings map[string]any) ([]byte, error) {
	head, err := json.Marshal(installation)
	if err != nil {
		return nil, err
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(head, &sections); err != nil {
		return nil, err
	}
	if sections["config"], err = json.Marshal(settings); err != nil {
		return nil, err
	}
	var text []byte
	for _, name := range append([]string{"apiVersion", "kind", "name", "namespace", "application", "config"}, slices.Sorted(maps.Keys(sections))...) {
		if section, pending := sections[name]; pending {
			delete(sections, name)
			written, err := yaml.Marshal(map[string]json.RawMessage{name: section})
			if err != nil {
				return nil, err
			}
			text = append(text, written...)
		}
	}
	return text, nil
}
