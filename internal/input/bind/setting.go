package bind

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// setting finds what the operator wrote for a field, under its path or a former one.
func (b *binder) setting(s *slot, settings *config.Node, root place) (*config.Node, place) {
	steps := strings.Split(s.path, ".")
	where := root.child(firstKnown(settings.At(steps...), root.at), "."+s.path, steps...)
	where.former = formerNames(s, root)
	// A setting of the config is the operator's. One of an item is the operator's if the item is.
	isInItem := root.pointer != ""
	where.isOperatorsText = root.isOperatorsText || !isInItem
	setting := b.claim(s, settings, s.path)
	for _, former := range s.formerPaths() {
		old := b.claim(s, settings, former)
		switch {
		case old == nil || old == setting:
			continue
		case setting != nil && s.field.Type != config.TypeGroup:
			b.problems.Add(old.At(), root.name+"."+former, "is the former name of "+where.name+", which is set too", "remove one of them")
		default:
			setting = old
			where.at = old.At()
			// Where only its group has been renamed, the group has the warning.
			if slices.Contains(s.field.RenamedFrom, former) || s.parent == nil || len(s.parent.formerPaths()) == 0 {
				b.config.Warnings.Add(old.At(), root.name+"."+former, "has been renamed", "move it to "+where.name+spelling(s))
			}
		}
	}
	return setting, where
}

// spelling shows how a field within groups is written. It has no value, as that may be a credential.
func spelling(s *slot) string {
	if s.parent == nil {
		return ""
	}
	return ", as in " + strings.ReplaceAll(s.path, ".", ": {") + ": …" + strings.Repeat("}", strings.Count(s.path, "."))
}

// formerNames combines the renames of a field with those of the array that it is in.
func formerNames(s *slot, root place) []string {
	var former []string
	for _, prefix := range append(slices.Clone(root.former), root.name) {
		for _, path := range append(s.formerPaths(), s.path) {
			former = append(former, prefix+"."+path)
		}
	}
	return former[:len(former)-1]
}

// claim returns the setting at path, or nil, and notes that it is no unknown key.
// A group's setting that has keys is left for the group's fields to claim.
func (b *binder) claim(s *slot, settings *config.Node, path string) *config.Node {
	n := nodeAt(settings, strings.Split(path, "."))
	isEmpty := len(n.Entries()) == 0 && n.Kind() != yamldoc.Scalar
	if n != nil && (s.field.Type != config.TypeGroup || isEmpty) {
		b.claimed[n] = true
	}
	if n.Kind() == yamldoc.Null {
		return nil
	}
	return n
}

func nodeAt(n *config.Node, steps []string) *config.Node {
	for _, step := range steps {
		n = n.Get(step)
	}
	return n
}

// reportUnknown reports each setting that no field has claimed.
func (b *binder) reportUnknown(settings *config.Node, path string, fields config.Fields) {
	if settings.Kind() == yamldoc.Null || !b.decoder().Expect(settings, path, yamldoc.Map) {
		return
	}
	for _, entry := range settings.Entries() {
		f := fields.Get(entry.Key)
		switch {
		case f != nil && f.Type == config.TypeGroup:
			b.reportUnknown(entry.Value, path+"."+entry.Key, f.Fields)
		case b.claimed[entry.Value]:
			continue
		case b.holdsClaimed(entry.Value):
			// This is a group under a former name.
			b.reportUnknown(entry.Value, path+"."+entry.Key, nil)
		default:
			// Within { }, what follows a comma in an unquoted password is a key with no value.
			mayBeValue := entry.Value.Kind() == yamldoc.Null && slices.ContainsFunc(fields, (*config.Field).IsCredential)
			decoder := &yamldoc.Decoder{Problems: &b.problems, Discreet: mayBeValue}
			decoder.Unknown(entry, path, fields.Names())
		}
	}
}

func (b *binder) holdsClaimed(n *config.Node) bool {
	return b.claimed[n] || slices.ContainsFunc(n.Entries(), func(e yamldoc.Entry) bool { return b.holdsClaimed(e.Value) })
}
