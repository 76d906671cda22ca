package kustomize

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Patch applies a strategic merge patch (a map) or a JSON patch (a list) to the
// objects that it selects. It returns the objects that remain, and how many it selected.
func Patch(ctx context.Context, objects []*manifest.Object, patch any, target *config.PatchTarget) ([]*manifest.Object, int, error) {
	selector, err := newSelector(patch, target)
	if err != nil {
		return nil, 0, err
	}
	budget := limit.NewBudget(ctx)
	operations, _ := patch.([]any)
	costPerObject := copyCost(operations)

	var remaining []*manifest.Object
	selected := 0
	for _, o := range objects {
		if !selector.matches(o) {
			remaining = append(remaining, o)
			continue
		}
		selected++
		if err := budget.Charge(costPerObject); err != nil {
			return nil, 0, err
		}
		kept := false
		err := withLibrary(ctx, func() (err error) {
			kept, err = apply(o, patch)
			return err
		})
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", o, err)
		}
		if kept {
			remaining = append(remaining, o)
		}
	}
	return remaining, selected, nil
}

// apply patches one object in place. kept is false if the patch deletes the object.
func apply(o *manifest.Object, patch any) (kept bool, err error) {
	content, err := o.Wire()
	if err != nil {
		return false, err
	}
	node, err := toNode(content)
	if err != nil {
		return false, err
	}
	filter, err := filterFor(patch, content)
	if err != nil {
		return false, err
	}
	result, err := filter.Filter([]*yaml.RNode{node})
	if err != nil || len(result) == 0 || result[0].IsNilOrEmpty() {
		return false, err
	}
	data, err := result[0].MarshalJSON()
	if err != nil {
		return false, err
	}
	var patched manifest.Map
	if err := utiljson.Unmarshal(data, &patched); err != nil {
		return false, err
	}
	return true, o.SetWire(patched)
}

func filterFor(patch any, content manifest.Map) (kio.Filter, error) {
	merge, isMerge := patch.(manifest.Map)
	if !isMerge {
		operations, err := json.Marshal(patch)
		return patchjson6902.Filter{Patch: string(operations)}, err
	}
	// As in kustomize, a merge patch does not change what the object is called.
	metadata := manifest.Map{}
	maps.Copy(metadata, manifest.Get[manifest.Map](merge, "metadata"))
	delete(metadata, "namespace")
	metadata["name"] = manifest.Get[string](content, "metadata", "name")
	merge = maps.Clone(merge)
	merge["apiVersion"] = content["apiVersion"]
	merge["kind"] = content["kind"]
	merge["metadata"] = metadata
	node, err := toNode(merge)
	return patchstrategicmerge.Filter{Patch: node}, err
}

// toNode goes through JSON, in which a string such as "yes" cannot lose its quotes.
func toNode(content manifest.Map) (*yaml.RNode, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return yaml.Parse(string(data))
}
