package gitops

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

const (
	argoHook         = "argocd.argoproj.io/hook"
	argoDeletePolicy = "argocd.argoproj.io/hook-delete-policy"
	argoWave         = "argocd.argoproj.io/sync-wave"
	argoOptions      = "argocd.argoproj.io/sync-options"
)

// ForArgoCD gives the objects sync waves, and turns Helm's hooks into Argo CD's.
func ForArgoCD(in Input) (Output, error) {
	if err := parseFully(in.Objects); err != nil {
		return Output{}, err
	}
	objects, err := withDeleteHooksApart(in.Objects)
	if err != nil {
		return Output{}, err
	}
	objects, twins := withUniqueNames(objects, in.IsUpgrade)
	for o, others := range twins {
		for _, other := range others {
			if o.IsHook() {
				setEvents(o, slices.Concat(eventsOf(o), eventsOf(other)))
			}
		}
	}
	in.Objects = objects
	waves, warnings := numberWaves(in, twins)
	for _, o := range objects {
		keepWhenFinished(o)
		convertHook(o)
		annotate(o, argoWave, strconv.Itoa(waves[o]))
		// A client-side apply fails on a large object, but is the only one to take a list that has a key twice.
		if removeRepeats(o) == "" {
			addOptions(o, "ServerSideApply=true")
		} else {
			addOptions(o, "ServerSideApply=false")
		}
		switch policy := manifest.PolicyOf(o.Content); {
		case holdsData(o) || policy.OutlivesUpgrade:
			addOptions(o, "Prune=false", "Delete=false")
		case policy.OutlivesUninstall:
			addOptions(o, "Delete=false")
		}
	}
	return Output{Objects: objects, Warnings: warnings}, nil
}

// addOptions leaves an option alone that the object sets itself.
func addOptions(o *manifest.Object, options ...string) {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if present := o.Annotation(argoOptions); !strings.Contains(present, name+"=") {
			annotate(o, argoOptions, strings.TrimPrefix(present+","+option, ","))
		}
	}
}

// withDeleteHooksApart gives each delete event of a Job a copy of its own.
// Argo CD takes a delete hook that exists for one that has run, even if it is left from a sync.
func withDeleteHooksApart(objects []*manifest.Object) ([]*manifest.Object, error) {
	var all []*manifest.Object
	for _, o := range objects {
		all = append(all, o)
		for _, event := range []release.HookEvent{release.HookPreDelete, release.HookPostDelete} {
			others := slices.DeleteFunc(eventsOf(o), func(other release.HookEvent) bool { return other == event })
			if !runsOnce(o) || !hasEvent(o, event) || len(others) == 0 {
				continue
			}
			copied, err := clone(o)
			if err != nil {
				return nil, err
			}
			setEvents(o, others)
			setEvents(copied, []release.HookEvent{event})
			addSuffix(copied, event.String())
			all = append(all, copied)
		}
	}
	return all, nil
}

// convertHook turns a Helm hook into one of Argo CD's. What runs on an install or an upgrade gets the Sync phase,
// as does a PreSync hook, which would otherwise run before the agent, the recipes, and the components that it depends on.
func convertHook(o *manifest.Object) {
	var phases []string
	switch own := o.Annotation(argoHook); {
	case own == "PreSync", own == "" && o.IsHook() && o.RunsOn("install", "upgrade"):
		phases = append(phases, "Sync")
	case own != "" || !o.IsHook():
		return
	}
	if hasEvent(o, release.HookPreDelete) {
		phases = append(phases, "PreDelete")
	}
	if hasEvent(o, release.HookPostDelete) {
		phases = append(phases, "PostDelete")
	}
	toArgoPolicy := strings.NewReplacer(
		"before-hook-creation", "BeforeHookCreation",
		"hook-succeeded", "HookSucceeded",
		"hook-failed", "HookFailed",
		" ", "",
	)
	policy := cmp.Or(o.Annotation(argoDeletePolicy), toArgoPolicy.Replace(o.Annotation(release.HookDeleteAnnotation)), "BeforeHookCreation")
	setEvents(o, nil)
	// Argo CD deletes a hook to run it again, which would take a CRD's objects or a claim's data with it.
	if holdsData(o) {
		return
	}
	// A Job that has failed, or that stays, cannot be applied over, and would stop every later sync.
	if runsOnce(o) && !strings.Contains(policy, "BeforeHookCreation") {
		policy += ",BeforeHookCreation"
	}
	annotate(o, argoHook, strings.Join(phases, ","))
	annotate(o, argoDeletePolicy, policy)
}
