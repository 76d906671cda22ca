package apply

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A CRD is never narrowed, whoever made it. The API server drops the fields that a schema does not name
// from every object of the kind, and those objects may be anyone's.

// A widening is a rendered CRD that has been given all that the live one allows.
type widening struct {
	spec manifest.Map
	// narrows says that the rendered CRD lacked something of the live one, and adds that it has something new.
	narrows, adds bool
}

// whyLeftAlone is empty for a CRD that is to be applied.
func whyLeftAlone(desired, live *unstructured.Unstructured, isOthers bool) string {
	w := widen(desired, live)
	switch {
	case w.adds:
		return ""
	case w.narrows:
		return "the cluster's has versions or fields that this one lacks, and objects would lose them"
	case isOthers:
		return "someone else has installed it, with all the versions and fields of this one"
	}
	return ""
}

func widen(desired, live *unstructured.Unstructured) widening {
	w := widening{spec: runtime.DeepCopyJSON(manifest.Get[manifest.Map](desired.Object, "spec"))}
	versions := manifest.Maps(w.spec, "versions")
	liveVersions := manifest.Maps(live.Object, "spec", "versions")
	storedVersions := manifest.Get[[]any](live.Object, "status", "storedVersions")
	for _, wanted := range versions {
		existing := versionNamed(liveVersions, wanted["name"])
		w.adds = w.adds || existing == nil || wanted["served"] == true && existing["served"] != true
	}
	for _, existing := range liveVersions {
		wanted := versionNamed(versions, existing["name"])
		switch {
		case wanted != nil:
			w.widenVersion(wanted, existing)
		case existing["served"] == true || slices.Contains(storedVersions, existing["name"]):
			kept := maps.Clone(existing)
			kept["storage"] = false
			versions = append(versions, kept)
			w.narrows = true
		}
	}
	w.keepNewerStorage(versions, liveVersions)
	manifest.SetMaps(w.spec, "versions", versions)
	if conversion := manifest.Get[manifest.Map](live.Object, "spec", "conversion"); w.narrows && w.spec["conversion"] == nil && conversion != nil {
		// The versions that were kept may need it.
		w.spec["conversion"] = conversion
	}
	return w
}

func versionNamed(versions []manifest.Map, name any) manifest.Map {
	for _, v := range versions {
		if v["name"] == name {
			return v
		}
	}
	return nil
}

// keepNewerStorage keeps objects from being stored in an older version, which may not hold all that they have.
func (w *widening) keepNewerStorage(versions, liveVersions []manifest.Map) {
	storageOf := func(versions []manifest.Map) string {
		for _, v := range versions {
			if v["storage"] == true {
				return manifest.Get[string](v, "name")
			}
		}
		return ""
	}
	wanted, existing := storageOf(versions), storageOf(liveVersions)
	switch order := version.CompareKubeAwareVersionStrings(existing, wanted); {
	case order < 0:
		w.adds = true
	case order > 0:
		w.narrows = true
		for _, v := range versions {
			v["storage"] = v["name"] == existing
		}
	}
}

func (w *widening) widenVersion(wanted, existing manifest.Map) {
	if existing["served"] == true && wanted["served"] != true {
		wanted["served"] = true
		w.narrows = true
	}
	wantedSchema := manifest.Get[manifest.Map](wanted, "schema", "openAPIV3Schema")
	existingSchema := manifest.Get[manifest.Map](existing, "schema", "openAPIV3Schema")
	if wantedSchema != nil && existingSchema != nil {
		w.widenSchema(wantedSchema, existingSchema)
	}
}

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

func (w *widening) widenSchema(wanted, existing manifest.Map) {
	isOtherType := wanted["type"] != nil && wanted["type"] != existing["type"]
	isOtherShape := existing["additionalProperties"] != nil && wanted["additionalProperties"] == nil ||
		existing["properties"] != nil && wanted["additionalProperties"] != nil
	if isOtherType || isOtherShape {
		// No schema describes both, and the objects that exist are of the live one.
		clear(wanted)
		maps.Copy(wanted, existing)
		w.narrows = true
		return
	}
	switch keeps, kept := wanted[preserveUnknown] == true, existing[preserveUnknown] == true; {
	case keeps && !kept:
		w.adds = true
	case kept && !keeps:
		wanted[preserveUnknown] = true
		w.narrows = true
	}
	w.widenProperties(wanted, existing)
	w.widenEnum(wanted, existing)
	for _, key := range []string{"items", "additionalProperties"} {
		inner, existingInner := manifest.Get[manifest.Map](wanted, key), manifest.Get[manifest.Map](existing, key)
		if inner != nil && existingInner != nil {
			w.widenSchema(inner, existingInner)
		}
	}
}

func (w *widening) widenProperties(wanted, existing manifest.Map) {
	existingProperties := manifest.Get[manifest.Map](existing, "properties")
	for name := range manifest.Get[manifest.Map](wanted, "properties") {
		w.adds = w.adds || existingProperties[name] == nil
	}
	for name, property := range existingProperties {
		if inner := manifest.Get[manifest.Map](wanted, "properties", name); inner != nil {
			w.widenSchema(inner, manifest.Get[manifest.Map](property))
		} else if wanted[preserveUnknown] != true || existing[preserveUnknown] == true {
			manifest.Ensure(wanted, "properties")[name] = property
			w.narrows = true
		}
	}
}

// widenEnum takes a schema without an enum to allow every value.
func (w *widening) widenEnum(wanted, existing manifest.Map) {
	values, existingValues := manifest.Get[[]any](wanted, "enum"), manifest.Get[[]any](existing, "enum")
	lacks := func(list []any, value any) bool {
		return !slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(other, value) })
	}
	switch {
	case values == nil:
		w.adds = w.adds || existingValues != nil
	case existingValues == nil:
		delete(wanted, "enum")
		w.narrows = true
	default:
		w.adds = w.adds || slices.ContainsFunc(values, func(value any) bool { return lacks(existingValues, value) })
		for _, value := range existingValues {
			if lacks(values, value) {
				values = append(values, value)
				w.narrows = true
			}
		}
		wanted["enum"] = values
	}
}
