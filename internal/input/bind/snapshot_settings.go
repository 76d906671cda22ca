package bind

import (
	"reflect"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// Reassemble puts a Snapshot's sources back among its settings, which gives the config of an Installation's file.
// A source that is the field's default is left out.
func (d *Declaration) Reassemble(settings *config.Node, sources map[string]string) (map[string]any, error) {
	o := newOpener()
	o.credential = func(f *config.Field, _ *config.Node, where place) any {
		setting, _ := yamldoc.Parse(where.name, []byte(sources[where.name])) // noteSource wrote it.
		setting, keptAs := sourcekind.SplitKeptAs(setting)
		var source any
		switch {
		case setting.Kind() == yamldoc.Null || reflect.DeepEqual(asTyped(setting), asTyped(f.Default)):
		case setting.Get(sourcekind.StoredKey) != nil:
			source = asTyped(setting)
		default:
			source = o.source(f, setting, where)
		}
		return o.identified(source, where, keptAs)
	}
	editable, problems := o.open(d, settings)
	return editable.Settings, problems.Err()
}
