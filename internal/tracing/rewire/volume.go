package rewire

import (
	"maps"
	"path"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// rewireVolume turns a volume whose files have moved into a projected one, with the same paths and modes.
func (r *rewirer) rewireVolume(volume manifest.Map) {
	var sources []manifest.Map
	changed := false
	for _, source := range podspec.VolumeSources(volume) {
		if replacements, ok := r.rewireVolumeSource(source); ok {
			sources = append(sources, replacements...)
			changed = true
		} else {
			sources = append(sources, source)
		}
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

// rewireVolumeSource returns the sources that replace one, if any of its files is affected.
func (r *rewirer) rewireVolumeSource(source manifest.Map) ([]manifest.Map, bool) {
	ref, ok := podspec.OfVolumeSource(source)
	d := r.byID[ref.DataID]
	if !ok || d == nil || len(d.moved) == 0 {
		return nil, false
	}
	items, listed := podspec.Items(ref, r.keysOf(ref.DataID))
	var staying []manifest.Map
	moving := map[string][]manifest.Map{}
	for _, item := range items {
		key := manifest.Get[string](item, "key")
		to, moved := d.moved[key]
		// A plain key of a derived Secret has not moved, but it needs a source that is not optional.
		if !moved && listed && ref.Optional() && d.mustWaitFor(key) {
			to = location{secret: d.Name, key: key}
			moved = true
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
		sources = append(sources, projection(ref.DataID, staying, ref.Optional()))
	case !listed && (len(staying) > 0 || d.isDerived):
		// The source lists no keys, as before, so that those which the application adds still arrive.
		sources = append(sources, projection(ref.DataID, nil, ref.Optional() && !d.isDerived))
	}
	for _, secret := range manifest.SortedKeys(moving) {
		sources = append(sources, projection(podspec.DataID{Kind: podspec.Secret, Name: secret}, moving[secret], false))
	}
	return sources, len(moving) > 0
}

func projection(from podspec.DataID, items []manifest.Map, optional bool) manifest.Map {
	node := manifest.Map{"name": from.Name}
	manifest.SetMaps(node, "items", items)
	if optional {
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
			wasTaken := taken[file]
			taken[file] = true
			return wasTaken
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
