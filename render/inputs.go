package render

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
)

// Inputs are the files that a Result was made from. Together with the Application, the
// Installation and the Snapshot, they render it again without the disk or the network.
// They hold no Installation file, and no file with the content of a fromFile credential.
// The caller must not change the bytes.
type Inputs struct {
	// Files are the Application's files that were read, by their names in Input.Files.
	// They include the local charts of components that are turned off.
	Files map[string][]byte
	// Charts are what Input.FetchChart returned, in the order of the components.
	Charts []FetchedChart
	// Patches are the files of the Installation's patches, by their paths.
	Patches map[string][]byte
}

// A FetchedChart is a chart from a repository or a registry.
type FetchedChart struct {
	Helm config.Helm
	// Archive is the chart's .tgz.
	Archive []byte
}

// inputsRead is what one render read, from which Result.Inputs works on demand.
type inputsRead struct {
	Inputs
	// folder is the Application's folder, or nil.
	folder fs.FS
	// localCharts are the paths in folder of the charts of all components, enabled or not.
	localCharts []string
	// credentialFiles are the contents of the fromFile sources, which may lie within a chart's folder.
	credentialFiles [][]byte
}

// Inputs returns the files that the result was made from. It reads the local charts that the
// render did not need: an Application does not load without them, and a later config may turn one on.
func (r *Result) Inputs() (Inputs, error) {
	read := r.inputs
	if read == nil {
		return Inputs{}, nil
	}
	for name, data := range read.Patches {
		if read.isCredential(data) {
			return Inputs{}, fmt.Errorf("the patch file %s is also the value of a fromFile credential: give each a file of its own", name)
		}
	}
	files := read.filesWithUnusedCharts()
	maps.DeleteFunc(files, func(name string, data []byte) bool {
		return isInstallation(name, data) || read.isCredential(data)
	})
	charts := slices.DeleteFunc(slices.Clone(read.Charts), func(chart FetchedChart) bool {
		return read.isCredential(chart.Archive)
	})
	return Inputs{Files: files, Charts: charts, Patches: maps.Clone(read.Patches)}, nil
}

func (read *inputsRead) isCredential(data []byte) bool {
	return slices.ContainsFunc(read.credentialFiles, func(file []byte) bool { return bytes.Equal(file, data) })
}

func (read *inputsRead) filesWithUnusedCharts() map[string][]byte {
	unused := newApplicationFolder(read.folder)
	for _, chart := range read.localCharts {
		_, readAsArchive := read.Files[chart]
		_, readAsFolder := read.Files[path.Join(chart, "Chart.yaml")]
		if !readAsArchive && !readAsFolder {
			// A broken chart matters only once its component is turned on.
			_, _ = helm.Load(unused, chart)
		}
	}
	files := unused.filesRead()
	maps.Copy(files, read.Files)
	return files
}

// isInstallation finds an operator's file that lies within a component's folder. It may hold inline credentials.
func isInstallation(name string, data []byte) bool {
	// UTF-16 has a NUL beside each letter.
	mayBeUTF16 := bytes.Contains(data[:min(len(data), 4)], []byte{0})
	if !mayBeUTF16 && !bytes.Contains(data, []byte(config.APIVersion)) {
		return false
	}
	document, _ := config.ParseNode(name, string(data))
	if document == nil {
		return bytes.Contains(data, []byte("kind: Installation"))
	}
	return document.Get("kind").Text() == "Installation"
}

// An applicationFolder is how the renderer reads the Application's files. Helm's loader and kustomize decide
// as they go which files they need, so the folder keeps each that it hands out. It is safe for concurrent use.
type applicationFolder struct {
	fs.FS
	mutex sync.Mutex
	read  map[string][]byte
}

func newApplicationFolder(files fs.FS) *applicationFolder {
	return &applicationFolder{FS: files, read: map[string][]byte{}}
}

// ReadFile implements fs.ReadFileFS.
func (f *applicationFolder) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(f.FS, name)
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.read[name] = data
	return data, nil
}

// ReadDir implements fs.ReadDirFS.
func (f *applicationFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(f.FS, name)
}

// Stat implements fs.StatFS.
func (f *applicationFolder) Stat(name string) (fs.FileInfo, error) { return fs.Stat(f.FS, name) }

func (f *applicationFolder) filesRead() map[string][]byte {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.read)
}

// inputsRead gathers what the renderer has read, given the files that binding and patching read.
func (r *Renderer) inputsRead(credentialFiles [][]byte, patchFiles map[string][]byte) *inputsRead {
	read := &inputsRead{
		Inputs:          Inputs{Files: r.files.filesRead(), Patches: patchFiles},
		folder:          r.files.FS,
		credentialFiles: credentialFiles,
	}
	for _, c := range r.components {
		source, isChart := c.source.(*chart)
		if !isChart {
			continue
		}
		if source.path != "" {
			read.localCharts = append(read.localCharts, source.path)
		} else if archive := source.fetchedArchive(); archive != nil {
			read.Charts = append(read.Charts, FetchedChart{Helm: *c.Helm, Archive: archive})
		}
	}
	return read
}
