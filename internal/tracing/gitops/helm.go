package gitops

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// placeAnnotation tells ChartFile where an object goes, if not simply among the templates.
const (
	placeAnnotation = "lanyard.dev/chart-place"
	inCRDsFolder    = "crds"
	onInstall       = "IsInstall"
	onUpgrade       = "IsUpgrade"
)

// ForHelm prepares the objects to be one chart. Hooks stay hooks, but for those that would wait for ever.
func ForHelm(in Input) (Output, error) {
	if err := parseFully(in.Objects); err != nil {
		return Output{}, err
	}
	digests, err := componentDigests(in.Objects)
	if err != nil {
		return Output{}, err
	}
	out := Output{Warnings: warnOfPullCopies(in.Objects, "each `helm upgrade`", "run `lanyard sync` after it, if pods there cannot wait for the agent")}
	changed := map[string]bool{}
	for _, o := range in.Objects {
		if o.HoldsData() && !o.IsHook() {
			annotate(o, manifest.PolicyAnnotation, "keep")
		}
		if o.IsCRD() && (strings.Contains(o.Source, "/crds/") && !strings.Contains(o.Source, "/templates/") || hasObjects(o, in.Objects)) {
			annotate(o, placeAnnotation, inCRDsFolder)
		}
		if !waitsForOwnObjects(o, in.Awaited) {
			out.Objects = append(out.Objects, o)
			continue
		}
		objects, err := besideOrdinaryObjects(o, digests[o.Component])
		if err != nil {
			return out, err
		}
		changed[o.Component] = true
		out.Objects = append(out.Objects, objects...)
		out.Warnings.Add(problem.Position{}, "component "+o.Component,
			fmt.Sprintf("the hook %s runs beside the other objects, not before them, since it needs a Secret that comes with those", o),
			"if it must come first, install with `lanyard apply`, or with Argo CD")
	}
	for _, o := range out.Objects {
		// Such a Job may need the account or the file that another hook has made.
		if changed[o.Component] && !runsOnce(o) && hasEvent(o, release.HookPreInstall, release.HookPreUpgrade) {
			annotate(o, release.HookDeleteAnnotation, release.HookBeforeHookCreation.String())
		}
	}
	return out, nil
}

// hasObjects is true of a CRD that Helm must install first, since it checks all templates against the cluster's kinds.
func hasObjects(crd *manifest.Object, objects []*manifest.Object) bool {
	group := manifest.Get[string](crd.Content, "spec", "group")
	kind := manifest.Get[string](crd.Content, "spec", "names", "kind")
	return slices.ContainsFunc(objects, func(o *manifest.Object) bool { return o.Group() == group && o.Kind() == kind })
}

func waitsForOwnObjects(o *manifest.Object, awaited []string) bool {
	isAwaited := func(leaf any) bool { return slices.Contains(awaited, manifest.Get[string](leaf)) }
	return runsOnce(o) && hasEvent(o, release.HookPreInstall, release.HookPreUpgrade) && manifest.AnyLeaf(o.Content["spec"], isAwaited)
}

// besideOrdinaryObjects returns an ordinary Job for a hook's pre events, and the hook for any others.
// The Job's name changes with its component, so an upgrade runs a new one.
func besideOrdinaryObjects(hook *manifest.Object, componentDigest string) ([]*manifest.Object, error) {
	job, err := clone(hook)
	if err != nil {
		return nil, err
	}
	addSuffix(job, shortDigest(componentDigest+hook.Annotation(release.HookAnnotation)))
	setEvents(job, nil)
	switch {
	case !hasEvent(hook, release.HookPreUpgrade):
		annotate(job, placeAnnotation, onInstall)
	case !hasEvent(hook, release.HookPreInstall):
		annotate(job, placeAnnotation, onUpgrade)
	}
	others := slices.DeleteFunc(eventsOf(hook), func(event release.HookEvent) bool {
		return event == release.HookPreInstall || event == release.HookPreUpgrade
	})
	if len(others) == 0 {
		return []*manifest.Object{job}, nil
	}
	setEvents(hook, others)
	return []*manifest.Object{job, hook}, nil
}

// ChartFile returns the folder of a chart that an object of ForHelm belongs in, and the text that gives that very object there.
func ChartFile(object manifest.Map) (folder string, text []byte, err error) {
	annotations := manifest.Get[manifest.Map](object, "metadata", "annotations")
	place := manifest.Get[string](annotations, placeAnnotation)
	delete(annotations, placeAnnotation)
	text, err = manifest.Marshal(object)
	if place == inCRDsFolder {
		return inCRDsFolder, text, err
	}
	// Helm takes these words out of whatever a template gives. JSON can spell them otherwise.
	if strings.Contains(string(text), "<no value>") {
		var jsonErr error
		text, jsonErr = json.MarshalIndent(object, "", "  ")
		text = append(text, '\n')
		err = cmp.Or(err, jsonErr)
	}
	// Helm trims each document, which without the comment would change a block of text at its end.
	template := strings.ReplaceAll(string(text), "{{", `{{"{{"}}`) + "# End of the object.\n"
	if place != "" {
		template = "{{ if .Release." + place + " }}\n" + template + "{{ end }}\n"
	}
	return "templates", []byte(template), err
}
