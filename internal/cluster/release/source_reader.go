package release

import (
	"context"
	"fmt"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// A sourceReader returns the value that a recipe's segment names.
type sourceReader = func(recipe.Segment) ([]byte, error)

// sourceReader takes chart-made values from the render, which has the kept ones and those of the tests.
func (r Release) sourceReader(ctx context.Context, tested *desired.State) sourceReader {
	secrets := desired.NewSecrets(r.Clients, r.Namespace)
	return func(source recipe.Segment) ([]byte, error) {
		if value, isChartMade := tested.ChartMade[source.Secret][source.Key]; isChartMade {
			return []byte(value.Reveal()), nil
		}
		secret, err := secrets.Get(ctx, source.Secret)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			return nil, fmt.Errorf("the Secret %q does not exist", source.Secret)
		}
		value, has := secret.Data[source.Key]
		if !has {
			return nil, fmt.Errorf("the Secret %q has no key %q", source.Secret, source.Key)
		}
		return value, nil
	}
}
