package lanyard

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

// An Installation is an operator's file, loaded with its Application. It is safe for concurrent use.
type Installation struct {
	input    render.Input
	renderer *render.Renderer
	// source is zero unless the Application was loaded.
	source bundle.Source
}

// Load reads the Installation at path, and the Application that it names.
func Load(path string) (*Installation, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file that has been read. Its paths are relative to path, which need not exist.
func Parse(path string, data []byte) (*Installation, error) {
	var problems problem.List
	installation, err := config.ParseInstallation(path, data)
	if problems.AddError(problem.Position{File: path}, "", err); installation == nil {
		return nil, problems.Err()
	}
	source, err := loadApplicationOf(installation)
	input := source.Input
	if problems.AddError(installation.At("application"), "application", err); input.Application == nil {
		return nil, problems.Err()
	}
	input.Installation, input.LookupEnv = installation, os.LookupEnv
	input.ReadFile = func(name string) ([]byte, error) { return limit.ReadFile(beside(path, name)) }
	applicationIsSound := err == nil
	loaded, err := New(input)
	problems.AddError(problem.Position{}, "", err)
	if len(problems) > 0 && err == nil && applicationIsSound {
		// The user should learn of the config's problems together with the file's.
		problems.AddError(problem.Position{}, "", loaded.renderer.Check())
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	loaded.source = source
	return loaded, nil
}

// New makes an Installation of parts that are at hand, such as an Application that is declared in Go.
func New(input render.Input) (*Installation, error) {
	if input.Application == nil || input.Installation == nil {
		return nil, errors.New("lanyard.New needs an Application and an Installation")
	}
	renderer, err := render.New(input)
	if err != nil {
		return nil, err
	}
	return &Installation{input: input, renderer: renderer}, nil
}

// LoadApplication reads and checks an Application: a file, a folder with app.yaml, a bundle, or an oci:// address.
func LoadApplication(path string) (*config.Application, error) {
	var problems problem.List
	source, err := bundle.Load(context.Background(), path, bundle.LoadOptions{})
	input := source.Input
	if problems.AddError(problem.Position{}, "", err); input.Application != nil {
		_, err = render.New(input)
		problems.AddError(problem.Position{}, "", err)
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return input.Application, nil
}

func loadApplicationOf(installation *config.Installation) (bundle.Source, error) {
	at, name := installation.At("application"), installation.Application
	const remedy = "name the Application's file, folder or bundle, relative to this file, or its oci:// address"
	if name == "" {
		return bundle.Source{}, problem.New(at, "application", "is required", remedy)
	}
	if !bundle.IsAddress(name) {
		name = beside(at.File, name)
		if _, err := os.Stat(name); err != nil {
			return bundle.Source{}, problem.New(at, "application", name+" cannot be read: "+reason(err), remedy)
		}
	}
	key, err := pinnedKey(installation)
	if err != nil {
		return bundle.Source{}, err
	}
	if key != nil {
		// History keeps the Installation but not the key's file, and a console there needs the key.
		installation.Verify.Key = key.PEM()
	}
	return bundle.Load(context.Background(), name, bundle.LoadOptions{Key: key, Registry: oci.Options{PlainHTTP: installation.Images.PlainHTTP}})
}

func readFile(path string) ([]byte, error) {
	data, err := limit.ReadFile(path)
	if err != nil {
		return nil, problem.New(problem.Position{File: path}, "", "cannot be read: "+reason(err), "name a YAML or JSON file")
	}
	return data, nil
}

func reason(err error) string {
	var failed *fs.PathError
	if errors.As(err, &failed) {
		err = failed.Err
	}
	return err.Error()
}

// beside resolves a path that a file names.
func beside(file, name string) string {
	if name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}
