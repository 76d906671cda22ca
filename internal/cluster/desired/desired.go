// Package desired holds a render in the form in which the cluster packages ask about it:
// its objects, its recipes, and the Secrets and accounts that they need.
package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/shape"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// A State is what an installation should have in a cluster.
type State struct {
	Namespace string
	Input     render.Input
	Result    *render.Result
	Objects   []apply.Object
	// Recipes are the parsed RecipeSecrets.
	Recipes       []*recipe.Recipe
	RecipeSecrets []*corev1.Secret
	// ChartMade has the chart-made values that the objects were rendered with, by Secret and key.
	ChartMade map[string]map[string]config.Sensitive
	Needs     Needs
	// Problems name the objects that are left out of Objects, as the cluster does not serve their kinds.
	Problems problem.List
	// Expected is set in the preview of a stack.
	Expected Expected
}

// New prepares a render for a cluster that serves those APIs.
func New(in render.Input, result *render.Result, chartMade map[string]map[string]config.Sensitive, apis *kube.APIs) (*State, error) {
	rendered, err := result.Objects()
	if err != nil {
		return nil, err
	}
	objects := make([]apply.Object, len(rendered))
	for i, o := range rendered {
		objects[i] = apply.Object{Component: o.Component, Desired: o.Unstructured}
	}
	objects, unserved := apply.Resolve(apis, objects)

	s := &State{Namespace: in.Installation.Namespace, Input: in, Result: result, Objects: objects, ChartMade: chartMade}
	for i, o := range objects {
		switch RoleOf(o) {
		case names.Inline:
			objects[i].Digest = digestWithoutValues(o)
		case names.Recipe:
			secret := AsSecret(o.Desired)
			s.RecipeSecrets = append(s.RecipeSecrets, secret)
			// A patch may have broken it, which the rotation pass reports.
			if parsed, err := recipe.FromSecret(secret); err == nil {
				s.Recipes = append(s.Recipes, parsed)
			}
		}
	}
	for _, o := range unserved {
		message := fmt.Sprintf("%s: the cluster does not serve %s %s", o.ID, o.Desired.GetAPIVersion(), o.Kind)
		s.Problems.Add(problem.Position{}, o.Desired.GetAnnotations()[names.FieldAnnotation], message, unservedRemedy(o.ID, apis))
	}
	s.Needs = s.findNeeds()
	return s, nil
}

// ToKeep returns those of the settled values, by Secret and key, that the result has as chart-made.
// The others follow from the configuration, and would no longer change with it if they were stored.
func ToKeep(result *render.Result, settled map[string]map[string]config.Sensitive) map[string]map[string]config.Sensitive {
	kept := map[string]map[string]config.Sensitive{}
	for _, made := range result.ChartMade {
		value, isSettled := settled[made.Secret][made.Key]
		if !isSettled {
			continue
		}
		if kept[made.Secret] == nil {
			kept[made.Secret] = map[string]config.Sensitive{}
		}
		kept[made.Secret][made.Key] = value
	}
	return kept
}

// digestWithoutValues is for an inline field's Secret: a digest of its values would let a reader of the state test guesses.
func digestWithoutValues(o apply.Object) string {
	content := maps.Clone(o.Desired.Object)
	content["data"] = manifest.SortedKeys(manifest.Get[manifest.Map](content, "data"))
	return apply.Digest(content)
}

func unservedRemedy(id apply.ID, apis *kube.APIs) string {
	served := slices.DeleteFunc(slices.Clone(apis.Versions), func(api string) bool { return !strings.HasSuffix(api, "/"+id.Kind) })
	switch {
	case len(served) > 0:
		return "it serves " + strings.Join(served, ", ") + ": use a version of the chart that does too"
	case id.Group == "cert-manager.io":
		return "install cert-manager first, or use another source"
	case id.Group == "external-secrets.io":
		return "install External Secrets Operator first, or use another source"
	}
	return "install its CRD first, or turn off what renders it"
}

// RoleOf is empty for a component's object.
func RoleOf(o apply.Object) names.Role {
	if o.Component != "" {
		return ""
	}
	return names.Role(manifest.Get[string](o.Desired.Object, "metadata", "labels", names.RoleLabel))
}

