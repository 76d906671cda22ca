package lookup

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// withMarkers replaces the values of a Secret that is not the release's own. An empty value stays, as charts test for that.
func (v *View) withMarkers(at Query, secret manifest.Map) manifest.Map {
	data := map[string]string{}
	if credential := v.Credentials[at.Name]; credential.IsPromised && at.Namespace == v.Namespace {
		for key := range credential.Fields {
			data[key] = v.Mark(v.sourceOf(at, key))
		}
	}
	for key, value := range manifest.Get[manifest.Map](secret, "data") {
		data[key] = ""
		if value != "" {
			data[key] = v.Mark(v.sourceOf(at, key))
		}
	}
	return withData(secret, data)
}

// sourceOf returns the segment that reads a key of a Secret.
func (v *View) sourceOf(at Query, key string) recipe.Segment {
	if at.Namespace != v.Namespace {
		return recipe.Segment{Field: fmt.Sprintf("lookup[%s/%s/%s]", at.Namespace, at.Name, key), Secret: marker.Elsewhere}
	}
	field := cmp.Or(v.Credentials[at.Name].Fields[key], fmt.Sprintf("lookup[%s/%s]", at.Name, key))
	return recipe.Segment{Field: field, Secret: at.Name, Key: key}
}

// withData gives a Secret those values, and takes out the annotations in which tools keep a copy or a hash of the real ones.
func withData(secret manifest.Map, data map[string]string) manifest.Map {
	maps.DeleteFunc(manifest.Get[manifest.Map](secret, "metadata", "annotations"), func(key string, _ any) bool {
		return strings.HasSuffix(key, "/last-applied-configuration") || key == "kapp.k14s.io/original" || key == names.FingerprintsAnnotation
	})
	delete(secret, "data")
	for key, value := range data {
		manifest.Ensure(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return secret
}

func emptySecret(at Query) manifest.Map {
	return manifest.Map{
		"apiVersion": "v1",
		"kind":       "Secret",
		"type":       "Opaque",
		"metadata":   manifest.Map{"name": at.Name, "namespace": at.Namespace},
	}
}

// SourcesIn returns the looked-up keys that traced objects hold, but for those of the config's credentials.
func SourcesIn(objects []*manifest.Object) []recipe.Segment {
	var sources []recipe.Segment
	collect := func(leaf any) bool {
		if value, isTraced := leaf.(*trace.Value); isTraced {
			sources = append(sources, recipe.Sources(value.Segments)...)
		}
		return false
	}
	for _, o := range objects {
		manifest.AnyLeaf(o.Content, collect)
	}
	return slices.DeleteFunc(sources, func(s recipe.Segment) bool { return !strings.HasPrefix(s.Field, "lookup[") })
}
