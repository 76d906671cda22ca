package gitops

import (
	"cmp"
	"encoding/json"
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
	warnings.Append(warnOfPullCopies(objects, "each sync of Argo CD",
		"have the Argo CD Application ignore /data of that Secret, by ignoreDifferences and the sync option RespectIgnoreDifferences=true")...)
	for _, o := range objects {
		keepWhenFinished(o)
		convertHook(o)
		spellOutDefaults(o)
		annotate(o, argoWave, strconv.Itoa(waves[o]))
		if err := chooseApply(o); err != nil {
			return Output{}, err
		}
		switch policy := manifest.PolicyOf(o.Content); {
		case o.HoldsData() || policy.OutlivesUpgrade:
			addOptions(o, "Prune=false", "Delete=false")
		case policy.OutlivesUninstall:
			addOptions(o, "Delete=false")
		}
	}
	return Output{Objects: objects, Warnings: warnings}, nil
}

// chooseApply asks for server-side apply only where it is needed. With it Argo CD takes the defaults that the API server adds
// within a list, as in a StatefulSet's claims, for drift.
func chooseApply(o *manifest.Object) error {
	// A client-side apply copies the object into an annotation, and those hold 256 KiB. Argo CD adds some of its own.
	const largestForClient = 240 << 10
	hasRepeat := removeRepeats(o) != ""
	content, err := o.Wire()
	text, jsonErr := json.Marshal(content)
	switch {
	case hasRepeat:
		addOptions(o, "ServerSideApply=false")
	case o.IsCRD() || len(text) > largestForClient:
		addOptions(o, "ServerSideApply=true")
	}
	return cmp.Or(err, jsonErr)
}

// spellOutDefaults adds to Lanyard's own objects what External Secrets' CRDs would add within a list.
// With server-side apply Argo CD compares such a list as a whole, and would show the object as out of sync for ever.
func spellOutDefaults(o *manifest.Object) {
	if o.Component != "" {
		return
	}
	for _, item := range manifest.Maps(o.Content, "spec", "data") {
		defaults := manifest.Map{"conversionStrategy": "None"}
		if o.Kind() == "ExternalSecret" {
			item = manifest.Ensure(item, "remoteRef")
			defaults = manifest.Map{"conversionStrategy": "Default", "decodingStrategy": "None", "metadataPolicy": "None"}
		}
		for key, value := range defaults {
			item[key] = cmp.Or(item[key], value)
		}
	}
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
	if o.HoldsData() {
		return
	}
	// A Job that has failed, or that stays, cannot be applied over, and would stop every later sync.
	if runsOnce(o) && !strings.Contains(policy, "BeforeHookCreation") {
		policy += ",BeforeHookCreation"
	}
	annotate(o, argoHook, strings.Join(phases, ","))
	annotate(o, argoDeletePolicy, policy)
}
