package helm

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A Release is what a chart is rendered with.
type Release struct {
	Name, Namespace string
	Values          map[string]any
	KubeVersion     string
	APIVersions     []string
	Rewrites        Rewrites
	// Schema, if set, checks the values against the chart's values.schema.json.
	Schema *SchemaCheck
	// Inspect, if set, is shown the values with the charts' defaults filled in.
	Inspect func(values map[string]any)
}

// DefaultAPIVersions are those that `helm template` assumes.
func DefaultAPIVersions() []string { return slices.Clone(chartutil.DefaultVersionSet) }

// Render returns the chart's CRDs, then its templates in the order of their names.
// Once ctx has ended, so does any loop in a template.
func (c *Chart) Render(ctx context.Context, r Release) ([]manifest.Document, error) {
	if !c.calls(makesKey) {
		return c.render(ctx, r)
	}
	if r.Rewrites.MockKeys {
		if documents, err := c.render(ctx, r); err == nil || ctx.Err() != nil {
			return documents, err
		}
		// The chart may have parsed a key, or given a mock what it cannot take.
		r.Rewrites.MockKeys = false
	}
	return c.render(ctx, r)
}

func (c *Chart) render(ctx context.Context, r Release) ([]manifest.Document, error) {
	version, err := chartutil.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	if wanted := c.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, not %s", wanted, version)
	}
	replacements := r.Rewrites.replacements(c.loaded)
	if c.calls(func(name string) bool { return name == "decryptAES" }) {
		delete(replacements, "encryptAES") // What is decrypted again must be real.
	}
	working := clone(c.chart, func(file *chart.File) []byte { return rewritten(file.Data, c.words[file], replacements) })
	working.Templates = append(working.Templates, guards(), mockGuard())
	if err := chartutil.ProcessDependenciesWithMerge(working, r.Values); err != nil {
		return nil, err
	}
	capabilities := &chartutil.Capabilities{KubeVersion: *version, APIVersions: r.APIVersions, HelmVersion: chartutil.DefaultCapabilities.HelmVersion}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	// Helm's own validator would fetch whatever a $ref names.
	top, err := chartutil.ToRenderValuesWithSchemaValidation(working, r.Values, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	values := top["Values"].(chartutil.Values)
	if r.Inspect != nil {
		r.Inspect(values)
	}
	if r.Schema != nil {
		if err := r.Schema.check(c, working, values); err != nil {
			return nil, err
		}
	}
	rendered, err := engine.RenderWithClientProvider(working, top, emptyCluster{ctx: ctx})
	if err != nil {
		return nil, err
	}
	if err := checkOutput(rendered); err != nil {
		return nil, err
	}
	return documents(working, rendered), nil
}

func documents(c *chart.Chart, rendered map[string]string) []manifest.Document {
	var all []manifest.Document
	for _, crd := range c.CRDObjects() {
		all = append(all, manifest.SplitDocuments(crd.Filename, string(crd.File.Data))...)
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if strings.HasSuffix(name, "NOTES.txt") || strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		for _, document := range manifest.SplitDocuments(name, rendered[name]) {
			// Helm trims each document, which a block scalar at its end can tell.
			all = append(all, manifest.Document{Source: name, Text: strings.TrimSpace(document.Text) + "\n"})
		}
	}
	return all
}

// clone copies all that Helm changes while it resolves dependencies, and all that a template can change.
func clone(c *chart.Chart, template func(*chart.File) []byte) *chart.Chart {
	copied, metadata := *c, *c.Metadata
	copied.Metadata, copied.Values = &metadata, runtime.DeepCopyJSON(c.Values)
	metadata.Dependencies, copied.Templates = nil, nil
	// sortAlpha sorts in place.
	metadata.Keywords, metadata.Sources = slices.Clone(metadata.Keywords), slices.Clone(metadata.Sources)
	for _, dependency := range c.Metadata.Dependencies {
		own := *dependency
		own.Tags = slices.Clone(own.Tags)
		metadata.Dependencies = append(metadata.Dependencies, &own)
	}
	for _, file := range c.Templates {
		copied.Templates = append(copied.Templates, &chart.File{Name: file.Name, Data: template(file)})
	}
	var subcharts []*chart.Chart
	for _, sub := range c.Dependencies() {
		subcharts = append(subcharts, clone(sub, template))
	}
	// The loader takes subcharts from a map, so their order would change from run to run.
	slices.SortStableFunc(subcharts, func(a, b *chart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	copied.SetDependencies(subcharts...)
	return &copied
}

// MergeValues lays overlay over base as Helm does with values files. A null stays, to remove a chart's default.
func MergeValues(base, overlay map[string]any) {
	for key, value := range overlay {
		inner, isMap := value.(map[string]any)
		if existing, wasMap := base[key].(map[string]any); isMap && wasMap {
			MergeValues(existing, inner)
		} else {
			base[key] = value
		}
	}
}
