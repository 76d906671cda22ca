package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"path"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// Name returns the chart's name.
func (c *Chart) Name() string { return c.chart.Name() }

// Version returns the chart's version.
func (c *Chart) Version() string { return c.chart.Metadata.Version }

// Description returns the chart's description.
func (c *Chart) Description() string { return c.chart.Metadata.Description }

// Schema returns the chart's values.schema.json, or nil.
func (c *Chart) Schema() []byte { return c.chart.Schema }

// Values returns the overrides with the defaults of the chart and its enabled subcharts filled in.
func (c *Chart) Values(overrides map[string]any) (map[string]any, error) {
	working := clone(c.chart, func(file *chart.File) *chart.File { return file })
	if err := chartutil.ProcessDependenciesWithMerge(working, overrides); err != nil {
		return nil, err
	}
	return chartutil.CoalesceValues(working, overrides)
}

// Archive returns the chart's files as a .tgz.
func (c *Chart) Archive() ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, file := range c.chart.Raw {
		header := &tar.Header{Name: path.Join(c.Name(), file.Name), Mode: 0o644, Size: int64(len(file.Data))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}
