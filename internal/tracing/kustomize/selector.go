package kustomize

import (
	"cmp"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A selector picks the objects that a patch is for, as kustomize's target does.
type selector struct {
	// identity has the patterns for the group, version, kind, name and namespace, in that order.
	identity    []*regexp.Regexp
	labels      labels.Selector
	annotations labels.Selector
}

// newSelector compiles a target. A patch with no target is for the object that the patch itself names.
func newSelector(patch any, target *config.PatchTarget) (*selector, error) {
	if target == nil {
		quoted := func(keys ...string) string { return regexp.QuoteMeta(manifest.Get[string](patch, keys...)) }
		target = &config.PatchTarget{Kind: quoted("kind"), Name: quoted("metadata", "name"), Namespace: quoted("metadata", "namespace")}
		if target.Kind == "" || target.Name == "" {
			return nil, errors.New("the patch does not say what it is for: give it a target, or a kind and metadata.name")
		}
	}
	var identity []*regexp.Regexp
	for _, pattern := range []string{target.Group, target.Version, target.Kind, target.Name, target.Namespace} {
		compiled, err := regexp.Compile("^(?:" + cmp.Or(pattern, ".*") + ")$")
		if err != nil {
			return nil, err
		}
		identity = append(identity, compiled)
	}
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return &selector{identity: identity, labels: byLabel, annotations: byAnnotation}, errors.Join(labelErr, annotationErr)
}

func (s *selector) matches(o *manifest.Object) bool {
	group, version := resid.ParseGroupVersion(manifest.Get[string](o.Content, "apiVersion"))
	for i, value := range []string{group, version, o.Kind(), o.Name(), o.Namespace()} {
		if !s.identity[i].MatchString(value) {
			return false
		}
	}
	return s.labels.Matches(labels.Set(o.Strings("labels"))) && s.annotations.Matches(labels.Set(o.Strings("annotations")))
}
