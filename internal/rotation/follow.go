package rotation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// parse returns the recipes in the order of their targets, and reports those that are broken.
func (s *syncer) parse(stored []*corev1.Secret) []*recipe.Recipe {
	var recipes []*recipe.Recipe
	for _, secret := range stored {
		r, err := recipe.FromSecret(secret)
		if err != nil {
			s.fail(nil, withRemedy(fmt.Errorf("the recipe %q is refused: %w", secret.Name, err), "apply the installation again"))
			continue
		}
		recipes = append(recipes, r)
	}
	slices.SortFunc(recipes, func(a, b *recipe.Recipe) int { return cmp.Compare(a.Target.Name, b.Target.Name) })
	return recipes
}

// follow makes the recipes' Secrets. Derived ones come last, as they may read the others.
// A recipe that fails is reported, and holds back no other.
func (s *syncer) follow(ctx context.Context, recipes []*recipe.Recipe) {
	s.targets = nil
	for _, r := range recipes {
		if r.MakesSecret() {
			s.targets = append(s.targets, r.Target.Name)
		}
	}
	s.readTargets(ctx)

	for _, r := range recipes {
		if r.Generate != nil {
			s.attempt(ctx, r, []string{r.Generate.Field}, func() error { return s.generate(ctx, r, nil) })
		}
		if r.ChartMade != nil {
			s.attempt(ctx, r, nil, func() error { return s.drawChartMade(ctx, r) })
		}
	}
	for _, r := range recipes {
		if r.FromStore != nil && s.Stores != nil {
			s.attempt(ctx, r, []string{r.FromStore.Field}, func() error { return s.copyFromStore(ctx, r) })
		}
	}
	s.followSources(ctx, recipes)
}

// followSources is the part of follow that comes after the sources are up to date.
func (s *syncer) followSources(ctx context.Context, recipes []*recipe.Recipe) {
	for _, r := range recipes {
		if r.InUse != nil {
			s.guardInUse(ctx, r, recipes)
		}
	}
	for _, r := range recipes {
		if isDerived(r) {
			s.derive(ctx, r)
		}
	}
	s.report.Problems.Append(s.keyFailures.List()...)
	s.keyFailures = problem.Causes{}
}

func isDerived(r *recipe.Recipe) bool { return len(r.Keys) > 0 }

// readTargets reads in the order that keeps two passes at once from misleading each other, should one have no lock.
// The ledger is written after the values that it records. Read first, it names no value that then seems to be gone.
// Targets are read before sources: a pass that has an older source then has an older target too, and its write conflicts.
func (s *syncer) readTargets(ctx context.Context) {
	if len(s.targets) == 0 {
		return
	}
	s.prefetch(ctx, []string{LedgerName(s.Installation)})
	s.prefetch(ctx, s.targets)
}

// attempt runs the operation that writes a recipe's Secret, and reports a failure under the given fields.
func (s *syncer) attempt(ctx context.Context, r *recipe.Recipe, fields []string, operation func() error) {
	if err := s.retry(ctx, operation); err != nil {
		s.fail(fields, err)
		s.behind[r.Target.Name] = true
		s.reported[r.Target.Name] = true
	}
}
