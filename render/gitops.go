package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	argoHook         = "argocd.argoproj.io/hook"
	argoDeletePolicy = "argocd.argoproj.io/hook-delete-policy"
	argoWave         = "argocd.argoproj.io/sync-wave"
	argoOptions      = "argocd.argoproj.io/sync-options"
	reloaderSecrets  = "secret.reloader.stakater.com/reload"
)

// A Tool is a GitOps tool. Output for one marks what holds data, so that the tool never prunes it.
type Tool string

// The tools.
const (
	// ArgoCD also gets dependsOn and Helm hooks as sync waves.
	ArgoCD Tool = "argocd"
	Flux   Tool = "flux"
)

func (r *run) adaptToGitOps() error {
	if r.options.Reloader {
		for _, o := range r.objects {
			leaveRestartsToReloader(o)
		}
	}
	switch r.options.For {
	case "":
		return nil
	case ArgoCD, Flux:
	default:
		return fmt.Errorf("there is no output for %q\n  render for %s or %s", r.options.For, ArgoCD, Flux)
	}
	if installation := r.in.Installation; len(r.own.recipes) > 0 && !installation.Agent.Enabled {
		r.report.Warnings.Add(installation.At("agent"), "agent", "the output has recipes and no agent, so a sync will wait until someone runs `lanyard sync`", "set agent: {enabled: true, image: …}")
	}
	if err := r.protectData(); err != nil || r.options.For != ArgoCD {
		return err
	}
	return r.assignWaves()
}

// protectData keeps the GitOps tool from pruning what `lanyard apply` never would.
func (r *run) protectData() error {
	for _, o := range r.objects {
		if !o.IsCRD() && !o.Is("Namespace", "PersistentVolumeClaim", "PersistentVolume") && o.Annotation("helm.sh/resource-policy") != "keep" {
			continue
		}
		if err := o.ParseFully(); err != nil {
			return err
		}
		annotations := manifest.Ensure(o.Content, "metadata", "annotations")
		if r.options.For == ArgoCD {
			annotations[argoOptions] = strings.TrimPrefix(o.Annotation(argoOptions)+",Prune=false,Delete=false", ",")
		} else {
			annotations["kustomize.toolkit.fluxcd.io/prune"] = "disabled"
		}
	}
	return nil
}

// leaveRestartsToReloader takes Lanyard's own mark away, or each rotation would restart the workload twice.
func leaveRestartsToReloader(o *manifest.Object) {
	secrets := restartSecrets(o)
	if len(secrets) == 0 {
		return
	}
	if own := o.Annotation(reloaderSecrets); own != "" {
		secrets = append(secrets, strings.Split(own, ",")...)
	}
	annotations := manifest.Ensure(o.Content, "metadata", "annotations")
	annotations[reloaderSecrets] = strings.Join(slices.Compact(slices.Sorted(slices.Values(secrets))), ",")
	delete(annotations, names.RestartOnAnnotation)
}

// A turn orders objects as `lanyard apply` does.
type turn struct{ depth, phase, weight int }

// assignWaves makes every hook one of the Sync phase. As a PreSync hook it
// would run before the agent, the recipes, and the components that it depends on.
func (r *run) assignWaves() error {
	depths := map[string]int{}
	for _, c := range r.rendered {
		depths[c.Name] = 0
	}
	for _, c := range r.rendered {
		for _, name := range r.enabledDependencies(c.component, depths) {
			depths[c.Name] = max(depths[c.Name], depths[name]+1)
		}
	}
	turns := map[*manifest.Object]turn{}
	for _, o := range r.objects {
		turns[o] = turnOf(o, depths[o.Component])
	}
	waves := slices.Compact(slices.SortedFunc(maps.Values(turns), func(a, b turn) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.phase, b.phase), cmp.Compare(a.weight, b.weight))
	}))
	for _, o := range r.objects {
		if err := o.ParseFully(); err != nil {
			return err
		}
		convertHook(o)
		manifest.Ensure(o.Content, "metadata", "annotations")[argoWave] = strconv.Itoa(slices.Index(waves, turns[o]))
	}
	return nil
}

func turnOf(o *manifest.Object, depth int) turn {
	switch {
	case o.IsCRD() || o.Is("Namespace"):
		return turn{depth: -2}
	case o.Component == "":
		return turn{depth: -1}
	}
	weight, _ := strconv.Atoi(cmp.Or(o.Annotation(argoWave), o.Annotation(release.HookWeightAnnotation))) // Anything else is 0, as in Helm.
	if o.Annotation(argoHook) == "PreSync" {
		return turn{depth, 0, weight}
	}
	return turn{depth, phase(o), weight}
}

func convertHook(o *manifest.Object) {
	own := o.Annotation(argoHook)
	if own != "PreSync" && (own != "" || !o.IsHook()) {
		return
	}
	annotations := manifest.Ensure(o.Content, "metadata", "annotations")
	policies := strings.NewReplacer("before-hook-creation", "BeforeHookCreation", "hook-succeeded", "HookSucceeded", "hook-failed", "HookFailed", " ", "")
	policy := cmp.Or(o.Annotation(argoDeletePolicy), policies.Replace(o.Annotation(release.HookDeleteAnnotation)), "BeforeHookCreation")
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, release.HookAnnotation) })
	// Argo CD deletes a hook to run it again, which would take a CRD's objects or a claim's data with it.
	if !o.IsCRD() && !o.Is("Namespace", "PersistentVolumeClaim") {
		annotations[argoHook], annotations[argoDeletePolicy] = "Sync", policy
	}
}
