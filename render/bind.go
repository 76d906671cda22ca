package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
)

// A run is what the steps of one render work from: the Renderer, the options and the bound config. No step changes it.
type run struct {
	*Renderer
	options Options
	config  *bind.Config
	// rounds have plain markers. A component may have rounds of its own, with markers of other shapes.
	rounds [2]*round
	live   *liveAnswers
}

// bind gives the Application's fields their values from the Installation.
func (r *Renderer) bind(ctx context.Context, options Options) (*run, error) {
	installation := r.in.Installation
	if installation == nil {
		return nil, fmt.Errorf("rendering %s needs an Installation", r.in.Application.Name)
	}
	options.Cluster = options.Cluster.withDefaults()
	variables, err := bind.Builtins(r.in.Application, installation, options.Cluster.KubeVersion, options.Cluster.APIVersions)
	if err != nil {
		return nil, err
	}
	bound, err := limit.Run(ctx, func(ctx context.Context) (*bind.Config, error) {
		return r.declaration.Bind(bind.Input{
			Installation:  installation,
			Variables:     variables,
			LookupEnv:     r.in.LookupEnv,
			ReadFile:      r.in.ReadFile,
			RemovedFields: r.in.Application.RemovedFields,
			Sources:       r.in.Sources,
			Budget:        limit.NewBudget(ctx),
		})
	})
	problems := slices.Clone(r.installationProblems)
	problems.AddError(installation.At(), "config", err)
	if bound == nil {
		return nil, cmp.Or(ctx.Err(), problems.Err())
	}
	refusesInline := options.NoInline || options.For != ""
	for _, c := range bound.Credentials {
		if refusesInline && c.Kind.IsInline() {
			problems.Add(c.At, c.Path, "is inline, so its value would be in the output",
				"put the value in a Secret, and name that with secretRef")
		}
		problems.AddError(c.At, c.Path, c.CheckInstallation(installation))
		problems.AddError(c.At, c.Path, r.checkMaker(c))
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	live := &liveAnswers{answers: map[lookup.Query][]manifest.Map{}}
	return &run{Renderer: r, options: options, config: bound, rounds: newRounds(bound, nil), live: live}, nil
}

// checkMaker passes over a source from the history. A rollback keeps that, also where it goes back to before the component.
func (r *Renderer) checkMaker(c *bind.Credential) error {
	var known []string
	for _, component := range r.components {
		known = append(known, component.Name)
	}
	if c.MadeBy == "" || slices.Contains(known, c.MadeBy) || r.in.Sources[c.Path] != "" {
		return nil
	}
	return problem.New(c.At, c.Path+".secretRef.madeBy", fmt.Sprintf("the Application has no component %q", c.MadeBy), problem.Suggest(c.MadeBy, known))
}
