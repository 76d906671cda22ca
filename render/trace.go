package render

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
	"github.com/lanyard-dev/lanyard/internal/tracing/chance"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
	"github.com/lanyard-dev/lanyard/internal/tracing/unbound"
)

// A renderedComponent is a component with its traced objects.
type renderedComponent struct {
	*component
	objects   []*manifest.Object
	chartMade []trace.ChartMade
	// chartMadeSecret names the Secret that keeps the component's chart-made values.
	chartMadeSecret string
	// stable has, by key, the texts that follow from the configuration and may take the place of chart-made values.
	stable map[string]string
	// survey is nil unless the component reads a credential that is a service account.
	survey   *account.Survey
	warnings problem.List
	release  Release
	notes    string
	// fields are the credential fields whose values it was given.
	fields []string
	// lookups are those that its chart has made.
	lookups []lookup.Query

	run    *run
	rounds [2]*round
	// pins are shared by all of its pinned renders.
	pins *helm.Pins
	// newLog is nil if the chart-made values are to be real ones. Otherwise explainer knows how they were drawn.
	newLog    func() *chance.Log
	explainer *chance.Explainer
	// earlier are the objects of the components before it, if it is rendered with those in view.
	earlier []*manifest.Object
	// withAccounts says that the component could not render without its credentials that are service accounts.
	withAccounts bool
	// parsed are the first render's objects by document, so that later renders parse only what differs.
	parsed map[manifest.Document][]*manifest.Object

	// marked is the second render, and leaves are what tracing made of it. These and replay are for the proof.
	marked []manifest.Document
	leaves map[trace.Spot]any
	replay *replay
}

