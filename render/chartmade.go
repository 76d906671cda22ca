package render

import (
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// settleChartMade reports the chart-made values. It returns a reader of the
// settled ones, or nil if there is no Settle.
func (r *run) settleChartMade() (func(recipe.Segment) ([]byte, error), error) {
	settled := map[string]map[string]config.Sensitive{}
	for _, c := range r.rendered {
		drawn := map[string]config.Sensitive{}
		for _, draw := range c.draws {
			drawn[draw.Key] = config.NewSensitive(draw.Value)
			r.report.ChartMade = append(r.report.ChartMade, ChartMade{Component: c.Name, Object: draw.Object, Path: draw.Path, Secret: c.keptIn, Key: draw.Key})
		}
		if r.options.Settle == nil || len(drawn) == 0 {
			continue
		}
		var err error
		if settled[c.keptIn], err = r.options.Settle(c.keptIn, drawn); err != nil {
			return nil, fmt.Errorf("component %s: %w", c.Name, err)
		}
	}
	if r.options.Settle == nil {
		return nil, nil
	}
	return func(s recipe.Segment) ([]byte, error) {
		value, ok := settled[s.Secret][s.Key]
		if !ok {
			return nil, fmt.Errorf("%s has no settled value", s.Key)
		}
		return []byte(value.Reveal()), nil
	}, nil
}
