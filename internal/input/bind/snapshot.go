package bind

import (
	"encoding/json"
	"strconv"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Snapshot is a bound config with no credential's value; see render.Snapshot. History stores it.
type Snapshot struct {
	Settings    map[string]any
	Sources     map[string]string
	FormerPaths map[string][]string
}

// noteSource puts a credential's source into the snapshot. For an inline source, it says only where the value is stored.
func (b *binder) noteSource(c *Credential, setting *config.Node) {
	source := asTyped(setting)
	if c.Kind.IsInline() {
		source = c.Stored()
	}
	text, err := json.Marshal(source)
	b.problems.AddError(c.At, c.Path, err)
	snapshot := &b.config.Snapshot
	snapshot.Sources[c.Path] = sourcekind.WithKeptAs(string(text), c.KeptAs)
	if len(c.FormerPaths) > 0 {
		if snapshot.FormerPaths == nil {
			snapshot.FormerPaths = map[string][]string{}
		}
		snapshot.FormerPaths[c.Path] = c.FormerPaths
	}
}

// asTyped keeps every scalar of a source as text, which is how it is read.
func asTyped(n *config.Node) any {
	if n.Kind() == yamldoc.Scalar {
		return n.Text()
	}
	if n.Kind() != yamldoc.Map {
		return nil
	}
	values := map[string]any{}
	for _, entry := range n.Entries() {
		values[entry.Key] = asTyped(entry.Value)
	}
	return values
}

// replacement returns the setting that Input.Sources has for a credential, or else the one that it is given.
func (b *binder) replacement(where place, setting *config.Node) *config.Node {
	text, isReplaced := b.Sources[where.name]
	if !isReplaced {
		return setting
	}
	replaced, err := yamldoc.Parse(where.at.File, []byte(text))
	b.problems.AddError(where.at, where.name, err)
	if replaced.Kind() == yamldoc.Null {
		return nil
	}
	return replaced
}

// operatorsSettings returns the plain values that the operator gave, or nil. A
// credential that is itself an item leaves an empty map, so that the item remains.
func (b *binder) operatorsSettings(value any, pointer string) any {
	where, located := b.places[pointer]
	if located && (!where.isSet || where.isCredential) {
		return nil
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = b.operatorsSettings(item, pointerTo(pointer, strconv.Itoa(i)))
		}
		return list
	case map[string]any:
		settings := map[string]any{}
		for key, item := range value {
			child := b.places[pointerTo(pointer, key)]
			if setting := b.operatorsSettings(item, pointerTo(pointer, key)); setting != nil {
				settings[key] = setting
			} else if child.isCredential && child.name == where.name+"["+key+"]" {
				settings[key] = map[string]any{}
			}
		}
		return settings
	}
	return value
}
