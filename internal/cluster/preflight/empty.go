package preflight

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/render"
)

// checkNotEmpty keeps a mistake in a condition from pruning everything.
func checkNotEmpty(_ context.Context, s Subject) (found problem.Findings, _ error) {
	if len(s.Desired.Problems) > 0 {
		return found, nil // There are objects, which the cluster does not serve.
	}
	for _, o := range s.Desired.Objects {
		if o.Component != "" {
			return found, nil
		}
	}
	for _, r := range s.Desired.Recipes {
		// A component's Secret that holds a credential is rendered as a recipe alone.
		// The other derived Secrets are those of connections, and the pull Secrets, which are Lanyard's own.
		isConnection := r.Target.Annotations[storespec.ConnectionAnnotation] != ""
		if len(r.Keys) > 0 && !isConnection && !isOwnPullSecret(s, r) {
			return found, nil
		}
	}
	found.Problems.Add(problem.Position{}, "", "no component renders an object, so applying would remove everything",
		"check the components' conditions; to remove the installation, use `lanyard uninstall`")
	return found, nil
}

func isOwnPullSecret(s Subject, r *recipe.Recipe) bool {
	installation := s.Desired.Input.Installation.Name
	return r.FillsPullCopy(installation) || slices.ContainsFunc(s.Desired.Result.Credentials, func(c render.Credential) bool {
		return r.Target.Name == names.DerivedPullSecret(installation, c.Field)
	})
}
