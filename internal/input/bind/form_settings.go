package bind

import (
	"encoding/json"
	"reflect"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// An Editable is a config taken apart for a form: what may be shown, and what may not.
type Editable struct {
	// Settings have {stored: true} in place of each inline credential.
	Settings map[string]any
	// Held has those credentials, by path.
	Held map[string]Held
}

// A Held is the source of an inline credential.
type Held struct {
	// Key names the source, and Body is its JSON.
	Key      string
	Body     config.Sensitive
	Username string
	// Entered says that it came from a form, so that nothing else has it.
	Entered bool
}

// Entered holds a value, given as the JSON of a scalar or of a map by part.
func Entered(body string) Held {
	return Held{Key: string(config.SourceValue), Body: config.NewSensitive(body), Entered: true}
}

// Sources returns the held credentials as Input.Sources.
func (e Editable) Sources() map[string]string {
	sources := map[string]string{}
	for path, held := range e.Held {
		source := map[string]any{held.Key: json.RawMessage(held.Body.Reveal())}
		if held.Username != "" {
			source["username"] = held.Username
		}
		sources[path] = jsonText(source)
	}
	return sources
}

// Node returns the settings as an Installation has them.
func (e Editable) Node() *config.Node { return yamldoc.FromValue(e.Settings, problem.Position{}) }

// jsonText is for maps, lists and text, which always marshal.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// Open takes apart the config of an operator's file, or that of a Snapshot with its sources.
// Renamed fields get their present names. The problems are of settings that were left out.
func (d *Declaration) Open(settings *config.Node, sources map[string]string) (Editable, problem.List) {
	o := newOpener()
	o.credential = func(f *config.Field, setting *config.Node, where place) any {
		for _, name := range append(where.former, where.name) {
			if text, replaced := sources[name]; replaced {
				setting, _ = yamldoc.Parse(where.name, []byte(text)) // noteSource wrote it.
			}
		}
		if stored := setting.Get(sourcekind.StoredKey); stored != nil && sources != nil {
			return o.hold(f, setting, where, Held{Key: sourcekind.StoredKey, Body: config.NewSensitive(jsonText(asTyped(stored)))})
		}
		if setting.Kind() == yamldoc.Null || reflect.DeepEqual(asTyped(setting), asTyped(f.Default)) {
			return nil
		}
		return o.source(f, setting, where)
	}
	return o.open(d, settings)
}

// An Edit is a config that came from a form.
type Edit struct {
	Editable
	// Faults are of settings that were left out.
	Faults problem.List
	// Refused are the sources that would read the machine that serves the form.
	Refused problem.List
}

// Edit takes apart a config that is not trusted. A credential that is {stored: true} keeps what present
// holds, or else what deployed does. One that is left out keeps what present holds; null removes it.
func (d *Declaration) Edit(settings *config.Node, present, deployed map[string]Held) Edit {
	var edit Edit
	o := newOpener()
	o.credential = func(f *config.Field, setting *config.Node, where place) any {
		held, isHeld := heldAt(present, where)
		switch {
		case setting == nil && isHeld:
			return o.hold(f, yamldoc.FromValue(map[string]any{"username": held.Username}, where.at), where, held)
		case setting.Kind() == yamldoc.Null:
			return nil
		case setting.Get(string(config.SourceFromEnv)) != nil || setting.Get(string(config.SourceFromFile)) != nil:
			edit.Refused.Add(where.at, where.name,
				"fromEnv and fromFile are refused here, as they would read the machine that serves the console",
				"enter the value, or use an existing Secret")
			return nil
		case setting.Get(sourcekind.StoredKey) == nil:
			return o.entered(f, setting, where)
		}
		if !isHeld {
			held, isHeld = deployed[where.name]
		}
		if !isHeld || hasSourceBesideStored(setting) {
			o.problems.Add(where.at, where.name, "has no stored value to keep, or has another source beside it",
				"enter the value, or choose one other source")
			return nil
		}
		return o.hold(f, setting, where, held)
	}
	edit.Editable, edit.Faults = o.open(d, settings)
	return edit
}

// hasSourceBesideStored reports whether a setting that says {stored: true} has any further key but a username.
func hasSourceBesideStored(setting *config.Node) bool {
	allowed := 1
	if setting.Get("username") != nil {
		allowed++
	}
	return len(setting.Entries()) > allowed
}

// heldAt also looks under former names, as a draft may be older than the Application.
func heldAt(all map[string]Held, where place) (held Held, isHeld bool) {
	for _, name := range append(where.former, where.name) {
		if found, has := all[name]; has {
			held = found
			isHeld = true
		}
	}
	return held, isHeld
}
