// Package rewire takes the credentials out of traced objects. Where a whole
// value lands, the consumer is pointed at the credential's own Secret. Where a
// value lands within other text, a recipe is written that derives that text.
// A value that allows neither stays in its object, for Seal and Check to report.
package rewire

import (
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Input is the traced objects of all components, since one may read the Secrets of another.
type Input struct {
	Installation, Namespace string
	Objects                 []*manifest.Object
	Components              map[string]*config.Component
}

// Output is what takes their place.
type Output struct {
	Objects  []*manifest.Object
	Recipes  []recipe.Recipe
	Warnings problem.List
}

// Rewire changes the objects in place.
func Rewire(in Input) Output {
	// A pod can only read the Secrets of its own namespace.
	local := slices.DeleteFunc(slices.Clone(in.Objects), func(o *manifest.Object) bool { return isOutside(o, in.Namespace) })
	r := &rewirer{Input: in, dataIndex: indexData(local), recipes: map[string]*recipe.Recipe{}}
	r.replaceChecksums()
	for _, d := range r.ordered {
		r.route(d)
	}
	for _, o := range local {
		for _, pod := range podspec.Pods(o) {
			r.rewirePod(o, pod)
		}
		for _, link := range podspec.Links(o) {
			r.rewireLink(link)
		}
	}
	out := Output{Objects: r.withoutUnneeded(local), Warnings: r.warnings}
	for _, name := range manifest.SortedKeys(r.recipes) {
		out.Recipes = append(out.Recipes, *r.recipes[name])
	}
	return out
}

// isOutside reports whether the object is in another namespace. A cluster-wide object is not.
func isOutside(o *manifest.Object, namespace string) bool {
	return o.Namespace() != namespace && o.Namespace() != ""
}

type rewirer struct {
	Input
	*dataIndex
	// recipes are by the name of their target.
	recipes  map[string]*recipe.Recipe
	warnings problem.List
}

// A location is a key of a Secret.
type location struct{ secret, key string }

func (l location) selector() manifest.Map { return manifest.Map{"name": l.secret, "key": l.key} }

// sourceOf returns the key that a segment reads.
func sourceOf(s recipe.Segment) location { return location{secret: s.Secret, key: s.Key} }

// deliver returns where a pod can read the segments. If they are one whole key, that is the key itself.
// Otherwise it is a derived key, in a Secret of Lanyard's that is named after the subject.
func (r *rewirer) deliver(segments []recipe.Segment, subject, key string) location {
	if isWhole(segments) {
		return sourceOf(segments[0])
	}
	name := names.Object(r.Installation, names.Derived, subject)
	if r.recipes[name] == nil {
		r.recipes[name] = &recipe.Recipe{Target: recipe.Target{Name: name}, Keys: map[string][]recipe.Segment{}}
	}
	r.recipes[name].Keys[key] = segments
	return location{name, key}
}

func isWhole(segments []recipe.Segment) bool { return len(segments) == 1 && segments[0].IsWhole() }

func (r *rewirer) rewirePod(o *manifest.Object, pod podspec.Pod) {
	for _, spec := range pod.Containers() {
		c := &container{rewirer: r, object: o, spec: spec, variables: map[string]variable{}}
		c.rewire()
	}
	for _, volume := range manifest.Maps(pod.Spec, "volumes") {
		r.rewireVolume(volume)
	}
}

// withoutUnneeded returns all objects but the Secrets that sync now makes,
// and the Secrets and ConfigMaps that have lost every key and every reader.
func (r *rewirer) withoutUnneeded(local []*manifest.Object) []*manifest.Object {
	isReferenced := referencedBy(local)
	unneeded := map[*manifest.Object]bool{}
	for _, d := range r.ordered {
		for _, o := range d.objects {
			isEmptied := len(d.moved) > 0 && len(o.Data()) == 0
			unneeded[o] = d.isDerived || isEmptied && !isReferenced[d.DataID]
		}
	}
	return slices.DeleteFunc(r.Objects, func(o *manifest.Object) bool { return unneeded[o] })
}

// referencedBy returns the Secrets and ConfigMaps that the objects name.
func referencedBy(objects []*manifest.Object) map[podspec.DataID]bool {
	referenced := map[podspec.DataID]bool{}
	for _, o := range objects {
		for _, pod := range podspec.Pods(o) {
			for _, read := range pod.Reads(func(podspec.DataID) []string { return nil }) {
				referenced[read.DataID] = true
			}
		}
		for _, link := range podspec.Links(o) {
			referenced[link.DataID] = true
		}
	}
	return referenced
}
