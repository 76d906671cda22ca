package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// suppliesFor returns the objects that the render with tests has and the installed one lacks, other than the hooks.
// It may point the hooks at one of them.
//
// No recipe is stored for a Secret that only tests read. It is evaluated here, so sync and the agent never learn of it.
func (op operation) suppliesFor(ctx context.Context, hooks []apply.Object, installed, tested *desired.State) ([]apply.Object, error) {
	recipes, err := recipesOfTests(installed, tested)
	if err != nil {
		return nil, err
	}
	recipes = append(recipes, op.redirectChartMade(hooks, installed, tested)...)

	var supplies []apply.Object
	read := op.sourceReader(ctx, tested)
	for _, r := range recipes {
		secret, err := op.evaluateForTests(r, read)
		if err != nil {
			return nil, err
		}
		supplies = append(supplies, apply.Object{Desired: secret})
	}
	wanted := installed.Wanted()
	for _, o := range tested.Objects {
		// A render drops a Secret or a ConfigMap that has lost every key and every reader, and a test may be its one reader.
		// A test that runs as a credential's account may need that account bound to a role.
		isSupply := o.IsSecret() || o.Is("", "ConfigMap") || o.Group == rbacv1.GroupName
		if isSupply && o.Component != "" && !o.IsHook() && !wanted[o.ID] {
			supplies = append(supplies, apply.Object{Component: o.Component, Desired: o.Desired})
		}
	}
	for _, supply := range supplies {
		manifest.Ensure(supply.Desired.Object, "metadata", "annotations")[helmrelease.HookAnnotation] = helmrelease.HookTest.String()
	}
	supplies, _ = apply.Resolve(op.apis, supplies) // The cluster serves these kinds, or the render would have had a problem.
	for i := range supplies {
		// A digest of a Secret's values would let a reader of the state test guesses.
		supplies[i].Digest = ""
	}
	return supplies, nil
}

// recipesOfTests returns the recipes of the Secrets that are derived for the tests alone.
func recipesOfTests(installed, tested *desired.State) ([]*recipe.Recipe, error) {
	var recipes []*recipe.Recipe
	for _, r := range tested.Recipes {
		i := slices.IndexFunc(installed.Recipes, func(other *recipe.Recipe) bool { return other.Target.Name == r.Target.Name })
		if i < 0 {
			recipes = append(recipes, r)
			continue
		}
		for _, key := range manifest.SortedKeys(r.Keys) {
			if _, has := installed.Recipes[i].Keys[key]; !has {
				return nil, problem.New(problem.Position{}, "",
					fmt.Sprintf("a test needs key %q in Secret %q, and the installation has moved that key", key, r.Target.Name),
					"list the Secret under the component's readByName, and apply")
			}
		}
	}
	return recipes, nil
}

// redirectChartMade serves the hooks that read a value which the chart makes for its tests alone. Such a value is never kept,
// so they read it from a supply. It returns the recipes of those supplies.
func (op operation) redirectChartMade(hooks []apply.Object, installed, tested *desired.State) []*recipe.Recipe {
	copies := map[string]*recipe.Recipe{}
	for _, hook := range hooks {
		for _, ref := range secretReferences(hook) {
			made := tested.ChartMade[ref.Name]
			if len(made) <= len(installed.ChartMade[ref.Name]) {
				continue
			}
			name := names.Object(op.Name, names.Derived, "test/"+ref.Name)
			copies[name] = &recipe.Recipe{Target: recipe.Target{Name: name}, Keys: map[string][]recipe.Segment{}}
			for key := range made {
				copies[name].Keys[key] = []recipe.Segment{{Secret: ref.Name, Key: key}}
			}
			ref.Rename(name)
		}
	}
	var recipes []*recipe.Recipe
	for _, name := range manifest.SortedKeys(copies) {
		recipes = append(recipes, copies[name])
	}
	return recipes
}

// secretReferences returns the places at which an object's pods name Secrets.
func secretReferences(o apply.Object) []podspec.Reference {
	var refs []podspec.Reference
	for _, pod := range podspec.Pods(o.Manifest()) {
		refs = append(refs, pod.References()...)
	}
	return slices.DeleteFunc(refs, func(ref podspec.Reference) bool { return ref.Kind != podspec.Secret })
}

// evaluateForTests returns the Secret that a recipe describes.
func (op operation) evaluateForTests(r *recipe.Recipe, read sourceReader) (*unstructured.Unstructured, error) {
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        r.Target.Name,
			Namespace:   op.Namespace,
			Labels:      maps.Clone(r.Target.Labels),
			Annotations: r.Target.Annotations,
		},
		Type: cmp.Or(r.Target.Type, corev1.SecretTypeOpaque),
		Data: map[string][]byte{},
	}
	metav1.SetMetaDataLabel(&secret.ObjectMeta, names.InstallationLabel, op.Name)
	for _, key := range manifest.SortedKeys(r.Keys) {
		value, err := recipe.Evaluate(r.Keys[key], read, nil)
		if err != nil {
			return nil, fmt.Errorf("cannot make key %s of Secret %s for the tests: %w", key, r.Target.Name, err)
		}
		secret.Data[key] = value
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
	return &unstructured.Unstructured{Object: content}, err
}
