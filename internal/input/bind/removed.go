package bind

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// eachItem follows the name of an array or a map in the path of a removed field.
const eachItem = "[]"

var removedPath = regexp.MustCompile(`^(\w+(\[\])*\.)*\w+$`)

// CheckRemovedFields refuses a path whose setting some field would still read.
func (d *Declaration) CheckRemovedFields(app *config.Application) error {
	var problems problem.List
	inUse := pathsOf(d.root, "")
	for _, path := range slices.Sorted(maps.Keys(app.RemovedFields)) {
		at, field := app.At("removedFields", path), "removedFields."+path
		i := slices.IndexFunc(inUse, func(used string) bool { return within(used, path) })
		switch {
		case !removedPath.MatchString(path):
			problems.Add(at, field, "is not the path of a field", "write it like cache.size, or like users[].shell for a field of each item")
		case strings.HasPrefix(path, "config.") && app.Config.Get("config") == nil:
			problems.Add(at, field, "a removed path does not start with config.", "write "+strings.TrimPrefix(path, "config."))
		case i >= 0:
			problems.Add(at, field, fmt.Sprintf("%q is still the path or a former path of a field", inUse[i]), "list only what no field reads any more")
		}
	}
	return problems.Err()
}

// pathsOf returns the present and the former paths of a scope's fields, and of those of their items.
func pathsOf(s *scope, prefix string) (paths []string) {
	for _, current := range s.slots {
		for _, path := range append(current.formerPaths(), current.path) {
			path = prefix + path
			paths = append(paths, path)
			for item := current.item; item != nil; item = item.item {
				path += eachItem
				if item.members != nil {
					paths = append(paths, pathsOf(item.members, path+".")...)
				}
			}
		}
	}
	return paths
}

// withoutRemoved returns the settings less those of the removed fields, and warns of each. It shows none, as one may be a credential.
func (b *binder) withoutRemoved(settings *config.Node) *config.Node {
	for _, path := range slices.Sorted(maps.Keys(b.RemovedFields)) {
		steps := strings.Split(strings.ReplaceAll(path, eachItem, "."+eachItem), ".")
		advice := cmp.Or(strings.TrimSpace(b.RemovedFields[path]), "delete it")
		settings = without(settings, steps, func(at problem.Position) {
			b.config.Warnings.Add(at, "config."+path, "has been removed, and its setting is ignored", advice)
		})
	}
	return settings
}

// without also removes the maps that it leaves empty, as one may be a group that is gone.
func without(n *config.Node, steps []string, found func(problem.Position)) *config.Node {
	step, rest := steps[0], steps[1:]
	if step == eachItem {
		return yamldoc.WithEach(n, func(_ string, item *config.Node) *config.Node { return without(item, rest, found) })
	}
	setting := n.Get(step)
	if setting == nil {
		return n
	}
	if len(rest) == 0 {
		found(n.At(step))
		return yamldoc.Without(n, step)
	}
	inner := without(setting, rest, found)
	if len(inner.Entries()) == 0 && len(setting.Entries()) > 0 {
		return yamldoc.Without(n, step)
	}
	return yamldoc.With(n, step, inner)
}
