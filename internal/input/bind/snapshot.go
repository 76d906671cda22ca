package bind

import (
	"encoding/json"
	"strconv"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Snapshot is a bound config with no credential's value; see render.Snapshot. History stores it.
type Snapshot struct {
	Settings    map[string]any
	Sources     map[string]string
	FormerPaths map[string][]string
}

func (b *binder) noteSource(c *Credential, setting *config.Node) {
	source := asTyped(setting)
	if c.Kind.IsInline() {
		source = c.Stored()
	}
	text, err := json.Marshal(source)
	b.problems.AddError(c.At, c.Path, err)
	snapshot := &b.config.Snapshot
	if snapshot.Sources[c.Path] = string(text); len(c.FormerPaths) > 0 {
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

// replacement returns the setting that Input.Sources has for a credential, if it has one.
func (b *binder) replacement(where place, given *config.Node) *config.Node {
	text, replaced := b.Sources[where.name]
	if !replaced {
		return given
	}
	setting, err := yamldoc.Parse(where.at.File, []byte(text))
	if b.problems.AddError(where.at, where.name, err); setting.Kind() == yamldoc.Null {
		return nil
	}
	return setting
}

// givenSettings returns the plain values that the operator gave, or nil. A
// credential that is itself an item leaves an empty map, so that the item remains.
func (b *binder) givenSettings(value any, pointer string) any {
	where, located := b.locations[pointer]
	if located && (!where.given || where.credential) {
		return nil
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = b.givenSettings(item, pointer+"\x00"+strconv.Itoa(i))
		}
		return list
	case map[string]any:
		settings := map[string]any{}
		for key, item := range value {
			child := b.locations[pointer+"\x00"+key]
			if given := b.givenSettings(item, pointer+"\x00"+key); given != nil {
				settings[key] = given
			} else if child.credential && child.name == where.name+"["+key+"]" {
				settings[key] = map[string]any{}
			}
		}
		return settings
	}
	return value
}
