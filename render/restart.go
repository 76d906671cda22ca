package render

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// rotationPolicies are the onRotate settings of the components, by name, and of the credential fields, by path.
type rotationPolicies struct {
	components map[string]config.OnRotate
	fields     map[string]config.OnRotate
}

func (r *run) rotationPolicies() rotationPolicies {
	policies := rotationPolicies{components: map[string]config.OnRotate{}, fields: map[string]config.OnRotate{}}
	for _, c := range r.components {
		policies.components[c.Name] = c.OnRotate
	}
	for _, c := range r.config.Credentials {
		policies.fields[c.Path] = c.Field.OnRotate
	}
	return policies
}

// rotation says how a new value of a key that holds these fields reaches an object.
// The most demanding policy of the fields counts, and a field's own policy comes before its component's.
func (p rotationPolicies) rotation(o *manifest.Object, fields []string, via podspec.Via) Rotation {
	ofComponent := cmp.Or(p.components[o.Component], config.OnRotateRestart)
	var policies []config.OnRotate
	for _, field := range fields {
		policies = append(policies, cmp.Or(p.fields[field], ofComponent))
	}
	if len(fields) == 0 {
		policies = append(policies, ofComponent)
	}
	// The kubelet updates only a file that is mounted without subPath.
	cannotReload := slices.Contains(policies, config.OnRotateReload) && via != podspec.File
	needsRestart := slices.Contains(policies, config.OnRotateRestart) || cannotReload
	canRestart := o.Group() == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, o.Kind())
	switch {
	case needsRestart && canRestart:
		return RotationRestart
	case !needsRestart && via == podspec.File:
		return RotationInPlace
	}
	return RotationNextPod
}

// annotateRestarts lists on a workload the keys whose change calls for its restart, each once.
func annotateRestarts(o *manifest.Object, keys []names.Consumed) {
	if len(keys) == 0 {
		return
	}
	if o.Component == "" {
		keys = append(keys, own.RestartKeys(o)...) // The console lists its token itself.
	}
	order := func(a, b names.Consumed) int {
		return cmp.Or(cmp.Compare(a.Secret, b.Secret), cmp.Compare(a.Key, b.Key))
	}
	slices.SortFunc(keys, order)
	keys = slices.CompactFunc(keys, func(a, b names.Consumed) bool { return order(a, b) == 0 })
	text, _ := json.Marshal(keys) // Strings and lists of them always marshal.
	manifest.Ensure(o.Content, "metadata", "annotations")[names.RestartOnAnnotation] = string(text)
}