// renderAndTrace renders the enabled components side by side, and finds where their markers land.
func (r *run) renderAndTrace(ctx context.Context) ([]*renderedComponent, error) {
	enabled, err := r.enabledComponents()
	if err != nil {
		return nil, err
	}
	traced := make([]*renderedComponent, len(enabled))
	errs := make([]error, len(enabled))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range enabled {
		group.Go(func() error {
			if running.Err() == nil {
				traced[i], errs[i] = r.renderComponent(running, c, nil)
			}
			// A component that is past a limit ends all the others, so that the user does not wait for each to run away in turn.
			if limit.Abandoned(errs[i]) {
				return traced[i].locate(errs[i])
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	var (
		problems problem.List
		earlier  []*manifest.Object
	)
	for i, c := range traced {
		// Few charts care what the components before them bring, so only those are rendered a second time, in turn.
		if len(problems) == 0 && c.wouldSee(earlier) {
			traced[i], errs[i] = r.renderComponent(ctx, c.component, earlier)
		}
		problems.AddError(c.At(), "", c.locate(errs[i]))
		earlier = append(earlier, traced[i].objects...)
	}
	return traced, problems.Err()
}

func (r *run) renderComponent(ctx context.Context, c *component, earlier []*manifest.Object) (rendered *renderedComponent, err error) {
	defer limit.Recover(&err)
	rendered = &renderedComponent{
		component:       c,
		run:             r,
		rounds:          r.rounds,
		pins:            helm.NewPins(time.Now()),
		earlier:         earlier,
		chartMadeSecret: names.Object(r.in.Installation.Name, names.ChartMade, c.Name),
	}
	if helmChart, ok := c.source.(*chart); ok {
		if err := helmChart.load(ctx, r.in); err != nil {
			return rendered, err
		}
	}
	if rendered.release, err = rendered.nextRelease(ctx); err != nil {
		return rendered, err
	}
	if r.options.Settle == nil {
		rendered.newLog = func() *chance.Log { return chance.NewLog("", time.Now()) }
	}
	untraced := *rendered
	if err := rendered.trace(ctx); err != nil {
		return rendered, err
	}
	rendered.stable, err = rendered.stableValues(ctx, &untraced)
	return rendered, err
}

func (c *renderedComponent) newPass(round *round, withAccounts bool) *pass {
	p := c.run.newPass(round, withAccounts)
	p.revision = c.release.Revision
	p.earlier = c.earlier
	return p
}

// locate gives each problem a position, and takes the markers out of its message.
func (c *renderedComponent) locate(err error) error {
	var problems problem.List
	problems.AddError(c.At(), c.field(""), err)
	for i, p := range problems {
		if p.File == "" {
			problems[i].Position = c.At()
		}
		for _, round := range c.rounds {
			problems[i].Message = round.table.Scrub(problems[i].Message)
		}
		// Helm's error for a recursion repeats itself a thousand times.
		problems[i].Message = problem.Shorten(problems[i].Message)
	}
	return problems.Err()
}

func (c *renderedComponent) trace(ctx context.Context) error {
	declared := c.declaredShapes()
	if len(declared) > 0 {
		c.rounds = newRounds(c.run.config, declared)
	}
	first, documents, err := c.renderBoth(ctx)
	if problem.Is(err, helm.ErrTemplate) && !first.host.sawAccount {
		if guessed, found := c.guessShapes(ctx, declared, first.host.fields(), err); found {
			c.rounds = newRounds(c.run.config, guessed)
			first, documents, err = c.renderBoth(ctx)
		}
	}
	if limit.Abandoned(err) {
		return err
	}
	if first.host.sawAccount {
		surveyErr := c.surveyAccounts(ctx)
		if limit.Abandoned(surveyErr) {
			return surveyErr
		}
		if surveyErr == nil && err != nil {
			// Many charts fail without a key. They get a marker for it, and the survey strips the places where that lands.
			c.withAccounts = true
			first, documents, err = c.renderBoth(ctx)
		}
	}
	if err != nil {
		return err
	}
	c.fields = first.host.fields()
	c.noteDocuments(documents[marker.First])
	c.marked = slices.Clone(documents[marker.Second])
	c.objects, err = c.parse(ctx, first, documents[marker.First])
	if err != nil {
		return err
	}
	second, err := c.parse(ctx, c.newPass(c.rounds[marker.Second], c.withAccounts), documents[marker.Second])
	if err != nil {
		return err
	}
	found, err := trace.Trace(trace.Input{
		First:           c.objects,
		Second:          second,
		Tables:          c.tables(),
		Again:           func(field string) ([]*manifest.Object, error) { return c.renderAgain(ctx, field) },
		MarkedTexts:     first.host.markedTexts,
		ChartMadeSecret: c.chartMadeSecret,
	})
	c.chartMade = found.ChartMade
	c.leaves = found.Leaves
	c.warnings = slices.Concat(first.warnings, unbound.Warnings(c.objects, first.suspects, c.At(), c.field("")))
	if err == nil {
		c.warnIfUpgradeDiffers(ctx, c.marked)
		c.warnOfLookups()
	}
	return err
}

// renderBoth renders the two rounds side by side.
func (c *renderedComponent) renderBoth(ctx context.Context) (first *pass, documents [2][]manifest.Document, err error) {
	first = c.newPass(c.rounds[marker.First], c.withAccounts)
	first.first = true
	second := c.newPass(c.rounds[marker.Second], c.withAccounts)
	second.pins = c.pins
	if _, isKustomization := c.source.(kustomization); isKustomization {
		documents, err = c.renderInTurn(ctx, first, second)
		return first, documents, err
	}
	if c.newLog != nil {
		first.log = c.newLog()
		second.log = c.newLog()
	}
	var (
		both      sync.WaitGroup
		secondErr error
	)
	both.Go(func() { documents[marker.Second], secondErr = c.documents(ctx, second) })
	documents[marker.First], err = c.documents(ctx, first)
	both.Wait()
	if c.newLog != nil {
		c.explainer = chance.NewExplainer(first.log, second.log)
	}
	c.lookups = first.lookups
	c.replay = second.replay
	c.notes = trace.Notes([2]string{first.notes, second.notes}, c.tables())
	if err == nil {
		err = secondErr
	}
	return first, documents, err
}

// renderInTurn is for kustomize, which runs one build at a time and makes nothing up:
// where it is given no marker, a second build could only repeat the first.
func (c *renderedComponent) renderInTurn(ctx context.Context, first, second *pass) (documents [2][]manifest.Document, err error) {
	documents[marker.First], err = c.documents(ctx, first)
	if err != nil || len(first.host.markedTexts) == 0 {
		documents[marker.Second] = slices.Clone(documents[marker.First])
		return documents, err
	}
	documents[marker.Second], err = c.documents(ctx, second)
	return documents, err
}

func (c *renderedComponent) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	return limit.Run(ctx, func(ctx context.Context) ([]manifest.Document, error) { return c.source.documents(ctx, p) })
}

// renderAgain is trace.Input.Again.
func (c *renderedComponent) renderAgain(ctx context.Context, field string) ([]*manifest.Object, error) {
	p := c.newPass(c.varying(field), c.withAccounts)
	if field == "" {
		p.pins = c.pins
	}
	documents, err := c.documents(ctx, p)
	if err != nil {
		return nil, err
	}
	return c.parse(ctx, p, documents)
}

// surveyAccounts renders with markers for the credentials that are service accounts, to learn which pods would read them.
func (c *renderedComponent) surveyAccounts(ctx context.Context) error {
	p := c.newPass(c.rounds[marker.First], true)
	documents, err := c.documents(ctx, p)
	if err != nil {
		return err
	}
	objects, err := c.parse(ctx, p, documents)
	if err == nil {
		c.survey = account.NewSurvey(objects, p.host.table)
	}
	return err
}
