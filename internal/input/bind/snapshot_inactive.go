package bind

import (
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// noteInactive adds the settings of the fields whose conditions are false to the snapshot.
// The history then has them for whoever switches those fields on again.
func (b *binder) noteInactive(d *Declaration) {
	snapshot := &b.config.Snapshot
	o := newOpener()
	o.credential = func(f *config.Field, setting *config.Node, where place) any {
		if _, isBound := snapshot.Sources[where.name]; !isBound {
			if source := b.inactiveSource(f, b.replacement(where, setting), where); source != "" {
				snapshot.Sources[where.name] = source
			}
		}
		return nil
	}
	all, _ := o.open(d, b.Installation.Config.Reveal()) // What is faulty is left out, and matters only once its field is on.
	addMissing(snapshot.Settings, all.Settings)
}

// inactiveSource returns a setting as noteSource would, or "". It reads no variable and no file, and passes on no inline value.
func (b *binder) inactiveSource(f *config.Field, setting *config.Node, where place) string {
	setting, keptAs := sourcekind.SplitKeptAs(setting)
	if setting.Kind() == yamldoc.Null {
		return sourcekind.WithKeptAs("", keptAs)
	}
	c := sourcekind.Read(sourcekind.Input{
		Path:         where.name,
		FormerPaths:  where.former,
		KeptAs:       keptAs,
		Field:        f,
		Setting:      setting,
		FromSnapshot: b.Sources[where.name] != "",
		Installation: b.Installation,
	}).Credential
	source := newOpener().source(f, setting, where)
	switch {
	case c.Kind.IsInline() && c.Secret != "":
		source = c.Stored()
	case c.Kind.IsInline() || source == nil:
		return sourcekind.WithKeptAs("", keptAs)
	}
	return sourcekind.WithKeptAs(jsonText(source), keptAs)
}

// addMissing copies into a tree of settings what it lacks of another.
func addMissing(into, from any) {
	switch from := from.(type) {
	case map[string]any:
		known, _ := into.(map[string]any)
		for key, setting := range from {
			if known[key] != nil {
				addMissing(known[key], setting)
			} else if known != nil {
				known[key] = setting
			}
		}
	case []any:
		known, _ := into.([]any)
		for i := range min(len(known), len(from)) {
			addMissing(known[i], from[i])
		}
	}
}
