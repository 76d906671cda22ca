// Package own makes the objects that Lanyard adds to an Application's: the agent, the console,
// their Roles, whatever makes each credential's Secret exist, and the settings of the stores.
package own

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// A Set is objects together with what is kept apart from them until the patches have been applied.
type Set struct {
	// Objects are what patches can reach.
	Objects []*manifest.Object
	// Secrets and Recipes are out of the reach of patches, whose errors might echo a value.
	Secrets  []*corev1.Secret
	Recipes  []recipe.Recipe
	Warnings problem.List
}

// Plus returns the contents of s followed by those of more.
func (s Set) Plus(more Set) Set {
	warnings := slices.Clone(s.Warnings)
	warnings.Append(more.Warnings...)
	return Set{
		Objects:  slices.Concat(s.Objects, more.Objects),
		Secrets:  slices.Concat(s.Secrets, more.Secrets),
		Recipes:  slices.Concat(s.Recipes, more.Recipes),
		Warnings: warnings,
	}
}

// SecretObjects returns the Secrets, and a Secret for each of the Recipes.
func (s Set) SecretObjects(installation *config.Installation) ([]*manifest.Object, error) {
	var secrets []any
	for _, secret := range s.Secrets {
		secrets = append(secrets, secret)
	}
	for _, made := range s.Recipes {
		secret, err := made.Secret(installation.Name, installation.Namespace)
		if err != nil {
			return nil, fmt.Errorf("the Secret %s cannot be derived: %w", made.Target.Name, err)
		}
		secrets = append(secrets, secret)
	}
	return fromTyped(secrets...)
}

func fromTyped(typed ...any) ([]*manifest.Object, error) {
	objects := make([]*manifest.Object, len(typed))
	for i, value := range typed {
		var err error
		if objects[i], err = manifest.FromTyped(value); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
