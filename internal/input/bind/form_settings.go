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
	// Identities has that of every credential, set or not, by path.
	Identities map[string]string
}

// A Held is the source of an inline credential.
type Held struct {
	// Key names the source, and Body is its JSON.
	Key      string
	Body     config.Sensitive
	Username string
	// Entered says that it came from a form, so that nothing else has it.
	Entered bool
	// IsPartial says that it has only some parts, and keeps the others of Rest. Rest is nil if that value is gone.
	IsPartial bool
	Rest      *Held
	// RestValues are those of Rest, by part. Until they have been read, Rest stands in for the whole.
	RestValues map[string]config.Sensitive

	// lacks names the parts that a partial value keeps.
	lacks  []string
	keptAs string
}

// Entered holds a value, given as the JSON of a scalar or of a map by part.
func Entered(body string) Held {
	return Held{Key: string(config.SourceValue), Body: config.NewSensitive(body), Entered: true}
}

// Sources returns the held credentials as Input.Sources.
func (e Editable) Sources() map[string]string {
	sources := map[string]string{}
	for path, held := range e.Held {
		sources[path] = held.source()
	}
	return sources
}

func (h Held) source() string {
	given := h
	switch {
	case h.IsPartial && h.Rest != nil && h.RestValues == nil:
		given = *h.Rest
	case h.IsPartial:
		given.Body = config.NewSensitive(h.whole())
	}
	source := map[string]any{given.Key: json.RawMessage(given.Body.Reveal())}
	if given.Username != "" {
		source["username"] = given.Username
	}
	return sourcekind.WithKeptAs(jsonText(source), h.keptAs)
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
		setting, keptAs := sourcekind.SplitKeptAs(setting)
		var shown any
		switch stored := setting.Get(sourcekind.StoredKey); {
		case stored != nil && sources != nil:
			shown = o.hold(f, setting, where, Held{Key: sourcekind.StoredKey, Body: config.NewSensitive(jsonText(asTyped(stored)))})
		case setting.Kind() != yamldoc.Null && !reflect.DeepEqual(asTyped(setting), asTyped(f.Default)):
			shown = o.source(f, setting, where)
		}
		return o.identified(shown, where, keptAs)
	}
	return o.open(d, settings)
}

// StoredSetting returns the setting of a held value that is in its Secret, in the form that history has. It is nil for any other.
func (h Held) StoredSetting() (setting map[string]any) {
	if h.Key == sourcekind.StoredKey {
		_ = json.Unmarshal([]byte(h.source()), &setting) // source returns a map.
	}
	return setting
}

// WithoutRemoved returns settings less those of an Application's removed fields, and the vendor's advice for each.
func WithoutRemoved(settings *config.Node, removedFields map[string]string) (*config.Node, problem.List) {
	b := &binder{Input: Input{RemovedFields: removedFields}, config: &Config{}}
	settings = b.withoutRemoved(settings)
	return settings, b.config.Warnings
}
