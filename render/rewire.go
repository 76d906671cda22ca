package render

import (
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
	"github.com/lanyard-dev/lanyard/internal/tracing/rewire"
)

// rewired is the components' objects with their markers taken out.
type rewired struct {
	output own.Set
	// components are the enabled ones, by name.
	components map[string]*config.Component
	grants     []Grant
	chartMade  []ChartMade
	// lookedUp are the keys of other people's Secrets that charts have taken values from.
	lookedUp []recipe.Segment
	// leftovers are the values that could not be delivered. They are errors unless a patch removes them.
	leftovers *rewire.Leftovers
}

// rewire makes pods run as their credentials' service accounts, and read every other credential from a Secret.
func (r *run) rewire(traced []*renderedComponent) (rewired, error) {
	installation := r.in.Installation
	chartMadeValue, err := r.settleChartMade(traced)
	if err != nil {
		return rewired{}, err
	}
	var objects []*manifest.Object
	warnings := slices.Clone(r.config.Warnings)
	declared := map[string]*config.Component{}
	surveys := map[string]*account.Survey{}
	for _, c := range traced {
		objects = append(objects, c.objects...)
		warnings.Append(c.warnings...)
		declared[c.Name] = r.withSettings(c.Component)
		surveys[c.Name] = c.survey
	}
	manifest.SetNamespace(objects, installation.Namespace)

	var lookedUp []recipe.Segment
	if r.options.Cluster.Lookup != nil {
		lookedUp = lookup.SourcesIn(objects)
	}

	assigned, err := account.Assign(account.Input{
		Namespace:   installation.Namespace,
		Objects:     objects,
		Credentials: r.config.Credentials,
		Surveys:     surveys,
	})
	if err != nil {
		return rewired{}, err
	}
	var grants []Grant
	for _, grant := range assigned {
		grants = append(grants, Grant(grant))
	}

	out := rewire.Rewire(rewire.Input{
		Installation: installation.Name,
		Namespace:    installation.Namespace,
		Objects:      objects,
		Components:   declared,
	})
	warnings.Append(out.Warnings...)
	return rewired{
		output:     own.Set{Objects: out.Objects, Recipes: out.Recipes, Warnings: warnings}.Plus(r.chartMadeRecipes(traced)),
		components: declared,
		grants:     grants,
		chartMade:  listChartMade(traced),
		lookedUp:   lookedUp,
		leftovers:  rewire.Seal(out.Objects, installation.Namespace, chartMadeValue),
	}, nil
}
