// Package kustomize builds kustomizations and applies patches, with no remotes and no plugins.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/parallel"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// libraryLock lets one build or patch run at a time, because kustomize keeps its OpenAPI schema in package
// variables and resets them on each build. It is a channel so that a caller can stop waiting for it.
var libraryLock = make(chan struct{}, 1)

// withLibrary runs work while it holds libraryLock, and turns a panic into an error.
// Kustomize panics on some bad input, such as a name with a comma.
func withLibrary(ctx context.Context, work func() error) (err error) {
	select {
	case libraryLock <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		<-libraryLock
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize cannot handle this input: %v\ncheck the names, prefixes and suffixes of the objects", cause)
		}
	}()
	return work()
}

// A SyntaxError reports that a build failed on a file that is not valid YAML. Its text is kustomize's.
type SyntaxError struct {
	File string
	Err  error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }
func (e *SyntaxError) Unwrap() error { return e.Err }

// Build runs the kustomization in a folder of files. It gets the content of each file from read.
// Every file that kustomize reads is charged to a budget, and the build stops at the first one that does not fit.
func Build(ctx context.Context, files fs.FS, folder string, read func(name string) ([]byte, error)) ([]manifest.Document, error) {
	view := &fileSystem{
		FileSystem:     filesys.MakeFsInMemory(),
		files:          files,
		read:           read,
		meter:          meter{budget: limit.NewBudget(ctx)},
		generatorInput: map[string]bool{},
	}
	var texts [][]byte
	err := withLibrary(ctx, func() error {
		resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(view, path.Join(root, folder))
		if err != nil {
			return view.explain(err)
		}
		// Writing the objects is a quarter of a build, and the one part that can use more than one core.
		texts, err = parallel.Map(ctx, resources.Resources(), (*resource.Resource).AsYAML)
		return err
	})
	if view.refusal != nil {
		// Kustomize would bury the refusal in its own message, or take it for a missing file.
		return nil, view.refusal
	}
	if err != nil {
		return nil, err
	}
	var documents []manifest.Document
	for _, text := range texts {
		documents = append(documents, manifest.Document{Source: folder, Text: string(text)})
	}
	return documents, nil
}

// explain turns an error of kustomize into one for the user. Kustomize's errors have no types that can be imported.
func (f *fileSystem) explain(cause error) error {
	message := strings.ReplaceAll(cause.Error(), root+"/", "")
	if strings.Contains(message, "external plugins disabled") {
		message += "\nplugins are not loaded, as rendering runs no program: put the plugin's output into the Application's folder"
	}
	err := errors.New(message)

	// Kustomize parses a file as soon as it has read it, and stops at the first file that it cannot parse.
	last := f.lastRead
	if f.generatorInput[last.name] {
		return err
	}
	if documents, syntaxErr := yamldoc.ParseAll(last.name, last.data); documents == nil && syntaxErr != nil {
		return &SyntaxError{File: last.name, Err: err}
	}
	return err
}
