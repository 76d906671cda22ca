package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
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

// settleChartMade puts the stable values into the components' objects, and asks Options.Settle which others to use.
// It returns a function that reads those, or nil if there is no Settle.
func (r *run) settleChartMade(traced []*renderedComponent) (func(recipe.Segment) ([]byte, error), error) {
	bySecret := map[string]map[string]config.Sensitive{}
	for _, c := range traced {
		if len(c.chartMade) == 0 {
			continue
		}
		values := map[string]config.Sensitive{}
		for _, made := range c.chartMade {
			values[made.Key] = config.NewSensitive(cmp.Or(c.stable[made.Key], made.Value))
		}
		if r.options.Settle != nil {
			var err error
			if values, err = r.options.Settle(c.chartMadeSecret, values); err != nil {
				return nil, fmt.Errorf("component %s: %w", c.Name, err)
			}
		}
		c.fixStableValues(values)
		bySecret[c.chartMadeSecret] = values
	}
	if r.options.Settle == nil {
		return nil, nil
	}
	return func(s recipe.Segment) ([]byte, error) {
		value, ok := bySecret[s.Secret][s.Key]
		if !ok {
			return nil, fmt.Errorf("there is no chart-made value %s", s.Key)
		}
		return []byte(value.Reveal()), nil
	}, nil
}

// fixStableValues passes over a place for which another value is kept. An earlier release has drawn that, and it stays.
func (c *renderedComponent) fixStableValues(settled map[string]config.Sensitive) {
	fixed := map[string]string{}
	for key, text := range c.stable {
		if settled[key].Reveal() == text {
			fixed[key] = text
		}
	}
	if len(fixed) > 0 {
		trace.Fix(c.objects, c.chartMadeSecret, fixed)
		c.chartMade = slices.DeleteFunc(c.chartMade, func(made trace.ChartMade) bool { return fixed[made.Key] != "" })
	}
}

// chartMadeRecipes returns, for output that is applied without the charts, how to make each component's chart-made values.
func (r *run) chartMadeRecipes(traced []*renderedComponent) (set own.Set) {
	for _, c := range traced {
		if c.explainer == nil || len(c.chartMade) == 0 {
			continue
		}
		explained := map[string][]recipe.Segment{}
		for _, made := range c.chartMade {
			explained[made.Key] = c.explainer.Explain(made.Value, made.Pinned)
		}
		if how := c.explainer.Recipe(explained); how != nil {
			set.Recipes = append(set.Recipes, recipe.Recipe{Target: recipe.Target{Name: c.chartMadeSecret}, ChartMade: how})
			continue
		}
		odd := c.chartMade[max(slices.IndexFunc(c.chartMade, func(made trace.ChartMade) bool { return explained[made.Key] == nil }), 0)]
		set.Warnings.Add(c.At(), c.field(""),
			fmt.Sprintf("only the chart can make its chart-made values, such as that in %s at %s", odd.Object, odd.Path),
			"run `lanyard sync -f` with this file once; or, before the first install, bind that value to a field")
	}
	return set
}
