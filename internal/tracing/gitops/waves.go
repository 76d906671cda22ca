package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A wave is a set of objects that are applied together. Argo CD starts on one only when the one before it is healthy.
type wave struct {
	// depth is the length of the longest chain of components that the objects depend on.
	depth  int
	phase  phase
	weight int
	// isJustAfter puts it between the wave with the same other fields and the next.
	isJustAfter bool
}

// The depths of the objects that come before every component.
const (
	foundationDepth = -2
	ownObjectsDepth = -1
)

type phase int

const (
	preHooks phase = iota
	ordinaryObjects
	postHooks
)

func compareWaves(a, b wave) int {
	return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.phase, b.phase), cmp.Compare(a.weight, b.weight),
		strings.Compare(strconv.FormatBool(a.isJustAfter), strconv.FormatBool(b.isJustAfter)))
}

// numberWaves returns each object's wave. twins are the objects that one stands for, whose turns it must be in time for.
func numberWaves(in Input, twins map[*manifest.Object][]*manifest.Object) (map[*manifest.Object]int, problem.List) {
	var warnings problem.List
	depths := depthsOf(in)
	waves := map[*manifest.Object]wave{}
	for _, o := range in.Objects {
		waves[o] = waveOf(o, depths[o.Component], in.IsUpgrade)
		for _, twin := range twins[o] {
			waves[o] = slices.MinFunc([]wave{waves[o], waveOf(twin, depths[twin.Component], in.IsUpgrade)}, compareWaves)
		}
		if waves[o].phase == postHooks && hasEvent(o, release.HookPreUpgrade) {
			warnings.Add(problem.Position{}, "component "+o.Component,
				fmt.Sprintf("%s runs after its component, though it is a pre-upgrade hook, since Argo CD also runs it in the first sync", o),
				"once the first sync is done, render with --is-upgrade")
		}
	}
	for _, o := range in.Objects {
		switch {
		case isRequest(o):
			waves[o] = waveOfRequest(o, in, waves, depths)
		case o.Component == "" && o.Kind() == "PushSecret":
			// It fails until the agent has made its Secret, and others should learn of a connection only once that works.
			waves[o] = wave{depth: len(in.Components)}
		}
	}
	sequence := slices.Compact(slices.SortedFunc(maps.Values(waves), compareWaves))
	numbers := map[*manifest.Object]int{}
	for o, w := range waves {
		numbers[o] = slices.Index(sequence, w)
	}
	return numbers, warnings
}

func waveOf(o *manifest.Object, depth int, isUpgrade bool) wave {
	switch {
	case o.IsCRD() || o.Is("Namespace"):
		return wave{depth: foundationDepth}
	case o.Component == "":
		return wave{depth: ownObjectsDepth}
	}
	// A weight that is no number is 0, as in Helm.
	weight, _ := strconv.Atoi(cmp.Or(o.Annotation(argoWave), o.Annotation(release.HookWeightAnnotation)))
	return wave{depth: depth, phase: phaseOf(o, isUpgrade), weight: weight}
}

// phaseOf has to choose, as Argo CD does not tell an install from an upgrade. A hook with pods that Helm
// would not run before an install may need its component, and so comes after it unless this is known to be an upgrade.
func phaseOf(o *manifest.Object, isUpgrade bool) phase {
	mayNeedComponent := len(podspec.Pods(o)) > 0 && !isUpgrade
	switch {
	case o.Annotation(argoHook) == "PreSync":
		return preHooks
	case !o.IsHook():
		return ordinaryObjects
	case hasEvent(o, release.HookPreUpgrade) && !mayNeedComponent:
		return preHooks
	case hasEvent(o, release.HookPreInstall) && (mayNeedComponent || !runsOnce(o) || !hasEvent(o, release.HookPostUpgrade)):
		return preHooks
	}
	return postHooks
}

// depthsOf counts, beside dependsOn, that a component comes after those that its credentials' Secrets come from.
func depthsOf(in Input) map[string]int {
	after := map[string][]string{}
	for _, c := range in.Components {
		after[c.Name] = slices.Clone(c.DependsOn)
	}
	var comesAfter func(name, other string) bool
	comesAfter = func(name, other string) bool {
		return name == other || slices.ContainsFunc(after[name], func(next string) bool { return comesAfter(next, other) })
	}
	for _, c := range in.Components {
		for _, maker := range makersFor(c, in) {
			if !comesAfter(maker, c.Name) {
				after[c.Name] = append(after[c.Name], maker)
			}
		}
	}
	depths := map[string]int{}
	for range in.Components {
		for name, others := range after {
			for _, other := range others {
				depths[name] = max(depths[name], depths[other]+1)
			}
		}
	}
	return depths
}

func makersFor(c Component, in Input) (makers []string) {
	for _, other := range in.Components {
		if slices.ContainsFunc(other.Makes, func(secret string) bool { return slices.Contains(c.Reads, secret) }) {
			makers = append(makers, other.Name)
		}
	}
	for _, o := range in.Objects {
		if isRequest(o) && slices.Contains(c.Reads, o.Name()) {
			for _, supplier := range suppliersOf(o, in.Objects) {
				makers = append(makers, supplier.Component)
			}
		}
	}
	return makers
}

// isRequest is true of the object that asks an operator for a credential's Secret, whose name it has.
func isRequest(o *manifest.Object) bool {
	return o.Component == "" && (o.Kind() == "ExternalSecret" || o.Kind() == "Certificate")
}

// suppliersOf returns the components' objects that are a request's CRD, or the issuer, store or generator that it names.
func suppliersOf(request *manifest.Object, objects []*manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return o.Component == "" || !manifest.Supplies(o.Content, request.Content)
	})
}

// waveOfRequest puts a request after its suppliers, or beside them where a pod of that wave needs its Secret.
func waveOfRequest(request *manifest.Object, in Input, waves map[*manifest.Object]wave, depths map[string]int) wave {
	needed := []wave{waves[request]}
	for _, supplier := range suppliersOf(request, in.Objects) {
		if supplier.IsCRD() {
			// The operator and its webhook come with the rest of that component.
			needed = append(needed, wave{depth: depths[supplier.Component], phase: ordinaryObjects})
		}
		needed = append(needed, waves[supplier])
	}
	last := slices.MaxFunc(needed, compareWaves)
	isReadByThen := func(c Component) bool {
		return slices.Contains(c.Reads, request.Name()) && depths[c.Name] <= last.depth
	}
	last.isJustAfter = len(needed) > 1 && !slices.ContainsFunc(in.Components, isReadByThen)
	return last
}
