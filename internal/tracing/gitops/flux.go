package gitops

import (
	"fmt"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

const (
	fluxPrune      = "kustomize.toolkit.fluxcd.io/prune"
	fluxForce      = "kustomize.toolkit.fluxcd.io/force"
	fluxApply      = "kustomize.toolkit.fluxcd.io/ssa"
	fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
	// releaseAnnotation, on the pods of an upgrade hook, has a digest of their component.
	releaseAnnotation = "lanyard.dev/release"
)

// ForFlux makes the objects pass through kustomize and server-side apply, and stay as they are from one reconcile to the next.
func ForFlux(in Input) (Output, error) {
	objects, _ := withUniqueNames(in.Objects, in.IsUpgrade)
	out := Output{Objects: objects}
	if err := parseFully(objects); err != nil {
		return out, err
	}
	digests, err := componentDigests(objects)
	for _, o := range objects {
		if repeat := removeRepeats(o); repeat != "" {
			out.Warnings.Add(problem.Position{}, "component "+o.Component,
				fmt.Sprintf("Flux will refuse %s, as %s", o, repeat), "remove one with a patch")
		}
		// Flux has one switch for both a prune and the deletion of the whole.
		if o.HoldsData() || manifest.PolicyOf(o.Content).OutlivesUninstall {
			annotate(o, fluxPrune, "disabled")
		}
		// Other installations may be in the namespace too, and their Kustomizations would take turns at it.
		if o.Is("Namespace") && o.Component == "" {
			annotate(o, fluxApply, "IfNotPresent")
		}
		// Each reconcile would empty it again.
		if isPullCopy(o) {
			annotate(o, fluxApply, "IfNotPresent")
		}
		if manifest.AnyLeaf(o.Content, hasOwnVariable) {
			annotate(o, fluxSubstitute, "disabled")
		}
		if runsOnce(o) {
			runAsUnderHelm(o, digests[o.Component])
		}
	}
	return out, err
}

// hasOwnVariable finds what a Kustomization's postBuild would take for one of its variables.
func hasOwnVariable(leaf any) bool {
	return strings.Contains(manifest.Get[string](leaf), "${LANYARD_")
}

// runAsUnderHelm has Flux run an install hook once, an upgrade hook whenever its component changes, and another Job when it does itself.
func runAsUnderHelm(o *manifest.Object, componentDigest string) {
	keepWhenFinished(o)
	if o.IsHook() && !o.RunsOn("upgrade") {
		annotate(o, fluxApply, "IfNotPresent")
		return
	}
	annotate(o, fluxForce, "enabled")
	switch {
	case o.IsHook() && o.Is("Pod"):
		// A pod's annotations can change in place, which would not run it again.
		addSuffix(o, componentDigest)
	case o.IsHook() && len(podspec.Pods(o)) > 0:
		manifest.Ensure(o.Content, "spec", "template", "metadata", "annotations")[releaseAnnotation] = componentDigest
	}
}
