package propose

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/trace"
	"github.com/lanyard-dev/lanyard/render"
)

// parallelTrials is low because each trial is itself two renders side by side.
const parallelTrials = 2

// A trial is a render of the proposed files.
type trial struct {
	*render.Result
	// chartMade has the values that the chart made up in this render, by their keys.
	chartMade map[string]config.Sensitive
}

// candidatesWith returns the candidates. If changed is not nil, it takes the place of the candidate with its field.
func (p *proposer) candidatesWith(changed *candidate) []*candidate {
	candidates := slices.Clone(p.candidates)
	for i, c := range candidates {
		if changed != nil && c.field == changed.field {
			candidates[i] = changed
		}
	}
	return candidates
}

// try renders the files as they would be written now, with one candidate changed unless that is nil.
func (p *proposer) try(ctx context.Context, changed *candidate) (*trial, error) {
	renderer, err := p.rendererFor(p.candidatesWith(changed))
	if err != nil {
		return nil, err
	}
	t := &trial{}
	keep := func(_ string, chartMade map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		t.chartMade = chartMade
		return chartMade, nil
	}
	t.Result, err = renderer.Render(ctx, render.Options{Cluster: p.Cluster, Settle: keep})
	if problem.Is(err, limit.ErrExceeded) {
		// A limit says nothing about the candidate, so it must not decide whether the candidate is kept.
		p.giveUp(fmt.Errorf("the chart cannot be rendered: %s", messagesOf(err)))
	}
	return t, err
}

func (p *proposer) rendererFor(candidates []*candidate) (*render.Renderer, error) {
	appText, installationText, err := p.files(candidates)
	if err != nil {
		return nil, err
	}
	app, appErr := config.ParseApplication("app.yaml", appText)
	installation, installationErr := config.ParseInstallation("install.yaml", installationText)
	if err := errors.Join(appErr, installationErr); err != nil {
		return nil, err
	}
	// The chart is in no folder yet. With an address, the renderer asks FetchChart for it.
	app.Components[0].Helm.Chart = "oci://at/hand"
	app.Components[0].Helm.Version = "1.0.0"
	return render.New(render.Input{
		Application:  app,
		Installation: installation,
		FetchChart:   func(context.Context, config.Helm) ([]byte, error) { return p.Archive, nil },
	})
}

// baseline renders the chart with the user's values. As long as that fails, it looks for a candidate
// that ends the failure or moves it on, and takes the chart to require that credential.
func (p *proposer) baseline(ctx context.Context) (*trial, error) {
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
			return again == nil || messagesOf(again) != messagesOf(err) && !blames(again, c)
		})
		if i < 0 {
			return nil, fmt.Errorf("the chart does not render with these values: %s\n  give what it needs with --values", messagesOf(err))
		}
		p.candidates[i].role = required
	}
}

func problemsOf(err error) problem.List {
	var problems problem.List
	problems.AddError(problem.Position{}, "", err)
	return problems
}

// messagesOf leaves out positions, which are in files that have not been written.
func messagesOf(err error) string {
	var messages []string
	for _, found := range problemsOf(err) {
		messages = append(messages, found.Message)
	}
	return strings.Join(messages, "\n  ")
}

// blames reports whether a render failed because the candidate's own field cannot be delivered.
func blames(err error, c *candidate) bool {
	return slices.ContainsFunc(problemsOf(err), func(found problem.Problem) bool {
		return slices.Contains(strings.Split(found.Field, ", "), "config."+c.field)
	})
}

// mayWantBase64 reports whether a render that failed might work with the credential in base64.
func mayWantBase64(err error) bool {
	if problem.Is(err, helm.ErrTemplate) {
		// The chart checks the value itself, and only its own words say for what.
		return strings.Contains(err.Error(), "base64")
	}
	// Decoding a marker gives noise, which tracing cannot follow.
	return problem.Is(err, manifest.ErrNotBase64) || problem.Is(err, trace.ErrCannotFollow)
}

