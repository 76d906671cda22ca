// Package propose writes an Application and an Installation for a Helm chart.
// Names suggest which values are credentials; a trial render of each decides.
package propose

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/render"
)

// Input is a chart and the user's values for it.
type Input struct {
	// Archive is the chart. Reference is how the Application names it.
	Archive   []byte
	Reference config.Helm
	// Values are the user's values files, merged with MergeValues.
	Values map[string]any
	// Name defaults to the chart's, and Namespace to Name.
	Name, Namespace string
	Cluster         render.Cluster
}

// A Result is the two files, neither of which holds a credential, and what the user has left to do.
type Result struct {
	Application, Installation []byte
	// Secret and Keys are what the user must create. Each key has the chart value that it is for.
	Secret   string
	Keys     map[string]string
	Warnings problem.List
}

type proposer struct {
	Input
	chart      *helm.Chart
	candidates []*candidate
	warnings   problem.List
	// giveUp ends all trials.
	giveUp context.CancelCauseFunc
}

// Propose returns the files for a chart. It fails if the chart does not render with these values.
func Propose(ctx context.Context, in Input) (*Result, error) {
	chart, err := helm.LoadArchive(in.Archive)
	if err != nil {
		return nil, err
	}
	values, err := chart.Values(in.Values)
	if err != nil {
		return nil, err
	}
	in.Name = cmp.Or(in.Name, strings.ReplaceAll(words(chart.Name()), " ", "-"))
	in.Namespace = cmp.Or(in.Namespace, in.Name)
	p := &proposer{Input: in, chart: chart, candidates: findCandidates(values, in.Values, chart.Schema())}
	ctx, p.giveUp = context.WithCancelCause(ctx)
	defer p.giveUp(nil)
	base, err := p.baseline(ctx)
	if err == nil {
		err = p.tryEach(ctx, base)
	}
	if err == nil {
		err = p.tryTogether(ctx)
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, p.withoutValues(err)
	}
	return p.result()
}

// withoutValues keeps a chart's error from quoting the user's credentials.
func (p *proposer) withoutValues(err error) error {
	message := err.Error()
	for _, c := range p.candidates {
		if c.given && len(c.value) >= shortestSought {
			message = strings.ReplaceAll(message, c.value, "<"+c.path()+">")
		}
	}
	return errors.New(message)
}

func (p *proposer) result() (result *Result, err error) {
	result = &Result{Secret: p.secretName(), Keys: map[string]string{}}
	for _, c := range p.candidates {
		if c.role != required {
			continue
		}
		result.Keys[c.field] = c.path()
		if c.encoded {
			result.Keys[c.field] += ", decoded from base64"
		}
	}
	for i := range p.warnings {
		p.warnings[i].Message = p.withoutValues(errors.New(p.warnings[i].Message)).Error()
	}
	result.Warnings = p.warnings
	result.Application, result.Installation, err = p.files(p.candidates)
	return result, err
}

// MergeValues lays one values file over the others.
func MergeValues(base map[string]any, file string, data []byte) error {
	documents, err := yamldoc.ParseAll(file, data)
	for _, document := range documents {
		helm.MergeValues(base, manifest.Get[manifest.Map](document.Value()))
	}
	return err
}
