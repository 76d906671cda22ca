// Package helm renders charts with Helm's own loader, values and engine, as `helm template` does.
package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"
)

// maxFolderDepth ends a loop of symbolic links.
const maxFolderDepth = 32

// A Chart is a loaded chart. It is never changed, so it can be rendered many times at once.
type Chart struct {
	chart  *chart.Chart
	loaded time.Time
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
	return checked(loader.LoadFiles(reader.found))
}

// LoadArchive reads a chart from a .tgz.
func LoadArchive(archive []byte) (*Chart, error) {
	return checked(loader.LoadArchive(bytes.NewReader(archive)))
}

func checked(c *chart.Chart, err error) (*Chart, error) {
	if err != nil {
		return nil, err
	}
	if c.Metadata.Type == "library" {
		return nil, errors.New("it is a library chart, which cannot be installed")
	}
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			return nil, fmt.Errorf("its dependency %s is not in charts/: run `helm dependency build` in the chart's folder", wanted.Name)
		}
	}
	return &Chart{c, time.Now()}, nil
}

// A folderReader does for an fs.FS what Helm's loader does for a folder on disk.
type folderReader struct {
	files fs.FS
	root  string
	rules *ignore.Rules
	found []*loader.BufferedFile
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
		if err := r.readEntry(path.Join(folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) readEntry(name string) error {
	info, err := fs.Stat(r.files, path.Join(r.root, name))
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
		return fmt.Errorf("%s is larger than Helm's limit of %d bytes", name, loader.MaxDecompressedFileSize)
	}
	data, err := fs.ReadFile(r.files, path.Join(r.root, name))
	r.found = append(r.found, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return err
}
