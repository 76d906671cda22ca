package release

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// Compare renders two revisions from the history, and says how the second differs from the first.
// Neither render has a credential's value, and what a chart puts in a Secret is masked.
func (r Release) Compare(ctx context.Context, from, to int) (*Diff, error) {
	op, err := r.start(ctx, &journal{})
	if err != nil {
		return nil, err
	}
	before, err := op.partsOf(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := op.partsOf(ctx, to)
	if err != nil {
		return nil, err
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	diff := &Diff{Changes: []Change{}}
	for _, id := range slices.SortedFunc(maps.Keys(both), installationFirst) {
		change := comparePart(id, before[id].content, after[id].content)
		change.Component = both[id].component
		if change.Unified != "" {
			diff.Changes = append(diff.Changes, change)
		}
	}
	return diff, nil
}

// A revisionPart is one of a revision's objects, or its config.
type revisionPart struct {
	component string
	content   manifest.Map
}

// installationGroup is that of the part which stands for the config.
const installationGroup = "lanyard.dev"

func installationFirst(a, b apply.ID) int {
	switch {
	case a.Group == installationGroup:
		return -1
	case b.Group == installationGroup:
		return 1
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), apply.CompareIDs(a, b))
}

func comparePart(id apply.ID, before, after manifest.Map) Change {
	action := event.Updated
	switch {
	case before == nil:
		action = event.Created
	case after == nil:
		action = event.Deleted
	}
	if id.IsSecret() {
		maskData(before, after)
	}
	return Change{Event: event.Event{Object: id.String(), Action: action}, Unified: unified(before, after, &redact.Redactor{})}
}

func (op operation) partsOf(ctx context.Context, number int) (map[apply.ID]revisionPart, error) {
	in, complete, err := op.Restore(ctx, number)
	if err != nil {
		return nil, err
	}
	if !complete {
		return nil, fmt.Errorf("revision %d: %w", number, history.ErrHasFunctions)
	}
	renderer, err := render.New(in)
	if err != nil {
		return nil, err
	}
	result, err := renderer.Render(ctx, render.Options{Cluster: op.cluster(), AllHooks: true, Settle: withoutChartMade})
	if err != nil {
		return nil, err
	}
	configID := apply.ID{Group: installationGroup, Kind: "Installation", Name: op.Name}
	parts := map[apply.ID]revisionPart{configID: {content: describeConfig(in, result.Snapshot)}}
	objects, err := result.Objects()
	for _, o := range objects {
		parts[apply.IDOf(o.Unstructured)] = revisionPart{component: o.Component, content: o.Object}
	}
	return parts, err
}

// withoutChartMade keeps the values that a chart makes anew in each render from showing as a change.
func withoutChartMade(_ string, made map[string]config.Sensitive) (map[string]config.Sensitive, error) {
	placeholders := map[string]config.Sensitive{}
	for key := range made {
		placeholders[key] = config.NewSensitive("(chart-made)")
	}
	return placeholders, nil
}

func describeConfig(in render.Input, snapshot render.Snapshot) manifest.Map {
	sources := manifest.Map{}
	for path, text := range snapshot.Sources {
		var source manifest.Map
		if json.Unmarshal([]byte(text), &source) == nil {
			sources[path] = source
		}
	}
	return manifest.Map{
		"application": in.Application.Name + " " + in.Application.Version,
		"config":      snapshot.Settings,
		"credentials": sources,
	}
}