// tryEach gives each candidate its role, by a trial of its own.
func (p *proposer) tryEach(ctx context.Context, base *trial) error {
	judged := slices.Clone(p.candidates)
	warnings := make([]string, len(p.candidates))
	var group errgroup.Group
	group.SetLimit(parallelTrials)
	for i, c := range p.candidates {
		group.Go(func() error {
			if c.role == plain && c.suspicion >= likely {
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

// judge puts a credential field in the candidate's place, and decides by where that field lands.
func (p *proposer) judge(ctx context.Context, c *candidate, base *trial) (judged *candidate, warning string) {
	set, result, err := p.tryAsField(ctx, c)
	used := err == nil && result.uses(c)
	switch {
	case used && c.given:
		return set, ""
	case used:
		return set.unlessGiven(base, result), ""
	case !c.given:
		return c, ""
	}
	without, errWithout := p.try(ctx, c.as(omitted))
	switch {
	case c.suspicion == certain && errWithout != nil:
		return c.keptBecause("is a credential, but the chart works neither with a field in its place nor without it"), ""
	case c.suspicion == certain && err != nil:
		return c.as(omitted), "is a credential that cannot be delivered, and is left out: " + messagesOf(err)
	case c.suspicion == certain, err == nil && errWithout == nil && without.isSameAs(base):
		return c.as(omitted), "looks like a credential and reaches nothing, so it is left out"
	}
	return c.keptBecause(c.reason + ", but the chart does not work with a field in its place"), ""
}

// tryAsField renders the candidate as a required field, in each way that might work. It returns the last way that it tried.
func (p *proposer) tryAsField(ctx context.Context, c *candidate) (*candidate, *trial, error) {
	set := c.as(required)
	result, err := p.try(ctx, set)
	if err != nil && p.isRepeated(set) {
		set.leavesRepeats = true
		result, err = p.try(ctx, set)
	}
	if mayWantBase64(err) {
		set.encoded = true
		result, err = p.try(ctx, set)
	}
	return set, result, err
}

// isRepeated reports whether the field would stand in more places than its own.
func (p *proposer) isRepeated(set *candidate) bool {
	alone := *set
	alone.leavesRepeats = true
	return !reflect.DeepEqual(p.valuesWithout(p.candidatesWith(set)), p.valuesWithout(p.candidatesWith(&alone)))
}

func (c *candidate) keptBecause(reason string) *candidate {
	kept := c.as(plain)
	kept.reason = reason
	return kept
}

var (
	lettersAndDigits = lazy.Regexp(`^[A-Za-z0-9]+$`)
	// hasStructure is true of a default such as a URL, a file or a PEM key, which no random string can stand for.
	hasStructure = lazy.Regexp(`://|\n|^[{\[]`)
)

// unlessGiven decides what becomes of a value that is used, and that the user has not set.
func (c *candidate) unlessGiven(base, result *trial) *candidate {
	made := base.chartMadeMissingFrom(result)
	hasOtherCharacters := func(value string) bool { return !lettersAndDigits().MatchString(value) }
	isRandomString := len(made) > 0 && !slices.ContainsFunc(made, hasOtherCharacters)
	switch {
	case c.value != "" && c.suspicion == certain && !hasStructure().MatchString(c.value):
		return c.as(generated)
	case isRandomString && result.keepsShapeOf(base):
		random := c.as(generated)
		random.model = made[0]
		return random
	case c.value == "":
		return c.as(optional)
	}
	return c.as(plain)
}

// uses reports whether the candidate's field reaches an object. It does not if another value overrides it.
func (t *trial) uses(c *candidate) bool {
	return slices.ContainsFunc(t.Credentials, func(found render.Credential) bool {
		return found.Field == "config."+c.field && len(found.Uses) > 0
	})
}

// chartMadeMissingFrom returns the values that the chart makes up here, and not in the other trial.
func (t *trial) chartMadeMissingFrom(other *trial) (values []string) {
	for _, made := range t.ChartMade {
		if len(other.ChartMade) < len(t.ChartMade) && !slices.Contains(other.ChartMade, made) {
			values = append(values, t.chartMade[made.Key].Reveal())
		}
	}
	return values
}

// isSameAs is false without a value that the chart tests, or makes a name of, even if it does not pass the value on.
func (t *trial) isSameAs(other *trial) bool {
	these, _ := t.Objects() // Both have rendered.
	those, _ := other.Objects()
	return reflect.DeepEqual(these, those)
}

// tryTogether withdraws generated fields, the last one first, until the rest render together.
func (p *proposer) tryTogether(ctx context.Context) error {
	for {
		result, err := p.try(ctx, nil)
		last := -1
		for i, c := range p.candidates {
			if c.role == generated && (err != nil || !result.uses(c)) {
				last = i
			}
		}
		if last < 0 {
			return err
		}
		p.candidates[last].role = plain
	}
}
