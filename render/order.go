package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// inDependencyOrder keeps the Application's order wherever dependsOn allows.
func inDependencyOrder(components []*component, problems *problem.List) []*component {
	byName := map[string]*component{}
	for _, c := range components {
		byName[c.Name] = c
	}
	var sorted []*component
	var visit func(c *component, trail []string)
	visit = func(c *component, trail []string) {
		if start := slices.Index(trail, c.Name); start >= 0 {
			cycle := strings.Join(append(trail[start:], c.Name), " → ")
			problems.Add(c.At("dependsOn"), c.field("dependsOn"), "components depend on each other: "+cycle, "break the cycle")
			return
		}
		if slices.Contains(sorted, c) {
			return
		}
		for _, name := range c.DependsOn {
			if byName[name] == nil {
				problems.Add(c.At("dependsOn"), c.field("dependsOn"), fmt.Sprintf("there is no component %q", name),
					problem.Suggest(name, manifest.SortedKeys(byName)))
			} else {
				visit(byName[name], append(slices.Clip(trail), c.Name))
			}
		}
		sorted = append(sorted, c)
	}
	for _, c := range components {
		visit(c, nil)
	}
	return sorted
}

// componentsOf describes the enabled components for a Result.
func (r *Renderer) componentsOf(traced []*renderedComponent) []Component {
	enabled := map[string]bool{}
	for _, c := range traced {
		enabled[c.Name] = true
	}
	var components []Component
	for _, c := range traced {
		timeout, _ := time.ParseDuration(c.Timeout) // It was checked with the Application.
		components = append(components, Component{
			Name:      c.Name,
			DependsOn: r.enabledDependencies(c.component, enabled),
			Timeout:   timeout,
			Release:   c.release,
			Fields:    c.fields,
			Notes:     c.notes,
		})
	}
	return components
}

// enabledDependencies puts the dependencies of each disabled component in its place.
func (r *Renderer) enabledDependencies(c *component, enabled map[string]bool) []string {
	var found []string
	for _, other := range r.components {
		if !slices.Contains(c.DependsOn, other.Name) {
			continue
		}
		if enabled[other.Name] {
			found = append(found, other.Name)
		} else {
			found = append(found, r.enabledDependencies(other, enabled)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// inApplyOrder puts Namespaces and CRDs first, then Lanyard's own objects, then each component's in Helm's order.
func inApplyOrder(objects []*manifest.Object, components []Component) []*manifest.Object {
	position := map[string]int{"": -1}
	for i, c := range components {
		position[c.Name] = i
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b *manifest.Object) int {
		return cmp.Or(
			cmp.Compare(foundationRank(a), foundationRank(b)),
			cmp.Compare(position[a.Component], position[b.Component]),
			cmp.Compare(phaseOf(a), phaseOf(b)),
			cmp.Compare(kindRank(a), kindRank(b)),
		)
	})
}

// foundationRank puts first what other objects cannot exist without.
func foundationRank(o *manifest.Object) int {
	switch {
	case o.Is("Namespace"):
		return 0
	case o.IsCRD():
		return 1
	}
	return 2
}

// A phase is a part of one component's apply.
type phase int

const (
	preHooks phase = iota
	ordinaryObjects
	postHooks
)

func phaseOf(o *manifest.Object) phase {
	switch {
	case !o.IsHook():
		return ordinaryObjects
	case strings.Contains(o.Annotation(release.HookAnnotation), "pre-"):
		return preHooks
	}
	return postHooks
}

// kindRank follows Helm, which puts the kinds that it does not know last.
func kindRank(o *manifest.Object) int {
	if i := slices.Index(releaseutil.InstallOrder, o.Kind()); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}
