package helm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A Release is what a chart is rendered with.
type Release struct {
	Name, Namespace string
	Values          map[string]any
	KubeVersion     string
	APIVersions     []string
	// IsConnected says that there is a cluster. As in Helm's install, the APIs of the chart's crds folders
	// then count as served, and a lookup that lists nothing gives an empty list.
	IsConnected bool
	// Revision is 1, or left out, for an install.
	Revision int
	Rewrites Rewrites
	// Lookup, if set, answers the chart's lookups. With no name it is asked for a list.
	Lookup func(apiVersion, kind, namespace, name string) ([]manifest.Map, error)
	// Notes, if set, is given the chart's NOTES.txt. As in Helm, those of subcharts are left out.
	Notes func(string)
	// NotToRun are real values among the Values. The render fails rather than let tpl run any part of one as a template.
	NotToRun []config.Sensitive
	// Schema, if set, checks the values against the chart's values.schema.json.
	Schema *SchemaCheck
	// Inspect, if set, is shown the values with the charts' defaults filled in.
	Inspect func(values map[string]any)
}

const notesFile = "NOTES.txt"

// DefaultAPIVersions are those that `helm template` assumes.
func DefaultAPIVersions() []string { return slices.Clone(chartutil.DefaultVersionSet) }

// Render returns the chart's CRDs, then its templates in the order of their names.
// It counts the templates' work, and stops them when that passes a limit or when ctx ends.
func (c *Chart) Render(ctx context.Context, r Release) ([]manifest.Document, error) {
	documents, err := c.render(limit.NewBudget(ctx), r)
	usedMocks := r.Rewrites.MockKeys && c.calls(makesKey)
	if err == nil || !usedMocks || limit.Abandoned(err) {
		return documents, err
	}
	// The chart may have parsed a mock key, or passed arguments that only the real function can take.
	r.Rewrites.MockKeys = false
	return c.render(limit.NewBudget(ctx), r)
}

func (c *Chart) render(budget *limit.Budget, r Release) ([]manifest.Document, error) {
	version, err := c.kubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	rewritten := c.rewritten(r.Rewrites)
	working := rewritten.chart
	if err := chartutil.ProcessDependenciesWithMerge(working, r.Values); err != nil {
		return nil, err
	}
	capabilities := &chartutil.Capabilities{
		KubeVersion: *version,
		APIVersions: r.APIVersions,
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	if r.IsConnected && c.Mentions("APIVersions") {
		capabilities.APIVersions = withAPIsOf(crdDocuments(working), r.APIVersions)
	}
	options := chartutil.ReleaseOptions{
		Name:      r.Name,
		Namespace: r.Namespace,
		Revision:  max(r.Revision, 1),
		IsInstall: r.Revision <= 1,
		IsUpgrade: r.Revision > 1,
	}
	// Helm's own validator would fetch whatever a $ref names.
	const skipSchemaValidation = true
	top, err := chartutil.ToRenderValuesWithSchemaValidation(working, r.Values, options, capabilities, skipSchemaValidation)
	if err != nil {
		return nil, err
	}
	values := top["Values"].(chartutil.Values)
	if r.Inspect != nil {
		r.Inspect(values)
	}
	schemaResult := r.Schema.start(c, working, values)
	execution := newExecution(budget)
	execution.rewrites = r.Rewrites
	execution.notToRun = r.NotToRun
	execution.lookup = r.Lookup
	execution.isConnected = r.IsConnected
	rendered, err := execution.run(rewritten, top)
	// Values that the schema refuses are the likely cause of any other error.
	if err := cmp.Or(schemaResult(), err); err != nil {
		return nil, err
	}
	if r.Notes != nil {
		r.Notes(rendered[path.Join(working.Name(), chartutil.TemplatesDir, notesFile)])
	}
	return documents(working, rendered), nil
}

// kubeVersion keeps a suffix such as -eks-7f9249a, by which a chart tells the distribution.
// To a range of versions a suffix means a pre-release, so the chart's own range is also tried without it.
func (c *Chart) kubeVersion(text string) (*chartutil.KubeVersion, error) {
	version, err := chartutil.ParseKubeVersion(text)
	if err != nil {
		return nil, err
	}
	plain := version.Version
	if suffix := strings.IndexAny(text, "-+"); suffix >= 0 {
		version.Version += text[suffix:]
	}
	wanted := c.chart.Metadata.KubeVersion
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, plain) && !chartutil.IsCompatibleRange(wanted, version.Version) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, not %s", wanted, version)
	}
	return version, nil
}

// A rewrittenChart is a copy of a chart for one render, with its templates rewritten and instrumented.
type rewrittenChart struct {
	chart    *chart.Chart
	rewrites Rewrites
	// originals has what each of the copy's templates was made from.
	originals map[*chart.File]*preparedTemplate
}

func (c *Chart) rewritten(rewrites Rewrites) rewrittenChart {
	originals := make(map[*chart.File]*preparedTemplate, len(c.templates))
	working := clone(c.chart, func(file *chart.File) *chart.File {
		edited := &chart.File{Name: file.Name, Data: c.templates[file].rewrite(rewrites)}
		originals[edited] = c.templates[file]
		return edited
	})
	working.Templates = append(working.Templates, tplFile())
	return rewrittenChart{chart: working, rewrites: rewrites, originals: originals}
}

// calls reports whether any of the chart's templates calls such a function. It knows only the functions that are rewritten.
func (c *Chart) calls(matches func(function string) bool) bool {
	for _, template := range c.templates {
		if slices.ContainsFunc(template.calls, func(found call) bool { return matches(found.name) }) {
			return true
		}
	}
	return false
}

func documents(c *chart.Chart, rendered map[string]string) []manifest.Document {
	all := crdDocuments(c)
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if strings.HasSuffix(name, notesFile) || strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		for _, document := range manifest.SplitDocuments(name, rendered[name]) {
			// Helm trims each document, which changes a block scalar at its end.
			all = append(all, manifest.Document{Source: name, Text: strings.TrimSpace(document.Text) + "\n"})
		}
	}
	return all
}

// clone copies all that Helm changes while it resolves dependencies, and all that a template can change.
func clone(c *chart.Chart, template func(*chart.File) *chart.File) *chart.Chart {
	copied := *c
	copied.Metadata = cloneMetadata(c.Metadata)
	copied.Values = runtime.DeepCopyJSON(c.Values)
	copied.Templates = nil
	for _, file := range c.Templates {
		copied.Templates = append(copied.Templates, template(file))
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

// cloneMetadata copies the lists too, because a template's sortAlpha sorts them in place.
func cloneMetadata(original *chart.Metadata) *chart.Metadata {
	metadata := *original
	metadata.Keywords = slices.Clone(original.Keywords)
	metadata.Sources = slices.Clone(original.Sources)
	metadata.Dependencies = nil
	for _, dependency := range original.Dependencies {
		copied := *dependency
		copied.Tags = slices.Clone(dependency.Tags)
		metadata.Dependencies = append(metadata.Dependencies, &copied)
	}
	return &metadata
}

// MergeValues lays overlay over base as Helm does with values files. A null stays, to remove a chart's default.
func MergeValues(base, overlay map[string]any) {
	for key, value := range overlay {
		inner, isMap := value.(map[string]any)
		existing, wasMap := base[key].(map[string]any)
		if isMap && wasMap {
			MergeValues(existing, inner)
		} else {
			base[key] = value
		}
	}
}