// AsSecret returns nil for nil.
func AsSecret(u *unstructured.Unstructured) *corev1.Secret {
	if u == nil {
		return nil
	}
	secret := &corev1.Secret{}
	// Rendering has checked that the data is base64. Other faults are the API server's to find.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, secret)
	return secret
}

// CredentialIn returns the first credential that has this Secret, or the zero value.
func (s *State) CredentialIn(secret string) render.Credential {
	for _, c := range s.Result.Credentials {
		if c.Secret == secret && secret != "" {
			return c
		}
	}
	return render.Credential{}
}

// RulesOf returns what a credential's field declares of its values.
func RulesOf(c render.Credential) shape.Rules {
	return shape.Rules{Pattern: c.Pattern, MinLength: c.MinLength, MaxLength: c.MaxLength}
}

// Renders reports whether an object is among Objects.
func (s *State) Renders(id apply.ID) bool {
	return slices.ContainsFunc(s.Objects, func(o apply.Object) bool { return o.ID == id })
}

// ComponentDigest tells whether a component has changed, and so whether its hooks run.
func (s *State) ComponentDigest(component string) string {
	var digests []string
	for _, o := range s.Objects {
		if o.Component == component {
			digests = append(digests, digestWithoutRestartRules(o))
		}
	}
	return apply.Digest(digests)
}

// digestWithoutRestartRules keeps a component from counting as upgraded for what another component, or a newer Lanyard, has changed.
func digestWithoutRestartRules(o apply.Object) string {
	if manifest.Get[string](o.Desired.Object, "metadata", "annotations", names.RestartRulesAnnotation) == "" {
		return o.Digest
	}
	metadata := maps.Clone(manifest.Get[manifest.Map](o.Desired.Object, "metadata"))
	annotations := maps.Clone(manifest.Get[manifest.Map](metadata, "annotations"))
	delete(annotations, names.RestartRulesAnnotation)
	metadata["annotations"] = annotations
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	content := maps.Clone(o.Desired.Object)
	content["metadata"] = metadata
	return apply.Digest(content)
}

// SyncedSecrets returns the Secrets that recipes make from others, and that are deleted with their recipes.
// Generated Secrets are not among them, since they outlive an uninstall.
func (s *State) SyncedSecrets() []apply.ID {
	var ids []apply.ID
	for _, r := range s.Recipes {
		if r.Generate == nil && r.MakesSecret() {
			ids = append(ids, apply.SecretID(s.Namespace, r.Target.Name))
		}
	}
	return ids
}

// Wanted returns all that the installation puts in the cluster, or leaves there.
func (s *State) Wanted() map[apply.ID]bool {
	wanted := map[apply.ID]bool{}
	for _, id := range s.SyncedSecrets() {
		wanted[id] = true
	}
	for _, c := range s.Result.Credentials {
		// After a rollback an inline field's Secret is not rendered, and is still the installation's.
		if c.Source.IsInline() {
			wanted[apply.SecretID(s.Namespace, c.Secret)] = true
		}
	}
	for _, o := range s.Objects {
		if o.Desired.GetName() != "" {
			wanted[o.ID] = true
		}
	}
	return wanted
}

// Provided returns the Secrets that an apply, a controller that it instructs, or an earlier installation will write.
func (s *State) Provided() map[string]bool {
	provided := map[string]bool{}
	for _, o := range s.Objects {
		switch {
		case o.Namespace != s.Namespace:
		case o.IsSecret():
			provided[o.Name] = true
		case o.Is("cert-manager.io", "Certificate"):
			provided[manifest.Get[string](o.Desired.Object, "spec", "secretName")] = true
		case o.Is("external-secrets.io", "ExternalSecret"):
			provided[cmp.Or(manifest.Get[string](o.Desired.Object, "spec", "target", "name"), o.Name)] = true
		}
	}
	for _, r := range s.Recipes {
		provided[r.Target.Name] = true
	}
	for secret := range s.ChartMade {
		provided[secret] = true
	}
	for _, c := range s.Result.Credentials {
		if c.MadeBy != "" {
			provided[c.Secret] = true
		}
	}
	for _, id := range s.Expected.Objects {
		if id.IsSecret() && id.Namespace == s.Namespace {
			provided[id.Name] = true
		}
	}
	return provided
}
