// Package podspec finds the pod templates in objects of any kind, and what refers to Secrets and ConfigMaps.
package podspec

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A Pod is a pod, or the template of one.
type Pod struct {
	Spec manifest.Map
	// Template is the map that holds Spec and the pod's metadata.
	Template manifest.Map
	Path     manifest.Path
}

// Pods finds every map with a list of containers, so that it serves custom resources too.
func Pods(o *manifest.Object) []Pod {
	if o.IsCRD() || o.Is("Secret", "ConfigMap") {
		return nil
	}
	var pods []Pod
	manifest.Walk(o.Content, nil, func(m manifest.Map, path manifest.Path) bool {
		foundEarlier := len(pods)
		for key, value := range m {
			if spec, ok := value.(manifest.Map); ok && isPod(spec) {
				pods = append(pods, Pod{Spec: spec, Template: m, Path: path.Key(key)})
			}
		}
		slices.SortFunc(pods[foundEarlier:], func(a, b Pod) int { return slices.Compare(a.Path, b.Path) })
		return !isPod(m)
	})
	return pods
}

// isPod allows for a container with no name, as in Knative.
func isPod(m manifest.Map) bool {
	return slices.ContainsFunc(manifest.Maps(m, "containers"), func(container manifest.Map) bool {
		return container["name"] != nil || container["image"] != nil
	})
}

// Containers returns the init containers, then the others.
func (p Pod) Containers() []manifest.Map {
	return append(manifest.Maps(p.Spec, "initContainers"), manifest.Maps(p.Spec, "containers")...)
}

// ServiceAccount returns the name of the account that the pod runs as.
func (p Pod) ServiceAccount() string {
	for _, field := range []string{"serviceAccountName", "serviceAccount"} {
		if name := manifest.Get[string](p.Spec, field); name != "" {
			return name
		}
	}
	return "default"
}

// A DataID identifies a Secret or a ConfigMap in the pod's namespace.
type DataID struct{ Kind, Name string }

// The kinds of DataID.
const (
	Secret    = "Secret"
	ConfigMap = "ConfigMap"
)

// A Reference is the map that names a Secret or a ConfigMap, with its key or items.
type Reference struct {
	DataID
	Node manifest.Map

	isPullSecret bool
}

// Optional reports whether the pod starts without what is referred to.
func (r Reference) Optional() bool { return r.isPullSecret || manifest.Get[bool](r.Node, "optional") }

// Key returns the key that a variable reads.
func (r Reference) Key() string { return manifest.Get[string](r.Node, "key") }

// reference reads whichever of the two fields the parent has.
func reference(parent any, secretField, configMapField string) (Reference, bool) {
	if node := manifest.Get[manifest.Map](parent, secretField); node != nil {
		name := manifest.Get[string](node, "secretName")
		if name == "" {
			name = manifest.Get[string](node, "name")
		}
		return Reference{DataID: DataID{Secret, name}, Node: node}, true
	}
	node := manifest.Get[manifest.Map](parent, configMapField)
	return Reference{DataID: DataID{ConfigMap, manifest.Get[string](node, "name")}, Node: node}, node != nil
}

// OfVariable returns what an entry of env reads.
func OfVariable(variable manifest.Map) (Reference, bool) {
	return reference(variable["valueFrom"], "secretKeyRef", "configMapKeyRef")
}

// OfEnvFrom returns what an entry of envFrom reads.
func OfEnvFrom(source manifest.Map) (Reference, bool) {
	return reference(source, "secretRef", "configMapRef")
}

// OfVolumeSource returns what one of VolumeSources reads.
func OfVolumeSource(source manifest.Map) (Reference, bool) {
	return reference(source, "secret", "configMap")
}

// VolumeSources returns the sources of a projected volume, or else the volume itself.
func VolumeSources(volume manifest.Map) []manifest.Map {
	if volume["projected"] != nil {
		return manifest.Maps(volume, "projected", "sources")
	}
	return []manifest.Map{volume}
}

// References returns each place at which the pod names a Secret or a ConfigMap. A pull Secret is optional, as the kubelet has it.
func (p Pod) References() []Reference {
	var references []Reference
	add := func(reference Reference, found bool) {
		if found {
			references = append(references, reference)
		}
	}
	for _, container := range p.Containers() {
		for _, variable := range manifest.Maps(container, "env") {
			add(OfVariable(variable))
		}
		for _, source := range manifest.Maps(container, "envFrom") {
			add(OfEnvFrom(source))
		}
	}
	for _, volume := range manifest.Maps(p.Spec, "volumes") {
		for _, source := range VolumeSources(volume) {
			add(OfVolumeSource(source))
		}
	}
	for _, pull := range manifest.Maps(p.Spec, "imagePullSecrets") {
		add(Reference{DataID: DataID{Kind: Secret, Name: manifest.Get[string](pull, "name")}, Node: pull, isPullSecret: true}, true)
	}
	return references
}

// Rename points the reference at another object.
func (r Reference) Rename(name string) {
	if r.Node["secretName"] != nil {
		r.Node["secretName"] = name
	} else {
		r.Node["name"] = name
	}
}
