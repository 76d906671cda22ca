package rewire

import (
	"maps"
	"path"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// volume makes a projected volume with the same paths and modes of one whose files have moved.
func (r *rewirer) volume(volume manifest.Map) {
	var sources []manifest.Map
	changed := false
	for _, source := range podspec.VolumeSources(volume) {
		replacement, ok := r.volumeSource(source)
		if !ok {
			replacement = []manifest.Map{source}
		}
		sources, changed = append(sources, replacement...), changed || ok
	}
	if !changed {
		return
	}
	if ref, plain := podspec.OfVolumeSource(volume); plain {
		projected := manifest.Ensure(volume, "projected")
		if mode := ref.Node["defaultMode"]; mode != nil {
			projected["defaultMode"] = mode
		}
		delete(volume, "secret")
		delete(volume, "configMap")
	}
	manifest.SetMaps(manifest.Ensure(volume, "projected"), "sources", withEachPathOnce(sources))
}

// volumeSource returns the sources that replace one, if any of its files is affected.
func (r *rewirer) volumeSource(source manifest.Map) ([]manifest.Map, bool) {
	ref, ok := podspec.OfVolumeSource(source)
	h := r.holders[ref.Holder]
	if !ok || h == nil || len(h.moved) == 0 {
		return nil, false
	}
	items, listed := podspec.Items(ref, r.keysOf(ref.Holder))
	var staying []manifest.Map
	moving := map[string][]manifest.Map{}
	for _, item := range items {
		key := manifest.Get[string](item, "key")
		to, moved := h.moved[key]
		if !moved && listed && ref.Optional() && h.mustWaitFor(key) {
			to, moved = location{h.Name, key}, true
		}
		if !moved {
			staying = append(staying, item)
			continue
		}
		// Naming each key makes the pod wait for it.
		item = maps.Clone(item)
		item["key"] = to.key
		moving[to.secret] = append(moving[to.secret], item)
	}
	var sources []manifest.Map
	switch {
	case listed && len(staying) > 0:
		sources = append(sources, projection(ref.Holder, staying, ref.Optional()))
	case !listed && (len(staying) > 0 || h.derived):
		// Unlisted as before, so that keys which the application adds still arrive.
		sources = append(sources, projection(ref.Holder, nil, ref.Optional() && !h.derived))
	}
	for _, secret := range manifest.SortedKeys(moving) {
		sources = append(sources, projection(podspec.Holder{Kind: podspec.Secret, Name: secret}, moving[secret], false))
	}
	return sources, len(moving) > 0
}

func projection(from podspec.Holder, items []manifest.Map, optional bool) manifest.Map {
	node := manifest.Map{"name": from.Name}
	if manifest.SetMaps(node, "items", items); optional {
		node["optional"] = true
	}
	if from.Kind == podspec.Secret {
		return manifest.Map{"secret": node}
	}
	return manifest.Map{"configMap": node}
}

// withEachPathOnce lets the last source win, as the kubelet does. The API server rejects a path that is listed twice.
func withEachPathOnce(sources []manifest.Map) []manifest.Map {
	var kept []manifest.Map
	taken := map[string]bool{}
	for _, source := range slices.Backward(sources) {
		ref, _ := podspec.OfVolumeSource(source)
		items, listed := podspec.Items(ref, nil)
		items = slices.DeleteFunc(items, func(item manifest.Map) bool {
			file := path.Clean(manifest.Get[string](item, "path"))
			defer func() { taken[file] = true }()
			return taken[file]
		})
		if listed {
			manifest.SetMaps(ref.Node, "items", items)
		}
		if !listed || len(items) > 0 {
			kept = append(kept, source)
		}
	}
	slices.Reverse(kept)
	return kept
}
