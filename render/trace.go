package render

import (
	"context"
	"slices"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
)

// A renderedComponent is a component with its traced objects.
type renderedComponent struct {
	*component
	objects  []*manifest.Object
	draws    []trace.Draw
	keptIn   string
	survey   *account.Survey
	warnings problem.List

	run *run
	// withAccounts says that the component could not render without its account-backed credentials.
	withAccounts bool
	// parsed are the first render's objects by document, so that later renders parse only what differs.
	parsed map[manifest.Document][]*manifest.Object
}

func (r *run) renderComponent(ctx context.Context, c *component) (rendered *renderedComponent, err error) {
	defer limit.Recover(&err)
	rendered = &renderedComponent{component: c, run: r, keptIn: names.Object(r.in.Installation.Name, names.ChartMade, c.Name)}
	if helmChart, ok := c.source.(*chart); ok {
		if err := helmChart.load(ctx, r.in); err != nil {
			return rendered, err
		}
	}
	return rendered, rendered.trace(ctx)
}

// locate gives each problem a position, and takes the stand-ins out of its message.
func (c *renderedComponent) locate(err error) error {
	var problems problem.List
	problems.AddError(c.At(), c.field(""), err)
	for i, p := range problems {
		if p.File == "" {
			problems[i].Position = c.At()
		}
		for _, round := range c.run.rounds {
			problems[i].Message = round.table.Scrub(problems[i].Message)
		}
		// Helm's error for a recursion repeats itself a thousand times.
		problems[i].Message = problem.Shorten(problems[i].Message)
	}
	return problems.Err()
}

func (c *renderedComponent) trace(ctx context.Context) error {
	first, documents, err := c.renderBoth(ctx)
	if limit.Abandoned(err) {
		return err
	}
	if first.host.sawAccount {
		if surveyErr := c.surveyAccounts(ctx); limit.Abandoned(surveyErr) {
			return surveyErr
		} else if surveyErr == nil && err != nil {
			// Many charts require the key. Its places are stripped either way.
			c.withAccounts = true
			first, documents, err = c.renderBoth(ctx)
		}
	}
	if err != nil {
		return err
	}
	if c.objects, err = c.parse(ctx, first, documents[marker.First]); err != nil {
		return err
	}
	second, err := c.parse(ctx, c.run.newPass(c.run.rounds[marker.Second], c.withAccounts), documents[marker.Second])
	if err != nil {
		return err
	}
	c.draws, err = trace.Trace(trace.Input{
		First: c.objects, Second: second, Markers: first.host.given, KeptIn: c.keptIn,
		Tables: [2]*marker.Table{c.run.rounds[marker.First].table, c.run.rounds[marker.Second].table},
		Again:  func(field string) ([]*manifest.Object, error) { return c.renderAgain(ctx, field) },
	})
	c.warnings = slices.Concat(first.warnings, c.warnOfUnbound(first.suspects))
	return err
}

// renderBoth renders the two rounds side by side.
func (c *renderedComponent) renderBoth(ctx context.Context) (first *pass, documents [2][]manifest.Document, err error) {
	first, second := c.run.newPass(c.run.rounds[marker.First], c.withAccounts), c.run.newPass(c.run.rounds[marker.Second], c.withAccounts)
	first.first, second.pinned = true, true
	if _, isKustomization := c.source.(kustomization); isKustomization {
		documents, err = c.renderInTurn(ctx, first, second)
		return first, documents, err
	}
	var (
		both      sync.WaitGroup
		secondErr error
	)
	both.Go(func() { documents[marker.Second], secondErr = c.documents(ctx, second) })
	documents[marker.First], err = c.documents(ctx, first)
	if both.Wait(); err == nil {
		err = secondErr
	}
	return first, documents, err
}

// renderInTurn is for kustomize, which runs one build at a time and makes nothing up:
// where it is given no stand-in, a second build could only repeat the first.
func (c *renderedComponent) renderInTurn(ctx context.Context, first, second *pass) (documents [2][]manifest.Document, err error) {
	if documents[marker.First], err = c.documents(ctx, first); err != nil || len(first.host.given) == 0 {
		documents[marker.Second] = slices.Clone(documents[marker.First])
		return documents, err
	}
	documents[marker.Second], err = c.documents(ctx, second)
	return documents, err
}

func (c *renderedComponent) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	return limit.Run(ctx, func(ctx context.Context) ([]manifest.Document, error) { return c.source.documents(ctx, p) })
}

func (c *renderedComponent) renderAgain(ctx context.Context, field string) ([]*manifest.Object, error) {
	p := c.run.newPass(c.run.varying(field), c.withAccounts)
	p.pinned = field == ""
	documents, err := c.documents(ctx, p)
	if err != nil {
		return nil, err
	}
	return c.parse(ctx, p, documents)
}

func (c *renderedComponent) surveyAccounts(ctx context.Context) error {
	p := c.run.newPass(c.run.rounds[marker.First], true)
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
