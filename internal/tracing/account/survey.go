// Package account serves credentials that a service account replaces.
//
// A component is first rendered with markers for them, only to learn which pods
// would have read them and where. Those pods then run as the account, and the
// places are removed from the real render.
package account

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A Survey says where a component would have put the credentials.
type Survey struct {
	// readers are the fields that each pod would have read.
	readers map[podID][]string
	// variables and keys are true for those that would have held such a credential.
	variables map[variableID]bool
	keys      map[keyID]bool
}

type podID struct{ object, path string }

type variableID struct {
	podID
	container, name string
}

type keyID struct {
	podspec.DataID
	key string
}

var kustomizeHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// keyOf leaves out the hash that kustomize adds to a name, as it differs from one render to the next.
func keyOf(id podspec.DataID, key string) keyID {
	id.Name = kustomizeHash.ReplaceAllString(id.Name, "")
	return keyID{id, key}
}

func idOf(o *manifest.Object, pod podspec.Pod) podID { return podID{o.String(), pod.Path.String()} }

// NewSurvey examines a render in which the credentials had markers from table.
func NewSurvey(objects []*manifest.Object, table *marker.Table) *Survey {
	s := &Survey{readers: map[podID][]string{}, variables: map[variableID]bool{}, keys: map[keyID]bool{}}
	data := map[podspec.DataID]manifest.Map{}
	for _, o := range objects {
		if o.Is(podspec.Secret, podspec.ConfigMap) {
			id := podspec.DataID{Kind: o.Kind(), Name: o.Name()}
			data[id] = o.Data()
			for key, value := range data[id] {
				s.keys[keyOf(id, key)] = isStaticKey(value, table)
			}
		}
	}
	for _, o := range objects {
		for _, pod := range podspec.Pods(o) {
			fields := fieldsIn(pod.Spec, table)
			for _, read := range pod.Reads(func(h podspec.DataID) []string { return manifest.SortedKeys(data[h]) }) {
				fields = append(fields, fieldsIn(data[read.DataID][read.Key], table)...)
			}
			slices.Sort(fields)
			s.readers[idOf(o, pod)] = slices.Compact(fields)
			s.noteVariables(o, pod, table)
		}
	}
	return s
}

func (s *Survey) noteVariables(o *manifest.Object, pod podspec.Pod, table *marker.Table) {
	for _, container := range pod.Containers() {
		for _, entry := range manifest.Maps(container, "env") {
			ref, _ := podspec.OfVariable(entry)
			holdsKey := isStaticKey(entry["value"], table)
			readsKey := s.keys[keyOf(ref.DataID, ref.Key())]
			// For such a credential, secretName() gives a marker too.
			namesItsSecret := len(fieldsIn(entry["valueFrom"], table)) > 0
			if holdsKey || readsKey || namesItsSecret {
				s.variables[variableOf(o, pod, container, entry)] = true
			}
		}
	}
}

func variableOf(o *manifest.Object, pod podspec.Pod, container, entry manifest.Map) variableID {
	return variableID{idOf(o, pod), manifest.Get[string](container, "name"), manifest.Get[string](entry, "name")}
}

// fieldsIn returns the fields whose markers are in a tree, of those that a service account replaces.
func fieldsIn(tree any, table *marker.Table) (fields []string) {
	manifest.AnyLeaf(tree, func(leaf any) bool {
		for _, source := range recipe.Sources(table.Split(manifest.Get[string](leaf))) {
			if source.Secret == marker.Account {
				fields = append(fields, source.Field)
			}
		}
		return false
	})
	return fields
}

// isStaticKey reports whether a value is a credential that a service account replaces, and nothing else.
func isStaticKey(value any, table *marker.Table) bool {
	segments := marker.Tidy(table.Split(strings.TrimSpace(manifest.Get[string](value))))
	return len(segments) == 1 && segments[0].Secret == marker.Account
}

// Strip removes the keys, variables and files that would have held the credentials.
// A cloud's SDK would prefer even an empty one to the service account.
func (s *Survey) Strip(o *manifest.Object) {
	if o.Is(podspec.Secret, podspec.ConfigMap) {
		for key := range o.Data() {
			if s.keys[keyOf(podspec.DataID{Kind: o.Kind(), Name: o.Name()}, key)] {
				o.DeleteKey(key)
			}
		}
	}
	for _, pod := range podspec.Pods(o) {
		if len(s.readers[idOf(o, pod)]) == 0 {
			continue
		}
		for _, container := range pod.Containers() {
			kept := slices.DeleteFunc(manifest.Maps(container, "env"), func(entry manifest.Map) bool {
				return s.variables[variableOf(o, pod, container, entry)]
			})
			manifest.SetMaps(container, "env", kept)
		}
		for _, volume := range manifest.Maps(pod.Spec, "volumes") {
			s.stripVolume(volume)
		}
	}
}

// stripVolume drops the files whose keys are gone.
func (s *Survey) stripVolume(volume manifest.Map) {
	for _, source := range podspec.VolumeSources(volume) {
		ref, _ := podspec.OfVolumeSource(source)
		items, _ := podspec.Items(ref, nil)
		kept := slices.DeleteFunc(slices.Clone(items), func(item manifest.Map) bool {
			return s.keys[keyOf(ref.DataID, manifest.Get[string](item, "key"))]
		})
		switch {
		case len(kept) == len(items):
			continue
		case len(kept) > 0:
			manifest.SetMaps(ref.Node, "items", kept)
		default:
			// An empty list would mount every key.
			ref.Node["optional"] = true
		}
	}
}
