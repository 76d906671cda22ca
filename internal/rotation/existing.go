package rotation

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// storeExisting gives each generated Secret that does not exist yet the values that are in use already.
// Its recipe then keeps them.
func (s *syncer) storeExisting(ctx context.Context, recipes []*recipe.Recipe) (failures problem.List) {
	for _, r := range recipes {
		data := s.Existing[r.Target.Name]
		if r.Generate == nil || data == nil {
			continue
		}
		err := s.retry(ctx, func() error {
			current, err := s.own(ctx, r.Target.Name, names.Generated)
			if current != nil || err != nil {
				return err
			}
			return s.writeGenerated(ctx, r, data, nil)
		})
		failures.AddError(problem.Position{}, "", err)
	}
	return failures
}
