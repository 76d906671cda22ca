package release

import (
	"context"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/inuse"
	"github.com/lanyard-dev/lanyard/render"
)

// Each component has a revision of its own, as a Helm release does, and that goes up only if the component changes.
// The renderer sees a change of its chart or values. Any other change shows only once the render is compared with the cluster.

// releases are what render.Options.Installed takes.
type releases = map[string]render.Release

// releasesAsRendered has each component rendered as it last was, whatever its input.
func releasesAsRendered(state *history.State) releases {
	all := releases{}
	for name, recorded := range state.Releases {
		all[name] = render.Release{Revision: recorded.Revision}
	}
	return all
}

// releasesToUpgrade has a component rendered as it last was if its input is the same, and otherwise as an upgrade.
func releasesToUpgrade(state *history.State) releases {
	all := releases{}
	for name, digest := range state.Components {
		all[name] = state.Releases[name].Release
		if digest == history.Unfinished {
			all[name] = render.Release{Revision: state.RevisionOf(name) + 1}
		}
	}
	return all
}

// compareAsUpgrade renders the input, each component as an install, as an upgrade or as it last was, and compares it with the cluster.
func (op operation) compareAsUpgrade(ctx context.Context, in render.Input, state *history.State) (comparison, error) {
	want, err := op.render(ctx, in, state, releasesToUpgrade(state), nil)
	if err != nil {
		return comparison{}, err
	}
	c, err := op.compare(ctx, want, state)
	if err != nil {
		return c, err
	}
	upgrades, err := op.findUpgrades(ctx, c)
	if err != nil {
		return c, err
	}
	c.upgrades = upgrades
	isRenderedOtherwise := func(component render.Component) bool {
		revision, isUpgraded := upgrades[component.Name]
		return isUpgraded && revision != component.Release.Revision
	}
	if !slices.ContainsFunc(want.Result.Components, isRenderedOtherwise) {
		return c, nil
	}
	return op.compareAgain(ctx, c, nil)
}

// compareAgain renders once more, with the upgrades that a comparison has found, and with values that are in use.
func (op operation) compareAgain(ctx context.Context, c comparison, carried inuse.Values) (comparison, error) {
	all := releases{}
	for _, component := range c.desired.Result.Components {
		all[component.Name] = render.Release{Revision: max(c.upgrades[component.Name], component.Release.Revision)}
	}
	want, err := op.render(ctx, c.desired.Input, c.record.state, all, carried)
	if err != nil {
		return c, err
	}
	again, err := op.compare(ctx, want, c.record.state)
	again.upgrades = c.upgrades
	return again, err
}

// findUpgrades returns the next revision of each component that is installed and has changed.
func (op operation) findUpgrades(ctx context.Context, c comparison) (map[string]int, error) {
	state := c.record.state
	lastInputs, err := op.lastInputs(ctx, c)
	if err != nil {
		return nil, err
	}
	upgrades := map[string]int{}
	for _, component := range c.desired.Result.Components {
		name := component.Name
		if c.installed[name] == "" {
			continue
		}
		hasNewInput := lastInputs[name] != "" && lastInputs[name] != component.Release.Input
		hasNewObjects := c.installed[name] != c.desired.ComponentDigest(name)
		if !hasNewInput && !hasNewObjects && !c.hasNewCredential(component) && !c.hasNewHookValues(ctx, name) {
			continue
		}
		last := state.RevisionOf(name)
		if c.record.isBehind() {
			last = max(last, c.record.newestRevision)
		}
		if op.Permissions.Adopt {
			last = max(last, op.adopter(c.desired).HelmRevision(ctx, name, c.changes))
		}
		upgrades[name] = last + 1
	}
	return upgrades, nil
}

// lastInputs returns the digest of each component's input. The first release kept none, and its history has to be rendered.
func (op operation) lastInputs(ctx context.Context, c comparison) (map[string]string, error) {
	state := c.record.state
	inputs := map[string]string{}
	for name, recorded := range state.Releases {
		inputs[name] = recorded.Input
	}
	if len(inputs) > 0 || len(state.Components) == 0 {
		return inputs, nil
	}
	content, err := history.NewContent(c.desired.Input, c.desired.Result)
	if err != nil || state.Latest().Holds(content) {
		return inputs, err
	}
	// A history that is lost leaves the objects to go by.
	if last, err := op.renderRevision(ctx, *state.Latest()); err == nil {
		for _, component := range last.Result.Components {
			inputs[component.Name] = component.Release.Input
		}
	}
	return inputs, nil
}

// hasNewCredential reports whether the config gives one of a component's credentials another value or source.
func (c comparison) hasNewCredential(component render.Component) bool {
	read := c.desired.KeysReadBy(component.Name, desired.AllObjects)
	return slices.ContainsFunc(c.desired.Result.Credentials, func(credential render.Credential) bool {
		if read[credential.Secret] == nil && !slices.Contains(component.Fields, credential.Field) {
			return false
		}
		if last := c.record.state.Fingerprints[credential.Secret]; last != nil && credential.Source.IsInline() {
			if !maps.Equal(last, c.fingerprints[credential.Secret]) {
				return true
			}
		}
		if c.record.previous == nil {
			return false
		}
		last, existed := c.record.previous.Credential(c.record.previous.Paths(credential.Field))
		return existed && !readsSameKeys(last, credential)
	})
}

// hasNewHookValues reports whether a value that a component's upgrade hooks read has been rotated since they ran.
func (c comparison) hasNewHookValues(ctx context.Context, component string) bool {
	state := c.record.state
	last := state.Releases[component].HookValues
	if last == "" {
		return false
	}
	now := c.desired.HookValues(ctx, component, c.secrets, state.Salt)
	return now != "" && now != last
}

// Installed returns what each component was last rendered as, or nil if no apply has installed any.
func (r Release) Installed(ctx context.Context) (map[string]render.Release, error) {
	state, err := r.records().Load(ctx)
	if err != nil || !state.IsInstalled() {
		return nil, err
	}
	return releasesAsRendered(state), nil
}
