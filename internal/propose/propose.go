// Package propose writes an Application and an Installation for a Helm chart.
// Names suggest which values are credentials; a trial render of each decides.
package propose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/helm"
	"github.com/lanyard-dev/lanyard/internal/manifest"
	"github.com/lanyard-dev/lanyard/internal/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// Input is a chart and the user's values for it.
type Input struct {
	// Archive is the chart. Reference is how the Application names it.
	Archive   []byte
	Reference config.Helm
	// Values are merged already.
	Values map[string]any
	// Name defaults to the chart's, and Namespace to Name.
	Name, Namespace string
	Cluster         render.Cluster
}

// A Result is the two files, neither of which holds a credential, and what the user has left to do.
type Result struct {
	Application, Installation []byte
	// Secret and Keys are what the user must create, by the chart value that each key is for.
	Secret   string
	Keys     map[string]string
	Warnings problem.List
}

type proposer struct {
	Input
	chart      *helm.Chart
	candidates []*candidate
	warnings   problem.List
}

// Propose fails where the chart does not render with these values.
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
	base, err := p.baseline(ctx)
	if err == nil {
		err = p.tryEach(ctx, base)
	}
	if err == nil {
		err = p.settle(ctx)
	}
	if err != nil {
		return nil, p.withoutValues(err)
	}
	return p.result()
}

// try renders as the files would, with one more candidate set.
func (p *proposer) try(ctx context.Context, extra *candidate) (*render.Result, error) {
	candidates := slices.Clone(p.candidates)
	if i := slices.IndexFunc(candidates, func(c *candidate) bool { return extra != nil && c.field == extra.field }); i >= 0 {
		candidates[i] = extra
	}
	appText, installationText, err := p.files(candidates)
	if err != nil {
		return nil, err
	}
	app, appErr := config.ParseApplication("app.yaml", appText)
	installation, err := config.ParseInstallation("install.yaml", installationText)
	if err = errors.Join(appErr, err); err != nil {
		return nil, err
	}
	app.Components[0].Helm.Chart, app.Components[0].Helm.Version = "oci://at/hand", "1.0.0"
	renderer, err := render.New(render.Input{Application: app, Installation: installation, FetchChart: func(context.Context, config.Helm) ([]byte, error) { return p.Archive, nil }})
	if err != nil {
		return nil, err
	}
	asDrawn := func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return drawn, nil
	}
	return renderer.Render(ctx, render.Options{Cluster: p.Cluster, Settle: asDrawn})
}

func (c *candidate) as(role role) *candidate {
	changed := *c
	changed.role = role
	return &changed
}

// baseline renders the chart with the user's values. While it fails, a credential that changes the failure is one that it requires.
func (p *proposer) baseline(ctx context.Context) (*render.Result, error) {
	for {
		base, err := p.try(ctx, nil)
		if err == nil {
			return base, nil
		}
		i := slices.IndexFunc(p.candidates, func(c *candidate) bool {
			if c.role != plain || c.value != "" {
				return false
			}
			_, again := p.try(ctx, c.as(required))
			return again == nil || messagesOf(again) != messagesOf(err) && !strings.Contains(again.Error(), "config."+c.field+":")
		})
		if i < 0 {
			return nil, fmt.Errorf("the chart does not render with these values: %s\n  give what it needs with --values", messagesOf(err))
		}
		p.candidates[i].role = required
	}
}

// messagesOf leaves out positions, which are in files that have not been written.
func messagesOf(err error) string {
	var problems problem.List
	problems.AddError(problem.Position{}, "", err)
	messages := make([]string, len(problems))
	for i, found := range problems {
		messages[i] = found.Message
	}
	return strings.Join(messages, "\n  ")
}

func (p *proposer) tryEach(ctx context.Context, base *render.Result) error {
	judged, warnings := make([]*candidate, len(p.candidates)), make([]string, len(p.candidates))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range p.candidates {
		group.Go(func() error {
			if judged[i] = c; c.role == plain {
				judged[i], warnings[i] = p.judge(ctx, c, base)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	p.candidates = judged
	for i, warning := range warnings {
		if warning != "" {
			p.warnings.Add(problem.Position{}, judged[i].path(), warning, "")
		}
	}
	return nil
}

func (p *proposer) judge(ctx context.Context, c *candidate, base *render.Result) (judged *candidate, warning string) {
	trial := c.as(required)
	result, err := p.try(ctx, trial)
	if err != nil && strings.Contains(err.Error(), "base64") {
		trial.encoded = true
		result, err = p.try(ctx, trial)
	}
	used := err == nil && slices.ContainsFunc(result.Credentials, func(found render.Credential) bool {
		return found.Field == "config."+c.field && len(found.Uses) > 0
	})
	switch {
	case used && c.given:
		return trial, ""
	case used && (c.value != "" && c.certain || len(result.ChartMade) < len(base.ChartMade) && !isKeyOfCertificate(base, result)):
		return trial.as(generated), ""
	case used && c.value == "":
		return trial.as(optional), ""
	case !c.given || !c.certain && err != nil:
		return c, ""
	case err != nil:
		return c.as(omitted), "is a credential that cannot be delivered, and is left out: " + messagesOf(err)
	}
	return c.as(omitted), "looks like a credential and reaches nothing, so it is left out"
}

// isKeyOfCertificate keeps a random string from being generated where the chart made a PEM key.
func isKeyOfCertificate(base, result *render.Result) bool {
	return slices.ContainsFunc(base.ChartMade, func(made render.ChartMade) bool {
		return !slices.Contains(result.ChartMade, made) && slices.Contains([]string{".key", ".crt", ".pem"}, path.Ext(made.Path))
	})
}

// settle drops proposals until those that worked one by one work together.
func (p *proposer) settle(ctx context.Context) error {
	for {
		result, err := p.try(ctx, nil)
		last := -1
		for i, c := range p.candidates {
			if c.role == generated && (err != nil || reachesNothing(result, c)) {
				last = i
			}
		}
		if last < 0 {
			return err
		}
		p.candidates[last].role = plain
	}
}

// reachesNothing is true of a value that another one overrides.
func reachesNothing(result *render.Result, c *candidate) bool {
	return slices.ContainsFunc(result.Credentials, func(found render.Credential) bool { return found.Field == "config."+c.field && len(found.Uses) == 0 })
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
		if c.role == required {
			result.Keys[c.path()] = c.field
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
	node, err := config.ParseNode(file, string(data))
	helm.MergeValues(base, manifest.Get[manifest.Map](node.Value()))
	return err
}
