package rewire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// HelperPrefix starts the names of the variables that Lanyard adds.
const HelperPrefix = "LANYARD_"

// A container is one container while it is rewired.
type container struct {
	*rewirer
	object *manifest.Object
	spec   manifest.Map
	// known are the variables that are defined so far.
	known map[string]variable
	// helpers are the variables that Lanyard adds.
	helpers []manifest.Map
}

// A variable is what $(NAME) would expand to.
type variable struct {
	// segments is nil unless it holds a credential.
	segments []recipe.Segment
	// lost says that it came from envFrom, and that env takes its name for something else.
	lost bool
	// literal says that the chart gave it as a value, not as a reference.
	literal bool
}

func (c *container) rewire() {
	own := manifest.Maps(c.spec, "env")
	explicit := c.envFrom(own)
	for _, entry := range own {
		c.entry(entry)
	}
	c.commandLine()
	c.hooksAndProbes()
	if len(c.helpers)+len(explicit) > 0 {
		// The kubelet defines envFrom before env, and expands env in order.
		manifest.SetMaps(c.spec, "env", slices.Concat(c.helpers, explicit, own))
	}
}

// envFrom returns an env entry for each variable that envFrom gave, and whose key has moved.
func (c *container) envFrom(own []manifest.Map) []manifest.Map {
	winners := map[string]location{}
	for _, source := range manifest.Maps(c.spec, "envFrom") {
		ref, _ := podspec.OfEnvFrom(source)
		h, prefix := c.holders[ref.Holder], manifest.Get[string](source, "prefix")
		if h == nil {
			c.warnOfLostOverride(ref, prefix, winners)
			continue
		}
		if h.derived {
			delete(ref.Node, "optional")
		}
		for key := range h.data {
			delete(winners, prefix+key)
			if c.known[prefix+key] = h.variable(key); h.moved[key] != (location{}) {
				winners[prefix+key] = h.moved[key]
			}
		}
	}
	var entries []manifest.Map
	for _, name := range manifest.SortedKeys(winners) {
		if slices.ContainsFunc(own, func(entry manifest.Map) bool { return entry["name"] == name }) {
			c.known[name] = variable{segments: c.known[name].segments, lost: true}
		} else {
			entries = append(entries, readFrom(name, winners[name]))
		}
	}
	return entries
}

func (c *container) warnOfLostOverride(later podspec.Reference, prefix string, winners map[string]location) {
	for _, name := range manifest.SortedKeys(winners) {
		if fields := recipe.Fields(c.known[name].segments); strings.HasPrefix(name, prefix) && len(fields) > 0 {
			c.warnings.Add(problem.Position{}, strings.Join(fields, ", "),
				fmt.Sprintf("%s: %s %s comes later in envFrom, but can no longer override %s", c.object, later.Kind, later.Name, name),
				"if it has that key, bind the field to it with secretRef")
		}
	}
}

func (h *holder) variable(key string) variable {
	if value := h.value(key); value != nil && len(recipe.Fields(value.Segments)) > 0 {
		return variable{segments: value.Segments}
	}
	return variable{}
}

func readFrom(name string, from location) manifest.Map {
	return manifest.Map{"name": name, "valueFrom": manifest.Map{"secretKeyRef": from.selector()}}
}

func (c *container) entry(entry manifest.Map) {
	name := manifest.Get[string](entry, "name")
	if ref, ok := podspec.OfVariable(entry); ok {
		c.known[name] = c.keyReference(entry, ref)
		return
	}
	t, ok := c.read(entry["value"])
	if c.known[name] = (variable{}); !ok {
		return
	}
	if !slices.ContainsFunc(t.segments, isExpansion) {
		c.known[name] = variable{segments: unescaped(t.segments), literal: t.traced}
	}
	placed, changed := t.place(syntax.Hint{Syntax: c.declaredSyntax(c.object, name)})
	switch {
	case !changed:
	case len(placed) == 1 && expressible(placed):
		delete(entry, "value")
		entry["valueFrom"] = readFrom(name, c.deliver(placed, c.subject(), helperName(placed[0])))["valueFrom"]
	case expressible(placed):
		entry["value"] = c.write(placed, nil)
	default:
		entry["value"] = t.refused()
	}
}

func (c *container) keyReference(entry manifest.Map, ref podspec.Reference) variable {
	h := c.holders[ref.Holder]
	if h == nil {
		return variable{}
	}
	if to, moved := h.moved[ref.Key()]; moved {
		entry["valueFrom"] = manifest.Map{"secretKeyRef": to.selector()}
	} else if h.mustWaitFor(ref.Key()) {
		delete(ref.Node, "optional")
	}
	return h.variable(ref.Key())
}

func (c *container) subject() string { return strings.ToLower(c.object.Kind()) + "/" + c.object.Name() }
