package inuse

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// editedValues returns the chart-made values that someone has edited since the last sync.
// It prefers the live recipes, since the render may no longer have the place that was edited.
func editedValues(in Input) Values {
	secrets := map[string]*corev1.Secret{}
	var recipes []*recipe.Recipe
	for id, object := range in.Live {
		if !id.IsSecret() || id.Namespace != in.Desired.Namespace {
			continue
		}
		secret := desired.AsSecret(object)
		secrets[id.Name] = secret
		if secret.Type != recipe.SecretType {
			continue
		}
		if parsed, err := recipe.FromSecret(secret); err == nil {
			recipes = append(recipes, parsed)
		}
	}
	for _, r := range in.Desired.Recipes {
		// An uninstall keeps an edited Secret, but not its recipe.
		if secrets[recipe.SecretName(in.Desired.Input.Installation.Name, r.Target.Name)] == nil {
			recipes = append(recipes, r)
		}
	}
	return rotation.EditedValues(recipes, secrets)
}
