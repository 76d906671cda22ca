package kots

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
)

// deepestChart is how many folders down a chart beside the release may be, as in charts/NAME.
const deepestChart = 2

// A foundChart is an archive or a folder.
type foundChart struct {
	files               fs.FS
	path, name, version string
	// loaded is nil for a folder that Helm would refuse, as it does one whose dependencies are not built.
	loaded *helm.Chart
}

// findChart looks in the release, and then beside it. A version that the vendor's pipeline has yet to fill in, such as $VERSION, matches any.
func (c *converter) findChart(name, version string) (found foundChart, isBeside, exists bool) {
	matches := func(chart foundChart) bool {
		return chart.name == name && (chart.version == version || !upgradepath.IsVersion(version))
	}
	if found, exists = searchCharts(c.Files, 0, matches); exists || c.Charts == nil {
		return found, false, exists
	}
	found, exists = searchCharts(c.Charts, deepestChart, matches)
	return found, true, exists
}

// searchCharts prefers a chart that loads. A depth of 0 has no bound.
func searchCharts(files fs.FS, depth int, matches func(foundChart) bool) (best foundChart, exists bool) {
	_ = fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // A folder that cannot be read has no chart to offer.
		}
		isFolder := entry.IsDir() && isChart(files, file)
		if isFolder || !entry.IsDir() && path.Ext(file) == ".tgz" {
			if chart := readChart(files, file); matches(chart) && best.loaded == nil {
				best, exists = chart, true
			}
		}
		isTooDeep := depth > 0 && strings.Count(file, "/")+1 >= depth
		if entry.IsDir() && file != "." && (isFolder || isTooDeep || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		return nil
	})
	return best, exists
}

func isChart(files fs.FS, folder string) bool {
	_, err := fs.Stat(files, path.Join(folder, "Chart.yaml"))
	return err == nil
}

func readChart(files fs.FS, file string) foundChart {
	chart := foundChart{files: files, path: file}
	if loaded, err := helm.Load(files, file); err == nil {
		chart.loaded, chart.name, chart.version = loaded, loaded.Name(), loaded.Version()
		return chart
	}
	var about struct{ Name, Version string }
	if text, err := fs.ReadFile(files, path.Join(file, "Chart.yaml")); err == nil && yaml.Unmarshal(text, &about) == nil {
		chart.name, chart.version = about.Name, about.Version
	}
	return chart
}

// copyChart copies the chart into the result, and returns its path there and its default values.
func (c *converter) copyChart(d document, named *yaml.Node) (target string, defaults manifest.Map) {
	name, version := scalarOf(named, "name"), scalarOf(named, "chartVersion")
	chart, isBeside, exists := c.findChart(name, version)
	target = "charts/" + label(name) + "-" + strings.ReplaceAll(cmp.Or(chart.version, version), "/", "-") + ".tgz"
	if !exists {
		c.untranslated(d.file, named, name, fmt.Errorf("the release has no archive of this chart: put it at %s, or name its folder with --charts", target))
		return "./" + target, nil
	}
	if isBeside || chart.version != version {
		c.note(fmt.Sprintf("the chart %s %s is taken from %s, at version %s", name, version, chart.path, chart.version))
	}

	var err error
	if chart.loaded == nil {
		target = "charts/" + label(name)
		defaults, err = c.copyUnbuilt(chart, target)
	} else if c.result.Files[target], err = chart.loaded.Archive(); err == nil {
		defaults, err = chart.loaded.Values(manifest.Map{})
	}
	if err != nil {
		c.untranslated(d.file, named, name, fmt.Errorf("its chart cannot be copied: %w", err))
	}
	return "./" + target, defaults
}

// copyUnbuilt copies a chart's folder as it is. Rendering then says what is wrong with it, for as long as something is.
func (c *converter) copyUnbuilt(chart foundChart, target string) (defaults manifest.Map, _ error) {
	_, refusal := helm.Load(chart.files, chart.path)
	c.note(fmt.Sprintf("%s does not render yet: %v", target, refusal))
	folder, err := fs.Sub(chart.files, chart.path)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			c.result.Files[path.Join(target, file)], err = fs.ReadFile(folder, file)
		}
		return err
	})
	return defaults, errors.Join(err, yaml.Unmarshal(c.result.Files[path.Join(target, "values.yaml")], &defaults))
}

// helmValue translates HelmValue, which reads a default of the chart whose values are being translated.
func (c *converter) helmValue(at term) (term, error) {
	if at.constant == nil || c.chartDefaults == nil {
		return at, errors.New("the function HelmValue has a translation only for a fixed path into a chart that was found")
	}
	var value any = c.chartDefaults
	for key := range strings.SplitSeq(strings.TrimPrefix(*at.constant, "."), ".") {
		value = manifest.Get[any](value, key)
	}
	switch value.(type) {
	case nil:
		return literal(""), nil
	case manifest.Map, []any:
		return at, errors.New("the function HelmValue has a translation only for a single value")
	}
	return literal(fmt.Sprint(value)), nil
}
