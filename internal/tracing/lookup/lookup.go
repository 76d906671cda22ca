// Package lookup decides what a chart's lookup function finds.
//
// A chart sees the cluster as it would under Helm, with three differences:
//
//   - No template sees a value of a Secret. It gets a marker, so what it takes from there becomes a reference.
//   - What an earlier component or a credential's source is about to make is there already.
//   - The release's own objects are absent from an install, but for those that an earlier one has left over.
//     Its own Secrets are as the chart renders them. Lanyard moves credentials out of those, so the live ones would not do.
package lookup

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A Query has the arguments of a lookup. With no Name it asks for a list.
type Query struct{ APIVersion, Kind, Namespace, Name string }

func (q Query) isSecret() bool { return q.APIVersion == "v1" && q.Kind == "Secret" }

// A Cluster is what one render of one chart may look up.
type Cluster struct {
	Installation, Namespace, Release string
	// Live returns the objects that the API server has. It is nil if there is no connection.
	Live func(Query) ([]manifest.Map, error)
	// IsLeftOver is true of a live object of the release that has outlived an earlier install. It may be nil.
	IsLeftOver func(manifest.Map) bool
	// Credentials are the Secrets of the config's credentials, by name.
	Credentials map[string]CredentialSecret
	// Earlier are the traced objects of the components before this one.
	Earlier []*manifest.Object
	// Mark returns the marker that stands for a segment in this render.
	Mark func(recipe.Segment) string
	// HoldsMarker reports whether a text has one of this render's markers.
	HoldsMarker func(string) bool
}

// A CredentialSecret is the Secret of one or more credentials.
type CredentialSecret struct {
	// Fields has the field that each key serves.
	Fields map[string]string
	// IsPromised says that the installation makes the Secret, or has it made.
	IsPromised bool
}

// A View answers the lookups of one run of a chart's templates.
type View struct {
	Cluster
	// own is nil in a view that shows none of the release's objects.
	own *ownObjects
	// hasHiddenLeftOver says that such a view has hidden an object that Helm would show to an install.
	hasHiddenLeftOver bool
	// hidden are Secrets that have no mark of the release, and turned out to be its own.
	hidden []Query

	asked []Query
	// foreign are the Secrets that were found by name, and taken for someone else's.
	foreign []Query
}

// ForInstall returns a view without the release's own objects.
func (c Cluster) ForInstall() *View { return &View{Cluster: c} }

// Asked returns the lookups that the chart has made.
func (v *View) Asked() []Query { return v.asked }

// Find answers a lookup. The chart may change the objects that it gets.
func (v *View) Find(q Query) ([]manifest.Map, error) {
	if !slices.Contains(v.asked, q) {
		v.asked = append(v.asked, q)
	}
	var live []manifest.Map
	if v.Live != nil {
		var err error
		if live, err = v.Live(q); err != nil {
			return nil, err
		}
	}
	var found []manifest.Map
	add := func(object manifest.Map) {
		isKnown := slices.ContainsFunc(found, func(other manifest.Map) bool { return v.placeOf(q, other) == v.placeOf(q, object) })
		if object != nil && !isKnown {
			found = append(found, object)
		}
	}
	for _, object := range live {
		shown, err := v.show(q, runtime.DeepCopyJSON(object))
		if err != nil {
			return nil, err
		}
		if shown != nil {
			found = append(found, shown)
		}
	}
	for _, object := range slices.Concat(v.promised(q), v.ownButNotLive(q)) {
		add(object)
	}
	return found, nil
}

// show returns a live object as the chart is to see it, or nil.
func (v *View) show(q Query, object manifest.Map) (manifest.Map, error) {
	at := v.placeOf(q, object)
	_, isCredential := v.Credentials[at.Name]
	earlier := v.earlierAt(at)
	switch {
	case at.isSecret() && at.Namespace == v.Namespace && isCredential:
		return v.withMarkers(at, object), nil
	case earlier != nil && holdsData(earlier):
		return v.withoutTraces(earlier), nil
	case earlier != nil:
		return object, nil
	case isRecord(object):
		return nil, nil
	case v.isOwn(object) || slices.Contains(v.hidden, at):
		return v.showOwn(at, object)
	case at.isSecret():
		if q.Name != "" {
			v.foreign = append(v.foreign, at)
		}
		return v.withMarkers(at, object), nil
	}
	return object, nil
}

// placeOf returns the query for just one of the objects that a query has found.
func (v *View) placeOf(q Query, object manifest.Map) Query {
	q.Name = manifest.Get[string](object, "metadata", "name")
	q.Namespace = cmp.Or(manifest.Get[string](object, "metadata", "namespace"), v.Namespace)
	return q
}

// Finds reports whether the query would find a rendered object, whose namespace may be left out.
func (q Query) Finds(o *manifest.Object, defaultNamespace string) bool {
	group := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind).Group
	isThere := q.Namespace == "" || q.Namespace == cmp.Or(o.Namespace(), defaultNamespace)
	return o.Kind() == q.Kind && o.Group() == group && isThere && (q.Name == "" || q.Name == o.Name())
}

func holdsData(o *manifest.Object) bool { return o.Is("Secret", "ConfigMap") }

// isRecord is true of the objects in which any installation keeps its notes.
func isRecord(object manifest.Map) bool {
	role := names.Role(manifest.Get[string](object, "metadata", "labels", names.RoleLabel))
	return slices.Contains([]names.Role{names.State, names.History, names.Recipe, names.Ledger, names.ChartMade, names.Console}, role)
}

// isOwn is true of the installation's objects, and of those of the Helm release that it may be adopting.
func (v *View) isOwn(object manifest.Map) bool {
	metadata := func(keys ...string) string { return manifest.Get[string](object["metadata"], keys...) }
	if mark := metadata("annotations", names.OwnerAnnotation); mark != "" {
		return strings.HasPrefix(mark, v.Namespace+"/"+v.Installation+":")
	}
	if installation := metadata("labels", names.InstallationLabel); installation != "" {
		return installation == v.Installation && metadata("namespace") == v.Namespace
	}
	return metadata("annotations", "meta.helm.sh/release-name") == v.Release &&
		metadata("annotations", "meta.helm.sh/release-namespace") == v.Namespace
}
