package lookup

import (
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// promised returns the objects that will exist by the time that the component is applied.
func (v *View) promised(q Query) []manifest.Map {
	if v.Live == nil {
		return nil // With no cluster, a chart renders as under `helm template`.
	}
	var objects []manifest.Map
	for _, name := range manifest.SortedKeys(v.Credentials) {
		at := Query{APIVersion: "v1", Kind: "Secret", Namespace: v.Namespace, Name: name}
		secret := emptySecret(at)
		if v.Credentials[name].IsPromised && q.Finds(&manifest.Object{Content: secret}, v.Namespace) {
			objects = append(objects, v.withMarkers(at, secret))
		}
	}
	for _, o := range v.Earlier {
		if !o.IsHook() && q.Finds(o, v.Namespace) {
			objects = append(objects, v.withoutTraces(o))
		}
	}
	return objects
}

func (v *View) earlierAt(at Query) *manifest.Object {
	for _, o := range v.Earlier {
		if at.Finds(o, v.Namespace) {
			return o
		}
	}
	return nil
}

// withoutTraces returns an earlier component's object, with markers again where tracing has found values.
func (v *View) withoutTraces(o *manifest.Object) manifest.Map {
	plain := &manifest.Object{Content: v.copyWithMarkers(o.Content).(manifest.Map)}
	return v.asServed(plain)
}

// asServed returns a rendered object as the API server would.
func (v *View) asServed(o *manifest.Object) manifest.Map {
	content, _ := o.Wire() // Only the schemas of a CRD can fail to parse, and no caller has those.
	if holdsData(o) && o.Namespace() == "" {
		manifest.Ensure(content, "metadata")["namespace"] = v.Namespace
	}
	return content
}

func (v *View) copyWithMarkers(value any) any {
	switch value := value.(type) {
	case manifest.Map:
		copied := make(manifest.Map, len(value))
		for key, item := range value {
			copied[key] = v.copyWithMarkers(item)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = v.copyWithMarkers(item)
		}
		return copied
	case *trace.Checksum:
		return ""
	case *trace.Value:
		var text strings.Builder
		for _, segment := range value.Segments {
			if segment.IsLiteral() {
				text.WriteString(segment.LiteralText())
			} else {
				text.WriteString(v.Mark(segment))
			}
		}
		return text.String()
	}
	return value
}
