package history

import (
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// latestSources gives each credential the source that it has in the last of the configs that has it, under any name.
func latestSources(old map[string]string, configs []*Config) map[string]string {
	sources := map[string]string{}
	maps.Copy(sources, old)
	// oldPath maps each name that a credential has been known by to its path in old.
	oldPath := map[string]string{}
	for path, source := range old {
		oldPath[knownAs(path, source)] = path
	}
	for _, stored := range configs {
		for field, path := range stored.successors(oldPath) {
			source := stored.Snapshot.Sources[path]
			if sourcekind.KeptAsIn(source) == "" && field != path {
				source = sourcekind.WithKeptAs(source, sourcekind.KeptAsIn(old[field]))
			}
			sources[field] = source
			for _, alias := range stored.Paths(path) {
				oldPath[alias] = field
			}
		}
	}
	return sources
}

// successors maps paths of an older config to those that the same credentials have in c.
// A credential that is new takes over the place at its own path, unless the one that was there lives on.
// One that has a keptAs takes over nothing: it says that it is another item's, whatever that item is named now.
func (c *Config) successors(oldPath map[string]string) map[string]string {
	successors := map[string]string{}
	var unknown []string
	for _, path := range manifest.SortedKeys(c.Snapshot.Sources) {
		aliases := c.Paths(path)
		if i := slices.IndexFunc(aliases, func(alias string) bool { return oldPath[alias] != "" }); i >= 0 {
			successors[oldPath[aliases[i]]] = path
		} else if sourcekind.KeptAsIn(c.Snapshot.Sources[path]) == "" {
			unknown = append(unknown, path)
		}
	}
	for _, path := range unknown {
		if successors[path] == "" {
			successors[path] = path
		}
	}
	return successors
}

// knownAs returns the path that a credential is known by from one revision to the next.
func knownAs(path, source string) string {
	if keptAs := sourcekind.KeptAsIn(source); keptAs != "" {
		return "config." + keptAs
	}
	return path
}

// keepKeys gives an installation the keys and the Secrets that have replaced its own in a later one.
func keepKeys(installation, later *config.Installation) {
	if later.Verify != nil {
		installation.Verify = later.Verify
	}
	if later.Images.PullSecret != "" && installation.Images.PullSecret != "" && later.Images.Registry == installation.Images.Registry {
		installation.Images.PullSecret = later.Images.PullSecret
	}
	if later.Console.TLSSecret != "" && installation.Console.TLSSecret != "" {
		installation.Console.TLSSecret = later.Console.TLSSecret
	}
}
