package apply

import (
	"reflect"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// merge does what server-side apply does with a rendering, but bears with what that refuses.
// The result has all that is rendered, lacks what only Lanyard had set and no longer renders, and keeps the rest.
// It shares parts with both arguments.
func merge(rendered, live any, owned ownership, path manifest.Path) any {
	switch rendered := rendered.(type) {
	case manifest.Map:
		if !owned.all.isLeaf() || len(rendered) == 0 {
			return mergeMaps(rendered, manifest.Get[manifest.Map](live), owned, path)
		}
	case []any:
		if owned.all.hasItems() {
			return mergeItems(rendered, manifest.Get[[]any](live), owned, path)
		}
	}
	return rendered
}

func mergeMaps(rendered, live manifest.Map, owned ownership, path manifest.Path) manifest.Map {
	merged := manifest.Map{}
	for key, value := range rendered {
		if value != nil {
			merged[key] = merge(value, live[key], owned.field(key), path.Key(key))
		}
	}
	displaced := displacedKeys(rendered, path)
	for key, held := range live {
		value, isRendered := rendered[key]
		switch {
		case value != nil, slices.Contains(displaced, key):
		case isRendered && isEmpty(held):
			merged[key] = held // It is what the API server has made of the empty key.
		default:
			if rest, stays := withoutOwn(held, owned.field(key), path.Key(key)); stays {
				merged[key] = rest
			}
		}
	}
	return merged
}

func mergeItems(rendered, live []any, owned ownership, path manifest.Path) []any {
	wanted := owned.all.byStep(rendered)
	held := owned.all.byStep(live)
	merged := []any{}
	var steps []string
	for i, item := range rendered {
		step := owned.all.stepTo(item)
		if len(wanted[step]) == 1 && len(held[step]) == 1 {
			item = merge(item, held[step][0], owned.step(step), path.Item(i, item))
		}
		merged = append(merged, item)
		steps = append(steps, step)
	}
	// Another's item stays behind the one that it follows now. Moving it would restart the pods.
	next := 0
	for _, item := range live {
		step := owned.all.stepTo(item)
		if wanted[step] != nil {
			if ahead := slices.Index(steps[next:], step); ahead >= 0 {
				next += ahead + 1
			}
		} else if !isOnlyOwnItem(owned.step(step)) {
			merged = slices.Insert(merged, next, item)
			steps = slices.Insert(steps, next, step)
			next++
		}
	}
	return merged
}

// isOnlyOwnItem is true of an item that Lanyard has listed and no one else has, though they may have edited it.
func isOnlyOwnItem(owned ownership) bool {
	return owned.own != nil && owned.others["."] == nil && !owned.others.isLeaf()
}

// withoutOwn returns what stays of a live value that is not rendered.
func withoutOwn(live any, owned ownership, path manifest.Path) (rest any, stays bool) {
	switch {
	case owned.own == nil, owned.others.isLeaf():
		return live, true
	case owned.others == nil:
		return nil, false
	case owned.all.hasItems():
		return mergeItems(nil, manifest.Get[[]any](live), owned, path), true
	}
	return mergeMaps(nil, manifest.Get[manifest.Map](live), owned, path), true
}

// patchBetween returns the JSON merge patch that turns one map into another.
func patchBetween(from, to manifest.Map) manifest.Map {
	patch := manifest.Map{}
	for key := range from {
		if _, stays := to[key]; !stays {
			patch[key] = nil
		}
	}
	for key, value := range to {
		before, wasMap := from[key].(manifest.Map)
		after, isMap := value.(manifest.Map)
		switch {
		case reflect.DeepEqual(from[key], value):
		case wasMap && isMap:
			patch[key] = patchBetween(before, after)
		default:
			patch[key] = value
		}
	}
	return patch
}
