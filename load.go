package lanyard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/chartrepo"
	"github.com/lanyard-dev/lanyard/internal/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// An Installation is an operator's file, loaded with its Application. It is safe for concurrent use.
type Installation struct {
	input    render.Input
	renderer *render.Renderer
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
	input, err := readApplicationOf(installation)
	if problems.AddError(installation.At("application"), "application", err); input.Application == nil {
		return nil, problems.Err()
	}
	input.Installation, input.LookupEnv, input.FetchChart = installation, os.LookupEnv, fetchChart
	input.ReadFile = func(name string) ([]byte, error) { return os.ReadFile(beside(path, name)) }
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
	return &Installation{input, renderer}, nil
}

// LoadApplication reads and checks an Application: a file, or a folder with app.yaml.
func LoadApplication(path string) (*config.Application, error) {
	var problems problem.List
	input, err := readApplication(path)
	if problems.AddError(problem.Position{}, "", err); input.Application != nil {
		_, err = render.New(input)
		problems.AddError(problem.Position{}, "", err)
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return input.Application, nil
}

func readApplicationOf(installation *config.Installation) (render.Input, error) {
	at, name := installation.At("application"), installation.Application
	const remedy = "name the Application's file or folder, relative to this file"
	switch {
	case name == "":
		return render.Input{}, problem.New(at, "application", "is required", remedy)
	case strings.Contains(name, "://") || strings.HasSuffix(name, ".tar"):
		return render.Input{}, problem.New(at, "application", "this version of Lanyard reads an Application only from a file or a folder", remedy)
	}
	path := beside(at.File, name)
	if _, err := os.Stat(path); err != nil {
		return render.Input{}, problem.New(at, "application", path+" cannot be read: "+reason(err), remedy)
	}
	return readApplication(path)
}

func readApplication(path string) (render.Input, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "app.yaml")
	}
	data, err := readFile(path)
	if err != nil {
		return render.Input{}, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return render.Input{}, err
	}
	app, err := config.ParseApplication(path, data)
	return render.Input{Application: app, Files: confined(folder)}, err
}

// confined is a folder that not even a symbolic link leads out of. Unlike os.Root, it needs no closing.
type confined string

func (c confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := os.OpenInRoot(string(c), name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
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

func fetchChart(ctx context.Context, chart config.Helm) ([]byte, error) {
	return chartrepo.Client{}.Fetch(ctx, chartrepo.Ref{Chart: chart.Chart, Repo: chart.Repo, Version: chart.Version})
}
