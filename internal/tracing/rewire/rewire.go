// Package rewire takes the stand-ins out of traced objects. Where a whole
// value lands, the consumer is pointed at the credential's own Secret; anything
// else becomes a recipe. What can be neither is left for Seal and its Check.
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
	r := &rewirer{Input: in, holders: map[podspec.Holder]*holder{}, recipes: map[string]*recipe.Recipe{}}
	// References cannot cross namespaces.
	local := slices.DeleteFunc(slices.Clone(in.Objects), func(o *manifest.Object) bool { return o.Namespace() != in.Namespace && o.Namespace() != "" })
	r.findHolders(local)
	r.findReaders(local)
	r.stampChecksums()
	for _, h := range r.ordered {
		r.route(h)
	}
	for _, o := range local {
		for _, pod := range podspec.Pods(o) {
			r.pod(o, pod)
		}
		for _, link := range podspec.Links(o) {
			r.relink(link)
		}
	}
	out := Output{Objects: r.withoutSpentHolders(local), Warnings: r.warnings}
	for _, name := range manifest.SortedKeys(r.recipes) {
		out.Recipes = append(out.Recipes, *r.recipes[name])
	}
	return out
}

type rewirer struct {
	Input
	holders map[podspec.Holder]*holder
	ordered []*holder
	// recipes are by the name of their target.
	recipes  map[string]*recipe.Recipe
	warnings problem.List
}

// A location is a key of a Secret.
type location struct{ secret, key string }

func (l location) selector() manifest.Map { return manifest.Map{"name": l.secret, "key": l.key} }

// deliver returns where a pod can read the segments: their source if they are
// one whole key, or else a derived key in a Secret of Lanyard's for that subject.
func (r *rewirer) deliver(segments []recipe.Segment, subject, key string) location {
	if isWhole(segments) {
		return location{segments[0].Secret, segments[0].Key}
	}
	name := names.Object(r.Installation, names.Derived, subject)
	if r.recipes[name] == nil {
		r.recipes[name] = &recipe.Recipe{Target: recipe.Target{Name: name}, Keys: map[string][]recipe.Segment{}}
	}
	r.recipes[name].Keys[key] = segments
	return location{name, key}
}

func isWhole(segments []recipe.Segment) bool { return len(segments) == 1 && segments[0].IsWhole() }

func (r *rewirer) pod(o *manifest.Object, pod podspec.Pod) {
	for _, spec := range pod.Containers() {
		c := &container{rewirer: r, object: o, spec: spec, known: map[string]variable{}}
		c.rewire()
	}
	for _, volume := range manifest.Maps(pod.Spec, "volumes") {
		r.volume(volume)
	}
}

// withoutSpentHolders drops the Secrets that sync now makes whole, and the holders that lost every key and every reader.
func (r *rewirer) withoutSpentHolders(local []*manifest.Object) []*manifest.Object {
	named := map[podspec.Holder]bool{}
	for _, o := range local {
		for _, pod := range podspec.Pods(o) {
			for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
				named[read.Holder] = true
			}
		}
		for _, link := range podspec.Links(o) {
			named[link.Holder] = true
		}
	}
	spent := map[*manifest.Object]bool{}
	for _, h := range r.ordered {
		for _, o := range h.objects {
			spent[o] = h.derived || len(h.moved) > 0 && len(o.Data()) == 0 && !named[h.Holder]
		}
	}
	return slices.DeleteFunc(r.Objects, func(o *manifest.Object) bool { return spent[o] })
}
