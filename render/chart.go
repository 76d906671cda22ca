package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/unbound"
)

// A chart is the source of a Helm component.
type chart struct {
	*component
	// path is in the Application's folder, and is empty for a chart that is fetched.
	path   string
	layers []valuesLayer

	mutex  sync.Mutex
	loaded *helm.Chart
	// archive is the .tgz of a chart that has been fetched.
	archive []byte
}

// A valuesLayer is one set of values. Later ones are merged over earlier ones.
type valuesLayer struct {
	when   string
	at     problem.Position
	field  string
	values *yamldoc.Node
}

func (r *Renderer) newChart(c *component, problems *problem.List) *chart {
	source := &chart{component: c}
	if c.Helm.Repo == "" && !strings.Contains(c.Helm.Chart, "://") {
		source.path, _ = r.localPath(c.Helm.Chart, c.At("helm", "chart"), c.field("helm.chart"), problems)
	} else if c.Helm.Version == "" {
		problems.Add(c.At("helm"), c.field("helm.version"), "a chart from a repository needs a version",
			"add the exact one, so that every render gives the same bytes")
	}
	isLiteralName := c.ReleaseName != "" && !strings.Contains(c.ReleaseName, expr.Opening)
	if isLiteralName && chartutil.ValidateReleaseName(c.ReleaseName) != nil {
		problems.AddError(c.At(), "", source.badReleaseName())
	}
	_, err := r.declaration.Env.Check(yamldoc.FromValue(c.ReleaseName, c.At("releaseName")), c.field("releaseName"))
	problems.AddError(c.At(), "", err)
	for _, name := range c.Helm.ValuesFiles {
		for _, document := range r.valuesFile(c, name, problems) {
			source.layers = append(source.layers, valuesLayer{values: document})
		}
	}
	source.layers = append(source.layers, valuesLayer{field: c.field("helm.values"), values: c.Helm.Values})
	for i, optional := range c.Helm.OptionalValues {
		at := c.At("helm", "optionalValues", fmt.Sprint(i), "when")
		field := c.field(fmt.Sprintf("helm.optionalValues[%d]", i))
		source.layers = append(source.layers, valuesLayer{when: optional.When, at: at, field: field + ".values", values: optional.Values})
		_, err := r.declaration.Env.CheckCondition(optional.When, at, field+".when")
		problems.AddError(at, "", err)
	}
	for _, layer := range source.layers {
		checkValues(r.declaration.Env, layer.values, layer.field, problems)
	}
	return source
}

func (c *chart) badReleaseName() error {
	return problem.New(c.At("releaseName"), c.field("releaseName"), "is not a valid release name",
		"use at most 53 lowercase letters, digits and -")
}

// valuesFile returns the documents of a file, which are merged in their order.
func (r *Renderer) valuesFile(c *component, name string, problems *problem.List) []*yamldoc.Node {
	at, field := c.At("helm", "valuesFiles"), c.field("helm.valuesFiles")
	local, ok := r.localPath(name, at, field, problems)
	if !ok {
		return nil
	}
	data, err := fs.ReadFile(r.in.Files, local)
	var values []*yamldoc.Node
	if err == nil {
		values, err = yamldoc.ParseAll(r.displayName(local), data)
	}
	problems.AddError(at, field, err)
	return values
}

func checkValues(env *expr.Env, values *yamldoc.Node, field string, problems *problem.List) {
	if values.Kind() != yamldoc.Null && !strings.Contains(values.Text(), expr.Opening) {
		(&yamldoc.Decoder{Problems: problems}).Expect(values, field, yamldoc.Map)
	}
	_, err := env.Check(values, field)
	problems.AddError(values.At(), field, err)
}

// load comes before the first render, whose time limit is not meant for a download.
func (c *chart) load(ctx context.Context, in Input) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case c.loaded != nil:
	case c.path != "":
		c.loaded, err = limit.Run(ctx, func(context.Context) (*helm.Chart, error) { return helm.Load(in.Files, c.path) })
	case in.FetchChart == nil:
		err = errors.New("charts are not fetched here: put it into the Application's folder")
	default:
		var archive []byte
		if archive, err = in.FetchChart(ctx, *c.Helm); err == nil {
			c.archive = archive
			c.loaded, err = limit.Run(ctx, func(context.Context) (*helm.Chart, error) { return helm.LoadArchive(archive) })
		}
	}
	if err != nil {
		return errors.Join(problem.New(c.At("helm", "chart"), c.field("helm.chart"), err.Error(), ""), err)
	}
	return nil
}

func (c *chart) fetchedArchive() []byte {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.archive
}

func (c *chart) values(p *pass) (map[string]any, error) {
	scope := p.scope
	scope.ForHelm = true
	merged := map[string]any{}
	var problems problem.List
	operators := valuesLayer{field: "components." + c.Name + ".values", values: p.in.Installation.Components[c.Name].Values}
	for _, layer := range append(slices.Clip(c.layers), operators) {
		holds, err := scope.Holds(layer.when, layer.at, strings.TrimSuffix(layer.field, "values")+"when")
		problems.AddError(layer.at, "", err)
		if !holds {
			continue
		}
		values, err := scope.Tree(layer.values, layer.field)
		problems.AddError(layer.at, "", err)
		helm.MergeValues(merged, manifest.Get[manifest.Map](values))
	}
	return merged, problems.Err()
}

func (c *chart) documents(ctx context.Context, p *pass) ([]manifest.Document, error) {
	values, err := c.values(p.budgeted(ctx))
	if err != nil {
		return nil, err
	}
	name, err := p.scope.Text(cmp.Or(c.ReleaseName, c.Name), c.At("releaseName"), c.field("releaseName"))
	if err != nil {
		return nil, err
	}
	if chartutil.ValidateReleaseName(name) != nil {
		return nil, c.badReleaseName()
	}
	cluster := p.options.Cluster
	release := helm.Release{
		Name:        name,
		Namespace:   p.in.Installation.Namespace,
		Values:      values,
		KubeVersion: cluster.KubeVersion,
		APIVersions: slices.Concat(cluster.APIVersions, manifest.APIsDefinedBy(p.earlier, cluster.APIVersions)),
		IsConnected: cluster.Lookup != nil,
		Revision:    p.revision,
		Rewrites:    helm.Rewrites{Markers: p.host.table, Pins: p.pins, Log: p.log, MockKeys: !p.first || p.log != nil},
		Notes:       func(text string) { p.notes = text },
	}
	if p.first {
		release.Schema = &helm.SchemaCheck{HoldsMarker: p.host.table.Holds}
		release.Inspect = func(coalesced map[string]any) { p.suspects = unbound.Suspects(coalesced, p.host.table) }
	}
	documents, err := c.renderRelease(ctx, p, release)
	if p.first && len(release.Schema.Skipped) > 0 {
		p.warnings.Add(c.At("helm", "chart"), c.field("helm.chart"),
			"its values schema refers to other files or hosts, which are not loaded, so some values are not checked", "")
	}
	if err != nil && cluster.Lookup == nil && len(p.lookups) > 0 && !limit.Abandoned(err) {
		err = fmt.Errorf("%w\nthe chart has looked for objects in the cluster, which only commands that connect can find", err)
	}
	return documents, err
}
