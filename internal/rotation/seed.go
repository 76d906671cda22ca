package rotation

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Seed gives a generated Secret that does not exist yet the values that are in use already. Follow then keeps them.
func (s *Syncer) Seed(ctx context.Context, r *recipe.Recipe, data map[string][]byte) error {
	return s.retry(ctx, func() error {
		current, err := s.own(ctx, r.Target.Name, names.Generated)
		if current != nil || err != nil {
			return err
		}
		desired := &corev1.Secret{Type: r.Target.Type, Data: data}
		desired.Name, desired.Labels = r.Target.Name, names.Labels(s.Installation, names.Generated)
		desired.Annotations = map[string]string{names.FieldAnnotation: r.Generate.Field}
		if err := s.write(ctx, desired, nil, names.Generated); err != nil {
			return err
		}
		s.noteWrite(desired.Name, nil, manifest.SortedKeys(data), []string{r.Generate.Field})
		return nil
	})
}
