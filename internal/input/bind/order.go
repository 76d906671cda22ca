package bind

import (
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
)

// A scope is a tree of fields that expressions reach through one variable: config, or item.
type scope struct {
	env      *expr.Env
	variable string
	// slots are its fields, groups flattened, each after those that it reads.
	slots []*slot
}

// A slot is one declared field.
type slot struct {
	field  *config.Field
	parent *slot
	// path leads to the field from its scope.
	path string
	// declared leads to it from config, with [] for each item on the way.
	declared string
	// reads are those of its condition, its default and its items.
	reads []expr.Read
	// item declares the items of an array or a map.
	item *slot
	// members are the fields of an item that is a group.
	members *scope
}

// itemOf returns the slot of an array's or a map's items, also where they are not declared.
func itemOf(s *slot) *slot {
	if s.item == nil {
		return &slot{field: s.field.Item()}
	}
	return s.item
}

// formerPaths returns the paths that the field has had within its scope. The
// first is its oldest, and names its Secret.
func (s *slot) formerPaths() []string {
	paths := slices.Clone(s.field.RenamedFrom)
	if s.parent == nil {
		return paths
	}
	for _, parent := range s.parent.formerPaths() {
		paths = append(paths, parent+"."+s.field.Name)
	}
	// A lone name may also have been meant as a former name within the same group.
	for _, former := range s.field.RenamedFrom {
		if !strings.Contains(former, ".") {
			paths = append(paths, s.parent.path+"."+former)
		}
	}
	// The field may have had its former name already while its group had one too.
	for _, former := range s.field.RenamedFrom {
		name := strings.TrimPrefix(former, s.parent.path+".")
		for _, parent := range s.parent.formerPaths() {
			if path := parent + "." + name; !strings.Contains(name, ".") && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// sort orders the slots for evaluation, reports cycles, and returns the reads of config from within an item.
func (s *scope) sort(problems *problem.List) (outside []expr.Read) {
	var sorted []*slot
	done := map[*slot]bool{}
	var visit func(current *slot, trail []*slot)
	visit = func(current *slot, trail []*slot) {
		if start := slices.Index(trail, current); start >= 0 {
			reportCycle(append(trail[start:], current), problems)
			return
		}
		if done[current] {
			return
		}
		for _, needed := range s.needs(current) {
			visit(needed, append(slices.Clip(trail), current))
		}
		done[current] = true
		sorted = append(sorted, current)
	}
	for _, current := range s.slots {
		visit(current, nil)
		for _, read := range current.reads {
			if !within(read.Path, "item") {
				outside = append(outside, read)
			}
		}
	}
	s.slots = sorted
	return outside
}

// needs returns the slots that must be bound before the current one.
func (s *scope) needs(current *slot) []*slot {
	var needed []*slot
	if current.parent != nil {
		needed = append(needed, current.parent)
	}
	for _, read := range current.reads {
		for _, other := range s.slots {
			path := s.variable + "." + other.path
			readsIntoIt := within(read.Path, path)
			readsItsWholeGroup := !read.PresenceOnly && within(path, read.Path)
			if readsIntoIt || readsItsWholeGroup {
				needed = append(needed, other)
			}
		}
	}
	return needed
}

// within reports whether path is ancestor or lies below it.
func within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func reportCycle(cycle []*slot, problems *problem.List) {
	paths := make([]string, len(cycle))
	for i, s := range cycle {
		paths[i] = s.declared
	}
	problems.Add(cycle[0].field.At(), paths[0], "its when or default depends on itself: "+strings.Join(paths, " → "), "break the cycle")
}
