package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/lanyard-dev/lanyard/internal/account"
	"github.com/lanyard-dev/lanyard/internal/manifest"
	"github.com/lanyard-dev/lanyard/internal/names"
	"github.com/lanyard-dev/lanyard/internal/problem"
	"github.com/lanyard-dev/lanyard/internal/standin"
	"github.com/lanyard-dev/lanyard/internal/trace"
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

func (r *run) renderComponent(ctx context.Context, c *component) (*renderedComponent, error) {
	rendered := &renderedComponent{component: c, run: r, keptIn: names.Object(r.in.Installation.Name, names.ChartMade, c.Name)}
	err := rendered.trace(ctx)
	return rendered, rendered.locate(err)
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
	}
	return problems.Err()
}

func (c *renderedComponent) trace(ctx context.Context) error {
	first, documents, err := c.renderBoth(ctx)
	if first.host.sawAccount && c.surveyAccounts(ctx) == nil && err != nil {
		// Many charts require the key. Its places are stripped either way.
		c.withAccounts = true
		first, documents, err = c.renderBoth(ctx)
	}
	if err != nil {
		return err
	}
	if c.objects, err = c.parse(first, documents[standin.First]); err != nil {
		return err
	}
	second, err := c.parse(c.run.newPass(c.run.rounds[standin.Second], c.withAccounts), documents[standin.Second])
	if err != nil {
		return err
	}
	c.draws, err = trace.Trace(trace.Input{
		First: c.objects, Second: second, Markers: first.host.given, KeptIn: c.keptIn,
		Tables: [2]*standin.Table{c.run.rounds[standin.First].table, c.run.rounds[standin.Second].table},
		Again:  func(field string) ([]*manifest.Object, error) { return c.renderAgain(ctx, field) },
	})
	c.warnings = slices.Concat(first.warnings, c.warnOfUnbound(first.suspects))
	return err
}

// renderBoth renders the two rounds side by side.
func (c *renderedComponent) renderBoth(ctx context.Context) (first *pass, documents [2][]manifest.Document, err error) {
	first, second := c.run.newPass(c.run.rounds[standin.First], c.withAccounts), c.run.newPass(c.run.rounds[standin.Second], c.withAccounts)
	first.first, second.pinned = true, true
	var (
		both      sync.WaitGroup
		secondErr error
	)
	both.Go(func() { documents[standin.Second], secondErr = c.source.documents(ctx, second) })
	documents[standin.First], err = c.source.documents(ctx, first)
	if both.Wait(); err == nil {
		err = secondErr
	}
	return first, documents, err
}

func (c *renderedComponent) renderAgain(ctx context.Context, field string) ([]*manifest.Object, error) {
	p := c.run.newPass(c.run.varying(field), c.withAccounts)
	p.pinned = field == ""
	documents, err := c.source.documents(ctx, p)
	if err != nil {
		return nil, err
	}
	return c.parse(p, documents)
}

func (c *renderedComponent) surveyAccounts(ctx context.Context) error {
	p := c.run.newPass(c.run.rounds[standin.First], true)
	documents, err := c.source.documents(ctx, p)
	if err != nil {
		return err
	}
	objects, err := c.parse(p, documents)
	if err == nil {
		c.survey = account.NewSurvey(objects, p.host.table)
	}
	return err
}

func (c *renderedComponent) parse(p *pass, documents []manifest.Document) ([]*manifest.Object, error) {
	var all []*manifest.Object
	parsed := map[manifest.Document][]*manifest.Object{}
	for _, document := range documents {
		if _, repeated := parsed[document]; repeated {
			continue
		}
		objects, known := c.parsed[document]
		if !known {
			var err error
			if objects, err = c.parseDocument(p, document); err != nil {
				return nil, err
			}
		}
		parsed[document], all = objects, append(all, objects...)
	}
	if p.first {
		c.parsed = parsed
	}
	return all, nil
}

func (c *renderedComponent) parseDocument(p *pass, document manifest.Document) ([]*manifest.Object, error) {
	objects, err := document.Parse()
	operations := []string{"install", "upgrade"}
	if p.options.AllHooks {
		operations = append(operations, "delete", "rollback")
	}
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool {
		wanted, whenErr := c.conditionHolds(p, o)
		err = errors.Join(err, whenErr)
		return !wanted || !o.RunsOn(operations...)
	})
	for _, o := range objects {
		if o.Component = c.Name; c.survey != nil {
			c.survey.Strip(o)
		}
	}
	return objects, err
}

// conditionHolds evaluates an object's `when` annotation, and removes it.
func (c *renderedComponent) conditionHolds(p *pass, o *manifest.Object) (bool, error) {
	annotations := manifest.Get[manifest.Map](o.Content, "metadata", "annotations")
	when, conditional := annotations[names.WhenAnnotation]
	if !conditional {
		return true, nil
	}
	if delete(annotations, names.WhenAnnotation); len(annotations) == 0 {
		delete(manifest.Ensure(o.Content, "metadata"), "annotations")
	}
	return p.scope.Holds(fmt.Sprint(when), c.At(), fmt.Sprintf("%s of %s", names.WhenAnnotation, o))
}
