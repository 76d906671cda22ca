package release

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/render"
)

// Compare renders two revisions from the history, and says how the second differs from the first.
// Neither render has a credential's value, and what a chart puts in a Secret is masked.
func (s Site) Compare(ctx context.Context, from, to int) (*Diff, error) {
	apis, err := s.Discover(ctx)
	if err != nil {
		return nil, err
	}
	cluster := render.Cluster{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions, Complete: true}
	before, err := s.contents(ctx, from, cluster)
	if err != nil {
		return nil, err
	}
	after, err := s.contents(ctx, to, cluster)
	if err != nil {
		return nil, err
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	diff := &Diff{Changes: []Change{}}
	for _, key := range slices.SortedFunc(maps.Keys(both), installationFirst) {
		diff.compare(key, both[key].component, before[key].content, after[key].content)
	}
	return diff, nil
}

type revisionPart struct {
	component string
	content   manifest.Map
}

// installationGroup is that of the part which stands for the config itself.
const installationGroup = "lanyard.dev"

func installationFirst(a, b id) int {
	rank := func(i id) int { return slices.Index([]string{installationGroup}, i.Group) }
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Group, b.Group))
}

func (d *Diff) compare(key id, component string, before, after manifest.Map) {
	event := Event{Component: component, Object: key.String(), Action: Updated}
	if before == nil {
		event.Action = Created
	} else if after == nil {
		event.Action = Deleted
	}
	if key.isSecret() {
		maskData(before, after)
	}
	var printer plan
	// Writing to a string does not fail.
	if unified, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: printer.lines(before), B: printer.lines(after), Context: 3}); unified != "" {
		d.add(event, unified)
	}
}

func (s Site) contents(ctx context.Context, number int, cluster render.Cluster) (map[id]revisionPart, error) {
	in, complete, err := s.Restore(ctx, number)
	if err != nil {
		return nil, err
	}
	if !complete {
		return nil, fmt.Errorf("revision %d: %w", number, errHasFunctions)
	}
	renderer, err := render.New(in)
	if err != nil {
		return nil, err
	}
	result, err := renderer.Render(ctx, render.Options{Cluster: cluster, AllHooks: true, Settle: withoutChartMade})
	if err != nil {
		return nil, err
	}
	objects, err := result.Objects()
	parts := map[id]revisionPart{{Group: installationGroup, Kind: "Installation", Name: s.Name}: {content: describeConfig(in, result.Snapshot)}}
	for _, o := range objects {
		parts[id{o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), cmp.Or(o.GetName(), o.GetGenerateName())}] = revisionPart{o.Component, o.Object}
	}
	return parts, err
}

// withoutChartMade keeps a fresh draw from showing as a change.
func withoutChartMade(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
	settled := map[string]config.Sensitive{}
	for key := range drawn {
		settled[key] = config.NewSensitive("(chart-made)")
	}
	return settled, nil
}

func describeConfig(in render.Input, snapshot render.Snapshot) manifest.Map {
	sources := manifest.Map{}
	for path, text := range snapshot.Sources {
		var source manifest.Map
		if json.Unmarshal([]byte(text), &source) == nil {
			sources[path] = source
		}
	}
	return manifest.Map{"application": in.Application.Name + " " + in.Application.Version, "config": snapshot.Settings, "credentials": sources}
}
