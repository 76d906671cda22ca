package render

import (
	"context"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/tracing/chance"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// stableValues serves a chart that puts chance or the clock in a name, a schedule or an annotation. Such a value is no secret,
// and is there to differ from one release to the next. So the untraced copy of the component is traced with a chance
// and a clock that follow from its input. The result has those of its values that may be in the output, by key.
func (c *renderedComponent) stableValues(ctx context.Context, untraced *renderedComponent) (map[string]string, error) {
	helmChart, isChart := c.source.(*chart)
	hasUse := func(uses ...trace.Use) bool {
		return slices.ContainsFunc(c.chartMade, func(made trace.ChartMade) bool { return slices.Contains(uses, made.Use) })
	}
	if !isChart || !hasUse(trace.AsName, trace.AsSchedule, trace.AsAnnotation) || hasUse(trace.AsLastingName) {
		return nil, nil
	}
	input, err := limit.Run(ctx, func(ctx context.Context) (string, error) {
		return helmChart.inputDigest(c.run.newPass(c.run.rounds[marker.First], true).budgeted(ctx))
	})
	if err == nil {
		seed := strings.Join([]string{c.run.in.Installation.Namespace, c.run.in.Installation.Name, c.Name, input}, "/")
		untraced.pins = helm.NewPins(chance.TimeFor(seed))
		untraced.newLog = func() *chance.Log { return chance.NewLog(seed, chance.TimeFor(seed)) }
		err = untraced.trace(ctx)
	}
	if limit.Abandoned(err) {
		return nil, err
	}
	if err != nil {
		return nil, nil // A chart may refuse such a date. Its values then stay chart-made.
	}
	return underOwnKeys(c.chartMade, untraced.chartMade, publicValues(untraced.chartMade, untraced.explainer)), nil
}

// underOwnKeys returns the public ones of the stable values under the keys of a component's own. It is nil unless the two line up.
// A time that is printed as it is has one value for each word if it is stable, and a single one if it is real.
func underOwnKeys(own, stable []trace.ChartMade, public map[string]string) map[string]string {
	inPlace := func(values []trace.ChartMade, at trace.ChartMade) []trace.ChartMade {
		return slices.DeleteFunc(slices.Clone(values), func(made trace.ChartMade) bool { return made.Object != at.Object || made.Path != at.Path })
	}
	texts := map[string]string{}
	for _, made := range own {
		counterparts := inPlace(stable, made)
		if len(inPlace(own, made)) > 1 {
			counterparts = slices.DeleteFunc(counterparts, func(other trace.ChartMade) bool { return other.Key != made.Key })
		}
		var words []string
		for _, other := range counterparts {
			words = append(words, public[other.Key])
		}
		if len(words) == 0 {
			return nil
		}
		if !slices.Contains(words, "") {
			texts[made.Key] = strings.Join(words, " ")
		}
	}
	return texts
}

// publicValues returns the names, the schedules, the annotations that only tell the time, and the values that repeat a name.
// It returns none where it cannot tell whether a value depends on a name, since the two would then no longer fit.
func publicValues(values []trace.ChartMade, explainer *chance.Explainer) map[string]string {
	var inNames []string
	for _, made := range values {
		if made.Use == trace.AsName {
			inNames = append(inNames, made.Value)
			inNames = append(inNames, explainer.Texts(explainer.Explain(made.Value, made.Pinned))...)
		}
	}
	isInName := func(text string) bool {
		return slices.ContainsFunc(inNames, func(name string) bool { return strings.EqualFold(name, text) })
	}
	public := map[string]string{}
	for _, made := range values {
		segments := explainer.Explain(made.Value, made.Pinned)
		drawn := explainer.Texts(segments)
		if segments == nil {
			drawn = []string{made.Value}
		}
		repeatsName := slices.ContainsFunc(drawn, isInName)
		onlyRepeatsName := !slices.ContainsFunc(drawn, func(text string) bool { return !isInName(text) })
		mayBePassword := made.Use == trace.AsSecretData && !chance.HasFixedText(segments)
		switch {
		case made.Use == trace.AsName, made.Use == trace.AsSchedule, onlyRepeatsName && !mayBePassword:
			public[made.Key] = made.Value
		case made.Use == trace.AsAnnotation && explainer.IsClock(segments):
			public[made.Key] = made.Value
		case repeatsName, segments == nil && len(inNames) > 0:
			return nil
		}
	}
	return public
}
