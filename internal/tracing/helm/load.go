// Package helm renders charts with Helm's own loader, values and engine, as `helm template` does.
package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// maxFolderDepth ends a loop of symbolic links.
const maxFolderDepth = 32

// A Chart is a loaded chart. It is never changed, so it can be rendered many times at once.
type Chart struct {
	chart *chart.Chart
	// templates has what scanning found in each template of the chart and its subcharts.
	templates map[*chart.File]*preparedTemplate
	// schemas has, by the text of each values.schema.json, a function that compiles it once.
	schemas map[string]func() (*valuesSchema, error)
}

// Load reads a chart's folder or archive.
func Load(files fs.FS, name string) (*Chart, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		archive, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		return LoadArchive(archive)
	}
	reader := folderReader{files: files, root: name, rules: ignore.Empty()}
	if text, err := fs.ReadFile(files, path.Join(name, ignore.HelmIgnore)); err == nil {
		if reader.rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
	}
	reader.rules.AddDefaults()
	if err := reader.read(""); err != nil {
		return nil, err
	}
	return loadFiles(reader.found)
}

// LoadArchive reads a chart from a .tgz.
func LoadArchive(archive []byte) (*Chart, error) {
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	return loadFiles(files)
}

func loadFiles(files []*loader.BufferedFile) (*Chart, error) {
	if err := checkValuesFiles(files); err != nil {
		return nil, err
	}
	loaded := &Chart{
		templates: map[*chart.File]*preparedTemplate{},
		schemas:   map[string]func() (*valuesSchema, error){},
	}
	// A large schema takes as long to compile as its chart does to render, so that starts now.
	for _, file := range files {
		if file.Name == chartutil.SchemafileName {
			compile := loaded.addSchema(file.Data)
			go func() { _, _ = compile() }() // A render gets the result, or the error.
		}
	}
	var err error
	if loaded.chart, err = loader.LoadFiles(files); err != nil {
		return nil, err
	}
	if err := checkInstallable(loaded.chart); err != nil {
		return nil, err
	}
	loaded.index(loaded.chart)
	return loaded, nil
}

// checkValuesFiles refuses values that would take too much memory once Helm has parsed them.
func checkValuesFiles(files []*loader.BufferedFile) error {
	budget := limit.NewBudget(context.Background())
	for _, file := range files {
		if path.Base(file.Name) != chartutil.ValuesfileName {
			continue
		}
		if err := budget.Charge(limit.ParseCost(string(file.Data))); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		if err := yamldoc.CheckAliases(file.Name, file.Data); err != nil {
			return err
		}
	}
	return nil
}

// index does once, for a chart and its subcharts, what every render would otherwise repeat.
func (c *Chart) index(part *chart.Chart) {
	c.addSchema(part.Schema)
	for _, file := range part.Templates {
		c.templates[file] = prepare(part.Name()+"/"+file.Name, file.Data)
	}
	for _, sub := range part.Dependencies() {
		c.index(sub)
	}
}

func checkInstallable(c *chart.Chart) error {
	if c.Metadata.Type == "library" {
		return errors.New("it is a library chart, which cannot be installed")
	}
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			return fmt.Errorf("its dependency %s is not in charts/: run `helm dependency build` in the chart's folder", wanted.Name)
		}
	}
	return nil
}

// A folderReader does for an fs.FS what Helm's loader does for a folder on disk.
type folderReader struct {
	files fs.FS
	root  string
	rules *ignore.Rules
	found []*loader.BufferedFile
	size  int64
}

func (r *folderReader) read(folder string) error {
	if strings.Count(folder, "/") > maxFolderDepth {
		return fmt.Errorf("%s: folders nest too deeply, or links form a loop", folder)
	}
	entries, err := fs.ReadDir(r.files, path.Join(r.root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := r.readEntry(path.Join(folder, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) readEntry(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if entry.Type()&fs.ModeSymlink != 0 {
		info, err = fs.Stat(r.files, path.Join(r.root, name))
	}
	switch {
	case err != nil:
		return err
	case r.rules.Ignore(name, info):
		return nil
	case info.IsDir():
		return r.read(name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	case info.Size() > loader.MaxDecompressedFileSize:
		return fmt.Errorf("%s is larger than Helm's limit of %d MiB: leave it out with .helmignore",
			name, loader.MaxDecompressedFileSize>>20)
	}
	r.size += info.Size()
	if r.size > loader.MaxDecompressedChartSize {
		return fmt.Errorf("its files come to more than Helm's limit of %d MiB: leave some out with .helmignore",
			loader.MaxDecompressedChartSize>>20)
	}
	data, err := fs.ReadFile(r.files, path.Join(r.root, name))
	r.found = append(r.found, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return err
}
