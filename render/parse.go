package render

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/parallel"
)

const maxDocuments = 50_000

// parse returns the objects of a render. A document that the first render had too gives the same *manifest.Object values,
// by which tracing knows that they are unchanged.
func (c *renderedComponent) parse(ctx context.Context, p *pass, documents []manifest.Document) ([]*manifest.Object, error) {
	if len(documents) > maxDocuments {
		return nil, fmt.Errorf("it renders more than %d documents\nlook for a loop that runs away, or split the component", maxDocuments)
	}
	seen := map[manifest.Document]bool{}
	documents = slices.DeleteFunc(documents, func(document manifest.Document) bool {
		repeated := seen[document]
		seen[document] = true
		return repeated
	})
	objects, err := limit.Run(ctx, func(ctx context.Context) ([][]*manifest.Object, error) {
		if err := checkParseCost(ctx, documents); err != nil {
			return nil, err
		}
		return parallel.Map(ctx, documents, func(document manifest.Document) ([]*manifest.Object, error) {
			if objects, known := c.parsed[document]; known {
				return objects, nil
			}
			return c.parseDocument(p, document)
		})
	})
	if err == nil && p.first {
		c.parsed = map[manifest.Document][]*manifest.Object{}
		for i, document := range documents {
			c.parsed[document] = objects[i]
		}
	}
	return slices.Concat(objects...), err
}

// checkParseCost refuses documents that would take too much memory once they are parsed.
func checkParseCost(ctx context.Context, documents []manifest.Document) error {
	var bytes int64
	for _, document := range documents {
		bytes += limit.ParseCost(document.Text).Bytes
	}
	return limit.Check(ctx, limit.Cost{Bytes: bytes})
}

func (c *renderedComponent) parseDocument(p *pass, document manifest.Document) ([]*manifest.Object, error) {
	objects, err := document.Parse()
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool {
		wanted, whenErr := c.conditionHolds(p, o)
		err = errors.Join(err, whenErr)
		return !wanted || !o.RunsOn(p.options.hookOperations()...)
	})
	for _, o := range objects {
		o.Component = c.Name
		if c.survey != nil {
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
	delete(annotations, names.WhenAnnotation)
	if len(annotations) == 0 {
		delete(manifest.Ensure(o.Content, "metadata"), "annotations")
	}
	return p.scope.Holds(fmt.Sprint(when), c.At(), fmt.Sprintf("%s of %s", names.WhenAnnotation, o))
}
