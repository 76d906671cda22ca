// Package load reads an Installation's file together with what it names: the Application, and the key that must have signed it.
// It reports the problems of both files at once.
package load

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// Loaded is an Installation with its Application, ready to render.
type Loaded struct {
	Input    render.Input
	Renderer *render.Renderer
	// Source is where the Application came from.
	Source bundle.Source
}

// Installation parses a file that has been read, and loads its Application. Paths in the file are relative to path.
func Installation(path string, data []byte) (*Loaded, error) {
	var problems problem.List
	installation, err := config.ParseInstallation(path, data)
	problems.AddError(problem.Position{File: path}, "", err)
	if installation == nil {
		return nil, problems.Err()
	}

	source, applicationErr := applicationOf(installation)
	problems.AddError(installation.At("application"), "application", applicationErr)
	if source.Application == nil {
		return nil, problems.Err()
	}

	input := source.Input
	input.Installation = installation
	input.LookupEnv = os.LookupEnv
	input.ReadFile = func(name string) ([]byte, error) { return limit.ReadFile(beside(path, name)) }
	renderer, err := render.New(input)
	problems.AddError(problem.Position{}, "", err)
	if len(problems) == 0 {
		return &Loaded{Input: input, Renderer: renderer, Source: source}, nil
	}

	if err == nil && applicationErr == nil {
		// Only the Installation is at fault. There will be no render to find its config's problems, so they are added here.
		problems.AddError(problem.Position{}, "", renderer.Check())
	}
	return nil, problems.Err()
}

// Application reads and checks an Application: a file, a folder with app.yaml, a bundle, or an oci:// address.
func Application(path string) (*config.Application, error) {
	var problems problem.List
	source, err := bundle.Load(context.Background(), path, bundle.LoadOptions{})
	problems.AddError(problem.Position{}, "", err)
	if source.Application != nil {
		_, err = render.New(source.Input)
		problems.AddError(problem.Position{}, "", err)
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return source.Application, nil
}

// applicationOf loads the Application that an Installation names. Beside an error, it may return one that was parsed in part.
func applicationOf(installation *config.Installation) (bundle.Source, error) {
	const remedy = "name the Application's file, folder or bundle, relative to this file, or its oci:// address"
	at := installation.At("application")
	name := installation.Application
	if name == "" {
		return bundle.Source{}, problem.New(at, "application", "is required", remedy)
	}
	if !bundle.IsAddress(name) {
		name = beside(at.File, name)
		if _, err := os.Stat(name); err != nil {
			return bundle.Source{}, problem.New(at, "application", name+" cannot be read: "+reason(err), remedy)
		}
	}
	key, err := PinnedKey(installation)
	if err != nil {
		return bundle.Source{}, err
	}
	if key != nil {
		// The history keeps the Installation but not the key's file, and a console that starts from the history needs the key.
		installation.Verify.Key = key.PEM()
	}
	options := bundle.LoadOptions{Key: key, Registry: oci.Options{PlainHTTP: installation.Images.PlainHTTP}}
	return bundle.Load(context.Background(), name, options)
}

// PinnedKey returns the Installation's verify.key, which is PEM text or the path of a file. It returns nil if there is none.
func PinnedKey(installation *config.Installation) (*bundle.PublicKey, error) {
	if installation.Verify == nil {
		return nil, nil
	}
	at := installation.At("verify", "key")
	text := []byte(installation.Verify.Key)
	if !strings.Contains(installation.Verify.Key, "-----BEGIN") {
		var err error
		text, err = os.ReadFile(beside(at.File, installation.Verify.Key))
		if err != nil {
			return nil, problem.New(at, "verify.key", "cannot be read: "+reason(err),
				"name the file of the vendor's public key, relative to this file, or give its PEM text")
		}
	}
	key, err := bundle.ParsePublicKey(text)
	var problems problem.List
	problems.AddError(at, "verify.key", err)
	return key, problems.Err()
}

// File reads a file that the user named, and reports a failure as a problem.
func File(path string) ([]byte, error) {
	data, err := limit.ReadFile(path)
	if err != nil {
		return nil, problem.New(problem.Position{File: path}, "", "cannot be read: "+reason(err), "name a YAML or JSON file")
	}
	return data, nil
}

// reason returns an error's text without the path, which the problem names already.
func reason(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}

// beside resolves a path that a file names, with either kind of slash.
func beside(file, name string) string {
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}
