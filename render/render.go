// Package render turns an Application and an Installation into Kubernetes objects.
//
// It evaluates the config, renders each component with markers in place of the
// credentials, traces where the markers land, and points those places at the
// credentials' own Secrets. It reads no referenced value and needs no cluster,
// and the same input gives the same bytes. A caller who has the values can then check the result with [Result.Prove].
package render

import (
	"context"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// Input is what is rendered.
type Input struct {
	Application *config.Application
	// Files is the Application's folder.
	Files        fs.FS
	Installation *config.Installation

	// LookupEnv serves fromEnv, and ReadFile serves fromFile and the files of
	// patches. FetchChart returns the .tgz of a chart that is not in Files.
	// Where one is nil, a config that needs it is refused.
	LookupEnv  func(name string) (string, bool)
	ReadFile   func(path string) ([]byte, error)
	FetchChart func(ctx context.Context, chart config.Helm) ([]byte, error)

	// Sources replace the settings of credential fields, by path. They come from a [Snapshot].
	Sources map[string]string
}

// Options vary a render.
type Options struct {
	Cluster Cluster
	// NoInline refuses inline credentials, so that the output holds no value.
	NoInline bool
	// For suits the output to a GitOps tool. It implies NoInline.
	For Tool
	// NoNamespace leaves the installation's Namespace out of the output for Flux or Argo CD, where they may not make one.
	NoNamespace bool
	// Reloader leaves restarts to Stakater Reloader, by its annotations.
	Reloader bool
	// AllHooks includes the hooks that run only on delete or rollback.
	AllHooks bool
	// TestHooks includes the test hooks. They read Secrets too, so the other objects may then differ from those to install.
	TestHooks bool
	// IsUpgrade tells each chart that it is upgraded. By default it is installed.
	IsUpgrade bool
	// Installed takes the place of IsUpgrade for a caller who keeps each component's Release from the last render.
	// A component whose Input differs from that gets the next revision. One that is not listed is installed.
	Installed map[string]Release
	// IsLeftOver, if set, reports whether one of the installation's live objects has outlived an earlier install.
	// Those are the only ones of its own that a chart's lookup finds in an install.
	IsLeftOver func(live *unstructured.Unstructured) bool
	// Settle is given each component's chart-made values, as the chart has just generated
	// them, by the name of the Secret that keeps them. It returns the values to use.
	// Only those that the Result then lists as ChartMade need keeping: a name with the time in it follows from the configuration.
	// Without Settle, the output has recipes by which a sync makes the values, and writes them to their places.
	Settle func(secret string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error)
}

// A Renderer is an Input whose Application has been checked. It is safe for concurrent use.
type Renderer struct {
	// in.Files is files, unless the Application has no folder.
	in          Input
	files       *applicationFolder
	declaration *bind.Declaration
	components  []*component
	// rotationJobs are by the path of their field.
	rotationJobs map[string]*component
	// installationProblems wait for Render, to be reported together with those of the config.
	installationProblems problem.List
}

// New checks an Application and type-checks its expressions. Bad input gives config.Problems.
// The Installation may be nil, if nothing is to be rendered.
func New(in Input) (*Renderer, error) {
	r, err := limit.Run(context.Background(), func(context.Context) (*Renderer, error) {
		r := &Renderer{in: in, files: newApplicationFolder(in.Files)}
		if in.Files != nil {
			r.in.Files = r.files
		}
		return r, r.checkFiles()
	})
	switch {
	case limit.Abandoned(err):
		return nil, problem.New(problem.Position{File: in.Application.At().File}, "", err.Error(), "")
	case err != nil:
		return nil, err
	}
	return r, nil
}

// Check finds the Installation's problems that need no component rendered.
func (r *Renderer) Check() error {
	_, err := r.bind(context.Background(), Options{})
	return err
}

// Render renders the Installation. Bad input gives config.Problems.
func (r *Renderer) Render(ctx context.Context, options Options) (*Result, error) {
	bound, err := r.bind(ctx, options)
	if err != nil {
		return nil, err
	}
	traced, err := bound.renderAndTrace(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := bound.renderRotationJobs(ctx)
	if err != nil {
		return nil, err
	}
	rewired, err := bound.rewire(slices.Concat(traced, jobs))
	if err != nil {
		return nil, err
	}
	output, err := bound.withOwnObjects(ctx, rewired.output.Plus(bound.inUseRecipes(jobs)))
	if err != nil {
		return nil, err
	}
	patched, err := bound.patch(ctx, output.Objects)
	if err != nil {
		return nil, err
	}
	output.Objects = patched.objects
	output = bound.expose(output, rewired)
	if err := rewired.leftovers.Check(output.Objects); err != nil {
		return nil, err
	}
	if output, err = bound.withPullSecretCopies(output); err != nil {
		return nil, err
	}
	unmoved, err := bound.relocateImages(output)
	if err != nil {
		return nil, err
	}
	output.Recipes = withDigests(output.Recipes)
	components := bound.componentsOf(traced)
	explained := bound.explain(output, rewired, components)
	output = output.Plus(bound.annotateRestarts(explained.consumers, components, output.Recipes))
	bound.adoptRotationJobs(output.Objects)
	objects, err := bound.assemble(output)
	if err != nil {
		return nil, err
	}
	suited, err := bound.forTool(objects, output.Recipes, components, explained.credentials)
	if err != nil {
		return nil, err
	}

	warnings := output.Warnings
	warnings.Append(unmoved...)
	warnings.Append(explained.warnings...)
	warnings.Append(bound.live.warnings...)
	warnings.Append(bound.gitOpsWarnings(output.Recipes)...)
	warnings.Append(suited.Warnings...)
	return &Result{
		Components:  components,
		Credentials: explained.credentials,
		Derived:     explained.derived,
		ChartMade:   rewired.chartMade,
		LookedUp:    secretsOf(rewired.lookedUp),
		Grants:      rewired.grants,
		Warnings:    warnings.Sorted(),
		Snapshot:    Snapshot(bound.config.Snapshot),
		objects:     inApplyOrder(suited.Objects, components),
		traced:      byName(traced),
		inputs:      r.inputsRead(bound.config.CredentialFiles(), patched.files),
	}, nil
}
