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
	where := root.child("."+s.path, strings.Join(steps, "\x00"), firstKnown(settings.At(steps...), root.at))
	where.former = formerNames(s, root)
	where.byOperator = where.byOperator || root.pointer == ""
	given := b.claim(s, settings, s.path)
	for _, former := range s.formerPaths() {
		old := b.claim(s, settings, former)
		switch {
		case old == nil || old == given:
		case given != nil && s.field.Type != config.TypeGroup:
			b.problems.Add(old.At(), root.name+"."+former, "is the former name of "+where.name+", which is set too", "remove one of them")
		default:
			given, where.at = old, old.At()
			if slices.Contains(s.field.RenamedFrom, former) || s.parent == nil || len(s.parent.formerPaths()) == 0 {
				b.config.Warnings.Add(old.At(), root.name+"."+former, "has been renamed", "move it to "+where.name)
			}
		}
	}
	return given, where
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

// claim returns the setting at path, or nil. A group's setting is claimed key by key, by its fields.
func (b *binder) claim(s *slot, settings *config.Node, path string) *config.Node {
	n := settings
	for step := range strings.SplitSeq(path, ".") {
		n = n.Get(step)
	}
	if n != nil && (s.field.Type != config.TypeGroup || len(n.Entries()) == 0 && n.Kind() != yamldoc.Scalar) {
		b.claimed[n] = true
	}
	if n.Kind() == yamldoc.Null {
		return nil
	}
	return n
}

func (b *binder) reportUnknown(settings *config.Node, path string, fields config.Fields) {
	if settings.Kind() == yamldoc.Null || !b.decoder().Expect(settings, path, yamldoc.Map) {
		return
	}
	for _, entry := range settings.Entries() {
		switch f := fields.Get(entry.Key); {
		case f != nil && f.Type == config.TypeGroup:
			b.reportUnknown(entry.Value, path+"."+entry.Key, f.Fields)
		case b.claimed[entry.Value]:
		case b.holdsClaimed(entry.Value):
			b.reportUnknown(entry.Value, path+"."+entry.Key, nil)
		default:
			// Within { }, what follows a comma in an unquoted password is a key with no value.
			mayBeValue := entry.Value.Kind() == yamldoc.Null && slices.ContainsFunc(fields, (*config.Field).IsCredential)
			(&yamldoc.Decoder{Problems: &b.problems, Discreet: mayBeValue}).Unknown(entry, path, fields.Names())
		}
	}
}

func (b *binder) holdsClaimed(n *config.Node) bool {
	return b.claimed[n] || slices.ContainsFunc(n.Entries(), func(e yamldoc.Entry) bool { return b.holdsClaimed(e.Value) })
}
