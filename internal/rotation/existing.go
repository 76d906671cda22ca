package rotation

import (
	"bytes"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// storeExisting gives each generated Secret the values that are in use already. Its recipe then keeps them.
// A value that gives way stays beside them, as this is its only copy.
func (s *syncer) storeExisting(ctx context.Context, recipes []*recipe.Recipe) (failures problem.List) {
	for _, r := range recipes {
		if r.Generate == nil || s.Existing[r.Target.Name] == nil {
			continue
		}
		err := s.retry(ctx, func() error {
			current, err := s.own(ctx, r.Target.Name, names.Generated)
			if err != nil {
				return err
			}
			data := s.withExisting(r.Target.Name, current)
			for key, earlier := range dataOf(current) {
				if _, isInUse := s.Existing[r.Target.Name][key]; isInUse && !bytes.Equal(earlier, data[key]) {
					data[freeReplacedKey(data, key, earlier)] = earlier
				}
			}
			return s.writeGenerated(ctx, r, drawn{data: data}, current)
		})
		failures.AddError(problem.Position{}, "", err)
	}
	return failures
}

// withExisting returns a Secret's data with the values that are in use put over it. The Secret may be nil.
func (s *syncer) withExisting(name string, current *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, dataOf(current))
	maps.Copy(data, s.Existing[name])
	return data
}

// freeReplacedKey returns a key for an earlier value that takes the place of no still earlier one.
func freeReplacedKey(data map[string][]byte, key string, earlier []byte) string {
	free := key + replacedSuffix
	for n := 2; data[free] != nil && !bytes.Equal(data[free], earlier); n++ {
		free = fmt.Sprintf("%s.%d%s", key, n, replacedSuffix)
	}
	return free
}
