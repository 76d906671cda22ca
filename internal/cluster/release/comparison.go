package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/adopt"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/inuse"
	"github.com/lanyard-dev/lanyard/render"
)

// A comparison is a render beside the live objects.
type comparison struct {
	desired *desired.State
	// secrets are the namespace's Secrets as they will be once the inline ones are written.
	secrets *desired.Secrets
	live    apply.Live
	record  record
	// installed has the digest of each component that is installed.
	installed map[string]string
	// upgrades has the next revision of each of those that has changed.
	upgrades map[string]int
	changes  apply.ChangeSet
	// fingerprints take the place of the state's once the rendered Secrets are written.
	fingerprints map[string]map[string]string
	findings     problem.Findings
}

// render renders with the chart-made values that the cluster has kept. Carried values take the place of those.
func (op operation) render(
	ctx context.Context, in render.Input, state *history.State, installed releases, carried inuse.Values,
) (*desired.State, error) {
	renderer, err := render.New(in)
	if err != nil {
		return nil, err
	}
	pass := op.pass()
	pass.Existing = carried
	chartMade := map[string]map[string]config.Sensitive{}
	keep := func(secret string, made map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		kept, err := pass.KeptValues(ctx, secret, made)
		chartMade[secret] = kept
		return kept, err
	}
	result, err := renderer.Render(ctx, render.Options{
		Cluster:    op.cluster(),
		Installed:  installed,
		IsLeftOver: apply.NewInventory(state.Inventory).IsLeftOver,
		AllHooks:   true,
		TestHooks:  op.rendersTests,
		Settle:     keep,
	})
	if err == nil {
		// A name with the time in it is no secret, and messages need it.
		chartMade = desired.ToKeep(result, chartMade)
	}
	for _, values := range chartMade {
		for _, value := range values {
			op.journal.redactor.Add([]byte(value.Reveal()))
		}
	}
	if err != nil {
		return nil, err
	}
	want, err := desired.New(in, result, chartMade, op.apis)
	if err != nil {
		return nil, err
	}
	want.Expected = op.Expected
	want.HideInline(&op.journal.redactor)
	return want, nil
}

// compare decides what applying a render would do to each object.
func (op operation) compare(ctx context.Context, want *desired.State, state *history.State) (comparison, error) {
	c := comparison{desired: want, secrets: desired.NewSecrets(op.Clients, op.Namespace)}
	c.findings = problem.Findings{Problems: slices.Clone(want.Problems), Warnings: slices.Clone(want.Result.Warnings)}

	var err error
	if c.live, err = op.engine.Read(ctx, want.Objects); err != nil {
		return c, err
	}
	if c.record, err = op.checkRecord(ctx, state, c.live); err != nil {
		return c, err
	}
	c.installed = c.record.installedComponents(want.Objects, op.engine.Marked(c.live))

	rendered, err := inuse.KeepRotated(ctx, op.Clients, want, c.live, state)
	if err != nil {
		return c, err
	}
	c.fingerprints = rendered.Fingerprints
	c.findings.Add(rendered.Findings)
	for _, secret := range rendered.Inline {
		c.secrets.Expect(secret)
	}

	earlier := sync.OnceValue(func() renderings { return op.earlierRenderings(ctx, c.record) })
	changes, refused, err := op.engine.Diff(ctx, op.withValuesToCompare(ctx, rendered.Objects, c), op.diffOptions(c, earlier))
	c.changes = changes
	c.findings.Problems.Append(refused...)
	c.findings.Warnings.Append(warnOfUnknownFields(changes, earlier)...)
	c.findings.Warnings.Append(warnOfTools(changes)...)
	for _, change := range changes {
		c.findings.Warnings.Append(change.Warnings...)
		if (change.Adopted || !change.IsHook() && apply.ToolOf(change.Live) != "") && change.Component != "" {
			// It is installed, so its upgrade hooks run, and not its install hooks.
			c.installed[change.Component] = cmp.Or(c.installed[change.Component], history.Unfinished)
		}
		if change.LeftAlone != "" && c.installed[change.Component] != want.ComponentDigest(change.Component) {
			c.findings.Warnings.Add(problem.Position{}, "component "+change.Component,
				fmt.Sprintf("%s is left as it is: %s", change.ID, change.LeftAlone), "")
		}
	}
	return c, err
}

func (op operation) diffOptions(c comparison, earlier func() renderings) apply.DiffOptions {
	options := apply.DiffOptions{
		Live:      c.live,
		Inventory: c.record.inventory,
		Installed: map[string]bool{},
		Earlier:   func(id apply.ID) []*unstructured.Unstructured { return earlier().byObject[id] },
	}
	for component := range c.installed {
		options.Installed[component] = true
	}
	if op.Permissions.Adopt {
		options.Adopter = op.adopter(c.desired)
	}
	return options
}

func (op operation) adopter(want *desired.State) adopt.Adopter {
	return adopt.Adopter{Clients: op.Clients, Owner: op.Owner, Desired: want}
}

// renderRevision renders a revision from the history, but for any components that are Go functions.
func (op operation) renderRevision(ctx context.Context, revision history.Record) (*desired.State, error) {
	in, err := op.records().Input(ctx, revision)
	if errors.Is(err, history.ErrHasFunctions) && len(in.Application.Components) == 0 {
		return &desired.State{Namespace: op.Namespace, Input: in, Result: &render.Result{}}, nil
	}
	if err != nil && !errors.Is(err, history.ErrHasFunctions) {
		return nil, err
	}
	return op.renderAsInstalled(ctx, in)
}

// renderAsInstalled tells each chart what it was told when it was last applied.
func (op operation) renderAsInstalled(ctx context.Context, in render.Input) (*desired.State, error) {
	state, err := op.records().Load(ctx)
	if err != nil {
		return nil, err
	}
	return op.render(ctx, in, state, releasesAsRendered(state), nil)
}
