package lookup

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// ownObjects are what the chart renders for an install, with the markers and the random text of the present pass.
// A chart that looks up its own password thus gets one that tracing takes for the same chart-made value as in the install.
type ownObjects struct {
	documents []manifest.Document
	// isComplete shows all of their keys, also those that the release does not have yet.
	isComplete bool
	// onlyLeftOvers hides all objects but those that have outlived an earlier install.
	onlyLeftOvers bool
}

// ForUpgrade returns a view in which the release's Secrets have the keys that they have now. documents are what the
// chart has rendered under this view. With complete, or with no cluster, the Secrets are just as in those documents.
func (v *View) ForUpgrade(documents []manifest.Document, complete bool) *View {
	own := &ownObjects{documents: documents, isComplete: complete || v.Live == nil}
	return &View{Cluster: v.Cluster, own: own, hidden: v.hidden, asked: slices.Clone(v.asked)}
}

// HasHiddenLeftOver reports whether the chart has looked for an object that an earlier install has left over.
// It must then be rendered again, under ForReinstall.
func (v *View) HasHiddenLeftOver() bool { return v.hasHiddenLeftOver }

// ForReinstall is ForUpgrade for an install. It shows only the objects that an earlier install has left over.
func (v *View) ForReinstall(documents []manifest.Document, complete bool) *View {
	view := v.ForUpgrade(documents, complete)
	view.own.onlyLeftOvers = true
	return view
}

// HideRendered is given what the chart has rendered under this view. If the chart renders a Secret that it had found
// as someone else's, such as a hook's that Helm has left, the view now hides that. It reports whether to render again.
func (v *View) HideRendered(documents []manifest.Document) bool {
	before := len(v.hidden)
	for _, at := range v.foreign {
		if find(documents, at, v.Namespace) != nil {
			v.hidden = append(v.hidden, at)
		}
	}
	return len(v.hidden) > before
}

// find parses only the documents that could hold the object. Their faults are reported by the render proper.
func find(documents []manifest.Document, at Query, namespace string) *manifest.Object {
	for _, document := range documents {
		if !strings.Contains(document.Text, at.Name) || !strings.Contains(document.Text, at.Kind) {
			continue
		}
		objects, _ := document.Parse()
		if i := slices.IndexFunc(objects, func(o *manifest.Object) bool { return at.Finds(o, namespace) }); i >= 0 {
			return objects[i]
		}
	}
	return nil
}

func (v *View) showOwn(at Query, live manifest.Map) (manifest.Map, error) {
	isLeftOver := v.IsLeftOver != nil && v.IsLeftOver(live)
	switch {
	case v.own == nil:
		v.hasHiddenLeftOver = v.hasHiddenLeftOver || isLeftOver
		return nil, nil
	case v.own.onlyLeftOvers && !isLeftOver:
		return nil, nil
	case at.isSecret():
		data, err := v.ownData(at, live)
		return withData(live, data), err
	case at.Kind == "ConfigMap":
		// A key with a credential or a chart-made value has moved to a Secret.
		if rendered := find(v.own.documents, at, v.Namespace); rendered != nil {
			data := manifest.Ensure(rendered.Content, "data")
			maps.Copy(data, manifest.Get[manifest.Map](live, "data"))
			live["data"] = data
		}
	}
	return live, nil
}

// ownButNotLive returns the Secret or ConfigMap that a query names, which the cluster lacks if all of its keys have moved.
func (v *View) ownButNotLive(q Query) []manifest.Map {
	if v.own == nil || v.own.onlyLeftOvers || q.Name == "" {
		return nil
	}
	rendered := find(v.own.documents, q, v.Namespace)
	if rendered == nil || !holdsData(rendered) {
		return nil
	}
	if !v.own.isComplete && rendered.Is("Secret") {
		maps.DeleteFunc(manifest.Get[manifest.Map](rendered.Content, "data"), func(_ string, value any) bool {
			return !v.HoldsMarker(manifest.Get[string](value))
		})
		if len(rendered.Data()) == 0 {
			return nil
		}
	}
	return []manifest.Map{v.asServed(rendered)}
}

// ownData returns the keys of one of the release's Secrets. A credential always comes from the present config.
func (v *View) ownData(at Query, live manifest.Map) (map[string]string, error) {
	var secret corev1.Secret
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live, &secret); err != nil {
		return nil, err
	}
	made, err := v.recipeOf(&secret)
	if err != nil {
		return nil, err
	}
	var fresh manifest.Map
	if rendered := find(v.own.documents, at, v.Namespace); rendered != nil {
		fresh = rendered.Data()
	}

	data := map[string]string{}
	for key, value := range fresh {
		if _, isLive := secret.Data[key]; isLive || v.own.isComplete || v.HoldsMarker(manifest.Get[string](value)) {
			data[key] = manifest.Get[string](value)
		}
	}
	isHelms := secret.Labels[names.InstallationLabel] == ""
	for key, value := range secret.Data {
		segments, isDerived := made[key]
		_, isFresh := fresh[key]
		isApplied := made == nil && at.Namespace == v.Namespace && kube.IsManagedBy(&secret, names.FieldManager, "data", key)
		switch {
		case v.HoldsMarker(data[key]):
		case isDerived && len(recipe.Sources(segments)) == 0:
			text, _ := recipe.Evaluate(segments, nil, nil) // It is only text.
			data[key] = string(text)
		case isApplied:
			data[key] = string(value) // It is the chart's own text, or it would have moved.
		case !isFresh && (isHelms || isDerived && len(recipe.Fields(segments)) == 0):
			// The chart may carry it over to another key.
			data[key] = v.Mark(recipe.Segment{Field: "Secret/" + at.Name + "[" + key + "]", Secret: marker.Kept, Key: string(value)})
		}
	}
	return data, nil
}

// recipeOf returns the recipe of each key of a derived Secret, or nil.
func (v *View) recipeOf(secret *corev1.Secret) (map[string][]recipe.Segment, error) {
	if secret.Namespace != v.Namespace || secret.Labels[names.RoleLabel] != string(names.Derived) {
		return nil, nil
	}
	none := map[string][]recipe.Segment{}
	found, err := v.Live(Query{APIVersion: "v1", Kind: "Secret", Namespace: v.Namespace, Name: recipe.SecretName(v.Installation, secret.Name)})
	var stored corev1.Secret
	if len(found) == 0 || runtime.DefaultUnstructuredConverter.FromUnstructured(found[0], &stored) != nil {
		return none, err
	}
	if parsed, err := recipe.FromSecret(&stored); err == nil {
		return parsed.Keys, nil
	}
	return none, nil
}
