// Package propose writes an Application and an Installation for a Helm chart.
// A value's name, its look and what the chart does with it suggest that it is a credential; a trial render decides.
package propose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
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

// A Result is the two files, and what the user has left to do.
type Result struct {
	Application, Installation []byte
	// Secret and Keys are what the user must create. Each key has the chart value that it is for.
	Secret   string
	Keys     map[string]string
	Warnings problem.List
	// Doubts are the values in the Application that may be credentials.
	Doubts []Doubt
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
	leaves, err := leavesOf(chart, in.Values)
	if err != nil {
		return nil, err
	}
	in.Name = cmp.Or(in.Name, installationName(chart.Name()))
	in.Namespace = cmp.Or(in.Namespace, in.Name)
	p := &proposer{Input: in, chart: chart}
	ctx, p.giveUp = context.WithCancelCause(ctx)
	defer p.giveUp(nil)
	err = p.decide(ctx, leaves)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, p.withoutValues(err)
	}
	return p.result(leaves)
}

var (
	wordStart = lazy.Regexp(`([a-z0-9])([A-Z])`)
	notInName = lazy.Regexp(`[^a-z0-9]+`)
	// trialField matches a field by the name that it has in the trials.
	trialField = lazy.Regexp(`config\.candidate\d+`)
)

// installationName spells a chart's name as Kubernetes wants one.
func installationName(chartName string) string {
	lowercase := strings.ToLower(wordStart().ReplaceAllString(chartName, "$1-$2"))
	return strings.Trim(notInName().ReplaceAllString(lowercase, "-"), "-")
}

// decide finds the candidates, and gives each its role and its name.
func (p *proposer) decide(ctx context.Context, leaves []leaf) error {
	p.add(unsetCandidates(leaves))
	base, err := p.baseline(ctx)
	if err != nil {
		// The chart's error may quote the user's credentials, which have to be known to be taken out.
		p.add(givenCandidates(leaves, nil))
		return err
	}
	p.add(givenCandidates(leaves, landingsOf(base)))
	if err := p.tryEach(ctx, base); err != nil {
		return err
	}
	shareFields(p.candidates)
	if err := p.tryTogether(ctx); err != nil {
		return err
	}
	fields := slices.DeleteFunc(slices.Clone(p.candidates), func(c *candidate) bool { return !c.hasOwnField() })
	// The user's own come first, so that a number goes to the other of two fields with one name.
	slices.SortStableFunc(fields, func(a, b *candidate) int { return cmp.Compare(a.role, b.role) })
	nameFields(fields, p.chart.Name())
	return nil
}

// add numbers the candidates' fields for the trials. Names come last, so that a value that gets no field takes no short name.
func (p *proposer) add(candidates []*candidate) {
	for _, c := range candidates {
		c.field = fmt.Sprintf("candidate%d", len(p.candidates))
		p.candidates = append(p.candidates, c)
	}
}

// withoutValues keeps a trial's error from quoting the user's credentials, or a name that is in no file.
func (p *proposer) withoutValues(err error) error {
	message := trialField().ReplaceAllString(err.Error(), "its field")
	for _, c := range p.candidates {
		if c.given && len(c.value) >= shortestSought {
			message = strings.ReplaceAll(message, c.value, "<"+c.path()+">")
		}
	}
	return errors.New(message)
}

func (p *proposer) result(leaves []leaf) (result *Result, err error) {
	result = &Result{Secret: p.secretName(), Keys: map[string]string{}, Doubts: p.doubts(leaves)}
	for _, c := range p.candidates {
		if c.role != required || !c.hasOwnField() {
			continue
		}
		result.Keys[c.field] = c.path()
		if c.encoded {
			result.Keys[c.field] += ", decoded from base64"
		}
		if c.part != nil && c.part.IsInURL && strings.Contains(c.value, "%") {
			result.Keys[c.field] += ", with its percent-encoding undone"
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
