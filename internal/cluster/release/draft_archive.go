package release

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
)

// readUnusedCharts notes the local charts of components that are turned off. An Application
// does not load without them, and a draft that starts from this revision may turn one on.
func (r *recorder) readUnusedCharts(app *config.Application) {
	read := manifest.SortedKeys(r.entries)
	for _, c := range app.Components {
		if c.Helm == nil || c.Helm.Repo != "" || strings.Contains(c.Helm.Chart, "://") || r.FS == nil {
			continue
		}
		chart := path.Clean(strings.ReplaceAll(c.Helm.Chart, `\`, "/"))
		entry := path.Join(filesFolder, chart)
		if !slices.ContainsFunc(read, func(name string) bool { return name == entry || name == entry+"/Chart.yaml" }) {
			_, _ = helm.Load(r, chart) // One that is broken matters only once it is turned on.
		}
	}
}

// restoredFiles are a revision's folder, with its Application under the name that
// messages give it. That is where the next revision looks for the text as it was typed.
type restoredFiles struct {
	fs.FS
	archive     fs.FS
	application string
}

func (f restoredFiles) Open(name string) (fs.File, error) {
	if name == f.application {
		return f.archive.Open(applicationEntry)
	}
	return f.FS.Open(name)
}
