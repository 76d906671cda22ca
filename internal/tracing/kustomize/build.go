// Package kustomize builds kustomizations and applies patches, with no remotes and no plugins.
package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Kustomize keeps its OpenAPI schema in package variables, and resets them on each build.
var exclusive sync.Mutex

// Build runs the kustomization in a folder of files. Each file's content is passed through read.
func Build(files fs.FS, folder string, read func(name string) ([]byte, error)) (_ []manifest.Document, err error) {
	exclusive.Lock()
	defer exclusive.Unlock()
	defer recoverInto(&err)
	view := &fileSystem{FileSystem: filesys.MakeFsInMemory(), files: files, read: read}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(view, path.Join(root, folder))
	if view.refusal != nil {
		// Kustomize would bury it, or take it for a missing file.
		return nil, view.refusal
	}
	if err != nil {
		return nil, explain(err)
	}
	stream, err := resources.AsYaml()
	return manifest.SplitDocuments(folder, strings.TrimSuffix(string(stream), "\n")), err
}

// recoverInto turns a panic into an error. Kustomize panics on some bad input, such as a name with a comma.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("kustomize cannot handle this input: %v\ncheck the names, prefixes and suffixes of the objects", cause)
	}
}

func explain(err error) error {
	message := strings.ReplaceAll(err.Error(), root+"/", "")
	if strings.Contains(message, "external plugins disabled") {
		message += "\nplugins are not loaded, as rendering runs no program: put the plugin's output into the Application's folder"
	}
	return errors.New(message)
}
