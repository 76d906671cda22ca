// Package render turns an Application and an Installation into Kubernetes objects.
//
// It evaluates the config, renders each component with stand-ins for the
// credentials, traces where they land, and points those places at the
// credentials' own Secrets. It reads no referenced value and needs no cluster,
// and the same input gives the same bytes.
package render

import (
	"cmp"
	"context"
	"io/fs"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
	"github.com/lanyard-dev/lanyard/internal/tracing/rewire"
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
	// Reloader leaves restarts to Stakater Reloader, by its annotations.
	Reloader bool
	// AllHooks includes the hooks that run only on delete or rollback.
	AllHooks bool
	// Settle is given each component's chart-made values, as just drawn, by the
	// name of the Secret that keeps them. It returns the values to use. Without
	// it, a chart-made value outside a Secret is an error.
	Settle func(secret string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error)
}

// A Renderer is an Input whose Application has been checked. It is safe for concurrent use.
type Renderer struct {
	// in.Files is files, unless the Application has no folder.
	in          Input
	files       *applicationFolder
	declaration *bind.Declaration
	components  []*component
	// faults are the Installation's. They wait for Render, to be reported with those of its config.
	faults problem.List
}

// New checks an Application and type-checks its expressions. Bad input gives config.Problems.
// The Installation may be nil, if nothing is to be rendered.
func New(in Input) (*Renderer, error) {
	r, err := limit.Run(context.Background(), func(context.Context) (*Renderer, error) {
		r := &Renderer{in: in, files: newApplicationFolder(in.Files)}
		if in.Files != nil {
			r.in.Files = r.files
		}
		if err := r.checkApplication(); err != nil {
			return nil, err
		}
		if in.Installation != nil {
			r.checkInstallation()
		}
		return r, nil
	})
	if limit.Abandoned(err) {
		return nil, problem.New(problem.Position{File: in.Application.At().File}, "", err.Error(), "")
	}
	return r, err
}

// Render renders the Installation. Bad input gives config.Problems.
func (r *Renderer) Render(ctx context.Context, options Options) (*Result, error) {
	run, err := r.bind(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{run.renderComponents, run.deliver, run.finish} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return run.result(), nil
}

// A run is the state of one render.
type run struct {
	*Renderer
	options Options
	config  *bind.Config
	rounds  [2]*round

	rendered   []*renderedComponent
	objects    []*manifest.Object
	leftovers  *rewire.Leftovers
	report     Result
	own        ownObjects
	patchFiles map[string][]byte
}

func (r *run) renderComponents(ctx context.Context) error {
	enabled, err := r.enabledComponents()
	if err != nil {
		return err
	}
	r.rendered = make([]*renderedComponent, len(enabled))
	errs := make([]error, len(enabled))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range enabled {
		group.Go(func() error {
			if running.Err() == nil {
				r.rendered[i], errs[i] = r.renderComponent(running, c)
			}
			// One that is past a limit ends them all, as it may still be using up memory.
			if limit.Abandoned(errs[i]) {
				return r.rendered[i].locate(errs[i])
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	var problems problem.List
	for i, c := range r.rendered {
		problems.AddError(c.At(), "", c.locate(errs[i]))
	}
	return problems.Err()
}

// deliver takes the stand-ins out of the objects.
func (r *run) deliver(context.Context) error {
	installation := r.in.Installation
	declared, surveys := map[string]*config.Component{}, map[string]*account.Survey{}
	for _, c := range r.rendered {
		r.objects = append(r.objects, c.objects...)
		r.report.Warnings.Append(c.warnings...)
		declared[c.Name], surveys[c.Name] = c.Component, c.survey
	}
	manifest.SetNamespace(r.objects, installation.Namespace)
	grants, err := (&account.Assigner{Namespace: installation.Namespace, Objects: r.objects, Credentials: r.config.Credentials, Surveys: surveys}).Assign()
	if err != nil {
		return err
	}
	for _, grant := range grants {
		r.report.Grants = append(r.report.Grants, Grant(grant))
	}
	rewired := rewire.Rewire(rewire.Input{Installation: installation.Name, Namespace: installation.Namespace, Objects: r.objects, Components: declared})
	r.objects, r.own.recipes = rewired.Objects, rewired.Recipes
	r.report.Warnings.Append(rewired.Warnings...)
	kept, err := r.settleChartMade()
	r.leftovers = rewire.Seal(r.objects, installation.Namespace, kept)
	return err
}

// finish adds Lanyard's own objects, applies the patches, and checks what results.
func (r *run) finish(ctx context.Context) error {
	if err := r.addConsolePod(ctx); err != nil {
		return err
	}
	if err := r.addAgent(); err != nil {
		return err
	}
	r.addPullSecrets()
	if err := r.addSources(); err != nil {
		return err
	}
	if err := r.addStores(); err != nil {
		return err
	}
	if err := r.patch(ctx); err != nil {
		return err
	}
	manifest.SetNamespace(r.objects, r.in.Installation.Namespace)
	if err := r.leftovers.Check(r.objects); err != nil {
		return err
	}
	if err := r.relocateImages(); err != nil {
		return err
	}
	r.explain()
	if err := r.addConsole(); err != nil {
		return err
	}
	if err := r.addAgentRole(); err != nil {
		return err
	}
	if err := r.assemble(); err != nil {
		return err
	}
	return r.adaptToGitOps()
}
