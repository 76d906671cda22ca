package render

import (
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func listChartMade(traced []*renderedComponent) []ChartMade {
	var list []ChartMade
	for _, c := range traced {
		for _, made := range c.chartMade {
			list = append(list, ChartMade{Component: c.Name, Object: made.Object, Path: made.Path, Secret: c.chartMadeSecret, Key: made.Key})
		}
	}
	return list
}

// chartMadeValues asks Options.Settle which chart-made values to use, and returns
// a function that reads them. It returns nil if there is no Settle.
func (r *run) chartMadeValues(traced []*renderedComponent) (func(recipe.Segment) ([]byte, error), error) {
	if r.options.Settle == nil {
		return nil, nil
	}
	bySecret := map[string]map[string]config.Sensitive{}
	for _, c := range traced {
		if len(c.chartMade) == 0 {
			continue
		}
		generated := map[string]config.Sensitive{}
		for _, made := range c.chartMade {
			generated[made.Key] = config.NewSensitive(made.Value)
		}
		values, err := r.options.Settle(c.chartMadeSecret, generated)
		if err != nil {
			return nil, fmt.Errorf("component %s: %w", c.Name, err)
		}
		bySecret[c.chartMadeSecret] = values
	}
	return func(s recipe.Segment) ([]byte, error) {
		value, ok := bySecret[s.Secret][s.Key]
		if !ok {
			return nil, fmt.Errorf("there is no chart-made value %s", s.Key)
		}
		return []byte(value.Reveal()), nil
	}, nil
}
