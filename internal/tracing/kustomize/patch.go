package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Patch applies a strategic merge patch (a map) or a JSON patch (a list) to the
// objects that it selects. It returns those that remain, and how many it selected.
func Patch(objects []*manifest.Object, patch any, target *config.PatchTarget) (remaining []*manifest.Object, selected int, err error) {
	exclusive.Lock()
	defer exclusive.Unlock()
	defer recoverInto(&err)
	selects, err := selector(patch, target)
	if err != nil {
		return nil, 0, err
	}
	for _, o := range objects {
		kept := true
		if selects(o) {
			selected++
			if kept, err = apply(o, patch); err != nil {
				return nil, 0, fmt.Errorf("%s: %w", o, err)
			}
		}
		if kept {
			remaining = append(remaining, o)
		}
	}
	return remaining, selected, nil
}

func selector(patch any, target *config.PatchTarget) (func(*manifest.Object) bool, error) {
	if target == nil {
		quoted := func(keys ...string) string { return regexp.QuoteMeta(manifest.Get[string](patch, keys...)) }
		target = &config.PatchTarget{Kind: quoted("kind"), Name: quoted("metadata", "name"), Namespace: quoted("metadata", "namespace")}
		if target.Kind == "" || target.Name == "" {
			return nil, errors.New("the patch does not say what it is for: give it a target, or a kind and metadata.name")
		}
	}
	var patterns []*regexp.Regexp
	for _, pattern := range []string{target.Group, target.Version, target.Kind, target.Name, target.Namespace} {
		if pattern == "" {
			pattern = ".*"
		}
		compiled, err := regexp.Compile("^(?:" + pattern + ")$")
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, compiled)
	}
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return func(o *manifest.Object) bool {
		group, version := resid.ParseGroupVersion(manifest.Get[string](o.Content, "apiVersion"))
		for i, value := range []string{group, version, o.Kind(), o.Name(), o.Namespace()} {
			if !patterns[i].MatchString(value) {
				return false
			}
		}
		return byLabel.Matches(labels.Set(o.Strings("labels"))) && byAnnotation.Matches(labels.Set(o.Strings("annotations")))
	}, errors.Join(labelErr, annotationErr)
}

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
	merge["apiVersion"], merge["kind"], merge["metadata"] = content["apiVersion"], content["kind"], metadata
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
