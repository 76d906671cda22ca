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
	// variables are those that are defined so far.
	variables map[string]variable
	// helpers are the entries of env that Lanyard adds, each of which reads one credential.
	helpers []manifest.Map
}

// A variable is what $(NAME) would expand to.
type variable struct {
	// segments is nil unless it holds a credential.
	segments []recipe.Segment
	// isLost says that its key has moved out of envFrom, and that env has its name for something else.
	// So $(NAME) can no longer reach the value.
	isLost bool
	// isLiteral says that the chart gave it as a value, not as a reference.
	isLiteral bool
}

func (c *container) rewire() {
	own := manifest.Maps(c.spec, "env")
	fromEnvFrom := c.rewireEnvFrom(own)
	for _, entry := range own {
		c.rewireVariable(entry)
	}
	c.rewireCommandLine()
	c.rewireProbesAndHooks()
	if len(c.helpers)+len(fromEnvFrom) > 0 {
		// The kubelet defines envFrom before env, and expands env in order.
		manifest.SetMaps(c.spec, "env", slices.Concat(c.helpers, fromEnvFrom, own))
	}
}

// rewireEnvFrom returns an entry of env for each variable that envFrom gave, and whose key has moved.
func (c *container) rewireEnvFrom(own []manifest.Map) []manifest.Map {
	moved := c.movedFromEnvFrom()
	var entries []manifest.Map
	for _, name := range manifest.SortedKeys(moved) {
		isOverridden := slices.ContainsFunc(own, func(entry manifest.Map) bool { return entry["name"] == name })
		if isOverridden {
			c.variables[name] = variable{segments: c.variables[name].segments, isLost: true}
		} else {
			entries = append(entries, readFrom(name, moved[name]))
		}
	}
	return entries
}

// movedFromEnvFrom defines the variables of envFrom. It returns the new location of those whose keys have moved.
func (c *container) movedFromEnvFrom() map[string]location {
	moved := map[string]location{}
	for _, source := range manifest.Maps(c.spec, "envFrom") {
		ref, _ := podspec.OfEnvFrom(source)
		prefix := manifest.Get[string](source, "prefix")
		d := c.byID[ref.DataID]
		if d == nil {
			c.warnOfLostOverride(ref, prefix, moved)
			continue
		}
		if d.isDerived {
			delete(ref.Node, "optional")
		}
		for key := range d.data {
			name := prefix + key
			c.variables[name] = d.variable(key)
			if to, hasMoved := d.moved[key]; hasMoved {
				moved[name] = to
			} else {
				delete(moved, name) // A later source overrides an earlier one.
			}
		}
	}
	return moved
}

// warnOfLostOverride is for a source of envFrom whose keys are not known. The moved variables are now in env, which wins over it.
func (c *container) warnOfLostOverride(later podspec.Reference, prefix string, moved map[string]location) {
	for _, name := range manifest.SortedKeys(moved) {
		fields := recipe.Fields(c.variables[name].segments)
		if strings.HasPrefix(name, prefix) && len(fields) > 0 {
			c.warnings.Add(problem.Position{}, strings.Join(fields, ", "),
				fmt.Sprintf("%s: %s %s comes later in envFrom, but can no longer override %s", c.object, later.Kind, later.Name, name),
				"if it has that key, bind the field to it with secretRef")
		}
	}
}

func (d *dataObject) variable(key string) variable {
	if value := d.value(key); value != nil && len(recipe.Fields(value.Segments)) > 0 {
		return variable{segments: value.Segments}
	}
	return variable{}
}

// readFrom returns an entry of env.
func readFrom(name string, from location) manifest.Map {
	return manifest.Map{"name": name, "valueFrom": valueFrom(from)}
}

func valueFrom(from location) manifest.Map { return manifest.Map{"secretKeyRef": from.selector()} }

// rewireVariable rewires one entry of env, and defines its variable for the entries after it.
func (c *container) rewireVariable(entry manifest.Map) {
	name := manifest.Get[string](entry, "name")
	if ref, ok := podspec.OfVariable(entry); ok {
		c.variables[name] = c.rewireKeyReference(entry, ref)
		return
	}
	t, ok := c.read(entry["value"])
	c.variables[name] = variable{}
	if !ok {
		return
	}
	if !slices.ContainsFunc(t.segments, isExpansion) {
		c.variables[name] = variable{segments: unescaped(t.segments), isLiteral: t.isTraced}
	}
	encoded, changed := t.encode(syntax.Hint{Syntax: c.declaredSyntax(c.object, name)})
	switch {
	case !changed:
		return
	case hidesExpansion(encoded):
		entry["value"] = t.refused()
	case len(encoded) == 1:
		delete(entry, "value")
		entry["valueFrom"] = valueFrom(c.deliver(encoded, c.subject(), helperName(encoded[0])))
	default:
		entry["value"] = c.write(encoded, c.kubeletReference)
	}
}

func (c *container) rewireKeyReference(entry manifest.Map, ref podspec.Reference) variable {
	d := c.byID[ref.DataID]
	if d == nil {
		return variable{}
	}
	if to, moved := d.moved[ref.Key()]; moved {
		entry["valueFrom"] = valueFrom(to)
	} else if d.mustWaitFor(ref.Key()) {
		delete(ref.Node, "optional")
	}
	return d.variable(ref.Key())
}

// subject is what the Secret of the container's derived values is named after.
func (c *container) subject() string { return strings.ToLower(c.object.Kind()) + "/" + c.object.Name() }
