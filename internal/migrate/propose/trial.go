package propose

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// parallelTrials is low, as the bound on a render's memory counts the whole process.
const parallelTrials = 2

// A trial is a render, with the values that the chart made up in it.
type trial struct {
	*render.Result
	drawn map[string]config.Sensitive
}

// try renders as the files would, with one more candidate set.
func (p *proposer) try(ctx context.Context, extra *candidate) (*trial, error) {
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
	t := &trial{}
	asDrawn := func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		t.drawn = drawn
		return drawn, nil
	}
	t.Result, err = renderer.Render(ctx, render.Options{Cluster: p.Cluster, Settle: asDrawn})
	if problem.Is(err, limit.ErrExceeded) {
		// A limit says nothing about the candidate, so it must not decide whether the candidate is kept.
		p.giveUp(fmt.Errorf("the chart cannot be rendered: %s", messagesOf(err)))
	}
	return t, err
}

func (c *candidate) as(role role) *candidate {
	changed := *c
	changed.role = role
	return &changed
}

// baseline renders the chart with the user's values. While it fails, a credential that changes the failure is one that it requires.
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

func (p *proposer) tryEach(ctx context.Context, base *trial) error {
	judged, warnings := make([]*candidate, len(p.candidates)), make([]string, len(p.candidates))
	var group errgroup.Group
	group.SetLimit(parallelTrials)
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

func (p *proposer) judge(ctx context.Context, c *candidate, base *trial) (judged *candidate, warning string) {
	set := c.as(required)
	result, err := p.try(ctx, set)
	if err != nil && strings.Contains(err.Error(), "base64") {
		set.encoded = true
		result, err = p.try(ctx, set)
	}
	switch used := err == nil && result.uses(c); {
	case used && c.given:
		return set, ""
	case used:
		return set.unlessGiven(base, result), ""
	case !c.given, c.namesAKey():
		return c, ""
	case c.certain && err != nil:
		return c.as(omitted), "is a credential that cannot be delivered, and is left out: " + messagesOf(err)
	case c.certain || err == nil && p.changesNothing(ctx, c.as(omitted), base):
		return c.as(omitted), "looks like a credential and reaches nothing, so it is left out"
	}
	return c, "may be a credential, and is in app.yaml as it is, since the chart does not work with a field in its place"
}

var (
	lettersAndDigits = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	// hasStructure is true of a default such as a URL, a file or a PEM key, which no random string can stand for.
	hasStructure = regexp.MustCompile(`://|\n|^[{\[]`)
)

// unlessGiven decides what becomes of a value that is used, and that the user has not set.
func (c *candidate) unlessGiven(base, result *trial) *candidate {
	made := base.drawnOnlyWithout(result)
	isRandomString := len(made) > 0 && !slices.ContainsFunc(made, func(value string) bool { return !lettersAndDigits.MatchString(value) })
	switch {
	case c.value != "" && c.certain && !hasStructure.MatchString(c.value):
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

// uses is false also for a value that another one overrides.
func (t *trial) uses(c *candidate) bool {
	return slices.ContainsFunc(t.Credentials, func(found render.Credential) bool { return found.Field == "config."+c.field && len(found.Uses) > 0 })
}

// drawnOnlyWithout returns the values that the chart makes up here, and not in the other trial.
func (t *trial) drawnOnlyWithout(other *trial) (values []string) {
	for _, made := range t.ChartMade {
		if len(other.ChartMade) < len(t.ChartMade) && !slices.Contains(other.ChartMade, made) {
			values = append(values, t.drawn[made.Key].Reveal())
		}
	}
	return values
}

// changesNothing is false for a value that the chart tests, or makes a name of, without passing it on.
func (p *proposer) changesNothing(ctx context.Context, c *candidate, base *trial) bool {
	result, err := p.try(ctx, c)
	if err != nil {
		return false
	}
	before, _ := base.Objects() // Both have rendered.
	after, _ := result.Objects()
	return reflect.DeepEqual(before, after)
}

// settle drops proposals until those that worked one by one work together.
func (p *proposer) settle(ctx context.Context) error {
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
