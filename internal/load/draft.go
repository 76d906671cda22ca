package load

import (
	"os"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/compose"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/render"
)

// A draft is an Installation whose config has yet to be merged, which needs the Application's fields.
type draft struct {
	layers       compose.Layers
	installation *config.Installation
	problems     problem.List
}

// newDraft returns an error only where it cannot go on. faults are those that parsing has found.
func newDraft(root *config.Node, faults error) (*draft, error) {
	if err := yamldoc.CheckHeader(root, config.APIVersion, "Installation"); err != nil {
		return nil, err
	}
	d := &draft{}
	d.problems.AddError(root.At(), "", faults)
	layers, err := compose.Read(root)
	if err != nil {
		d.problems.AddError(root.At(), "", err)
		return nil, d.problems.Err()
	}
	d.layers = layers
	merged, err := layers.Merge(nil)
	d.problems.AddError(root.At(), "", err)
	d.installation, err = config.DecodeInstallation(merged)
	d.problems.AddError(root.At(), "", err)
	if d.installation == nil {
		return nil, d.problems.Err()
	}
	return d, nil
}

// mergeConfig gives the Installation its final config, and returns where each of its settings was made.
func (d *draft) mergeConfig(app *config.Application, assignments []compose.Assignment) ([]compose.Origin, error) {
	fields := app.Config
	var problems problem.List
	merged, err := d.layers.Merge(fields)
	problems.AddError(merged.At(), "", err)
	for _, assignment := range assignments {
		if settings, isRemoved := assignment.ApplyRemoved(merged.Get("config"), app.RemovedFields); isRemoved {
			merged = yamldoc.With(merged, "config", settings)
			continue
		}
		settings, err := assignment.Apply(merged.Get("config"), fields)
		if err == nil {
			merged = yamldoc.With(merged, "config", settings)
		}
		problems.AddError(merged.At(), "", err)
	}
	if settings := merged.Get("config"); settings.Kind() == yamldoc.Map {
		d.installation.Config = config.NewSettings(settings)
	}
	return compose.Origins(merged, fields), problems.Err()
}

// load reads the Application. assignmentsFor picks those that are meant for its fields.
func (d *draft) load(assignmentsFor func(config.Fields) []compose.Assignment) (*Loaded, error) {
	installation, problems := d.installation, d.problems
	path := installation.At().File
	source, applicationErr := applicationOf(installation)
	problems.AddError(installation.At("application"), "application", applicationErr)
	if source.Application == nil {
		return nil, problems.Err()
	}

	origins, err := d.mergeConfig(source.Application, assignmentsFor(source.Application.Config))
	problems.AddError(installation.At(), "", err)

	input := source.Input
	input.Installation = installation
	input.LookupEnv = os.LookupEnv
	input.ReadFile = func(name string) ([]byte, error) { return limit.ReadFile(compose.Beside(path, name)) }
	renderer, err := render.New(input)
	problems.AddError(problem.Position{}, "", err)
	if len(problems) == 0 {
		return &Loaded{Input: input, Renderer: renderer, Source: source, Origins: origins}, nil
	}

	if err == nil && applicationErr == nil {
		// Only the Installation is at fault. There will be no render to find its config's problems, so they are added here.
		problems.AddError(problem.Position{}, "", renderer.Check())
	}
	return nil, problems.Err()
}
