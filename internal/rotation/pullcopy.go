package rotation

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// fillPullCopies is for an apply, which needs them before it starts a pod. It writes the other exposed values itself.
func (s *syncer) fillPullCopies(ctx context.Context, recipes []*recipe.Recipe) {
	s.expose(ctx, slices.DeleteFunc(slices.Clone(recipes), func(r *recipe.Recipe) bool { return !r.FillsPullCopy(s.Installation) }))
}

// lostPullCopy is the failure for a copy that a pass may not fill, since nothing else shows it until a pod cannot pull.
// It is nil for any other object, and in an apply, which writes the copy itself.
func (s *syncer) lostPullCopy(r *recipe.Recipe, reason string) error {
	if !r.FillsPullCopy(s.Installation) || s.Apply != nil {
		return nil
	}
	return withRemedy(errors.New(reason), "apply the Installation again")
}

// isDockerConfig makes the API server's check, whose own message would quote a part of the value.
func isDockerConfig(value []byte) bool {
	return json.Unmarshal(value, &map[string]json.RawMessage{}) == nil
}
