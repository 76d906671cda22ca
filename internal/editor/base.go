package editor

import (
	"context"
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// A base is what drafts start from at one revision. It is compiled once, and then only read.
type base struct {
	// revision and salt identify the point in the history that the base was loaded at.
	revision int
	salt     string

	// template is the input of a render, except that each draft puts in its own config.
	template    render.Input
	declaration *bind.Declaration
	variables   map[string]any
	icon        string

	// editable is the config before any saved change, and notices tell of the settings that were left out of it.
	editable bind.Editable
	notices  config.Problems
	links    []config.Link

	// configFromFile says that editable comes from the operator's file, and not from a revision.
	configFromFile bool
	// templateFromFile says that template comes from the operator's file.
	templateFromFile bool
	// fileConfig has the inline credentials of the operator's file, if templateFromFile is set.
	fileConfig bind.Editable

	// upload is the bundle that the template's Application is from, if any.
	upload *upload
	// isOffered says that the upload has not been deployed yet.
	isOffered bool
}

// baseAt returns the base for a point in the history, and loads it only if the history has moved.
func (e *Editor) baseAt(ctx context.Context, head release.Head) (*base, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.base != nil && e.base.revision == head.Latest && e.base.salt == head.Salt {
		return e.base, nil
	}
	loaded, err := e.loadBase(ctx, head)
	if err != nil {
		return nil, err
	}
	e.base = loaded
	return loaded, nil
}

// noteDeployed records that a revision was made from b. Later drafts go on using the file or the bundle
// that b came from, because the history keeps only the parts that were rendered, and a draft may turn on others.
func (e *Editor) noteDeployed(revision int, b *base) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.base = nil
	if b.templateFromFile {
		e.fileRevision = revision
	}
	if b.upload != nil {
		e.deployed = &upload{source: b.upload.source, id: b.upload.id, baseRevision: revision}
	}
	if e.offered == b.upload {
		e.offered = nil
	}
}

// loadBase must be called with the mutex held.
func (e *Editor) loadBase(ctx context.Context, head release.Head) (*base, error) {
	b, configured, err := e.chooseInputs(ctx, head)
	if err != nil {
		return nil, err
	}
	if err := e.prepare(ctx, b, configured); err != nil {
		return nil, err
	}
	if b.templateFromFile {
		b.fileConfig, _ = b.open(*e.file) // The file's config is not shown, so its notices are not needed.
	}
	if head.Installed {
		b.links = b.declaration.Links(b.evaluate(b.editable).Config, b.template.Application.Links)
	}
	return b, nil
}

// prepare compiles a base that has its template, and gives it an input's config.
func (e *Editor) prepare(ctx context.Context, b *base, configured render.Input) error {
	apis, err := e.store.clients.Discover(ctx)
	if err != nil {
		return err
	}
	if err := b.compile(render.Cluster{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions}); err != nil {
		return err
	}
	b.editable, b.notices = b.open(configured)
	return nil
}

// chooseInputs decides between the operator's file, the history and an upload.
// It returns a base that has its template, and the input whose config is the present one.
func (e *Editor) chooseInputs(ctx context.Context, head release.Head) (b *base, configured render.Input, err error) {
	b = &base{revision: head.Latest, salt: head.Salt, links: []config.Link{}}
	if e.file != nil && !head.Installed {
		configured = *e.file
		b.configFromFile = true
		b.templateFromFile = true
	} else {
		var complete bool
		configured, complete, err = e.releases.Restore(ctx, head.Latest)
		if err != nil {
			return nil, render.Input{}, err
		}
		if !complete && e.file == nil {
			return nil, render.Input{}, goFunctionsError(head.Latest)
		}
		isFileCurrent := head.Latest == e.fileRevision && !e.isFileOutdated
		b.templateFromFile = e.file != nil && (isFileCurrent || !complete)
	}

	b.template = configured
	if b.templateFromFile {
		b.template = *e.file
	}
	if e.deployed.isValidAt(head.Latest) {
		b.useUpload(e.deployed)
	}
	if e.offered.isValidAt(head.Latest) {
		b.useUpload(e.offered)
		b.isOffered = true
	}
	return b, configured, nil
}

func goFunctionsError(revision int) error {
	return fmt.Errorf("revision %d has components that are Go functions, which history cannot hold: use the program that has them", revision)
}

// compile checks the template, and prepares the declaration of its fields and the variables of their expressions.
func (b *base) compile(cluster render.Cluster) error {
	renderer, err := render.New(b.template)
	if err != nil {
		return err
	}
	b.icon = renderer.Icon()
	variables, err := bind.Builtins(b.template.Application, b.template.Installation, cluster.KubeVersion, cluster.APIVersions)
	if err != nil {
		return err
	}
	b.variables = variables
	b.declaration, err = bind.Declare(b.template.Application.Config)
	return err
}

// open takes an input's config apart for a form. The problems are of settings that were left out.
func (b *base) open(in render.Input) (bind.Editable, config.Problems) {
	settings, removed := bind.WithoutRemoved(in.Installation.Config.Reveal(), b.template.Application.RemovedFields)
	editable, problems := b.declaration.Open(settings, in.Sources)
	return editable, append(removed, problems...)
}

// input returns the template with a draft's config in it.
func (b *base) input(editable bind.Editable) render.Input {
	installation := *b.template.Installation
	installation.Config = config.NewSettings(editable.Node())

	in := b.template
	in.Installation = &installation
	in.Sources = editable.Sources()
	return in
}

// evaluate binds a draft's config as a render would, and goes on in spite of problems.
func (b *base) evaluate(editable bind.Editable) *bind.Evaluation {
	in := b.input(editable)
	return b.declaration.Evaluate(bind.Input{
		Installation: in.Installation,
		Variables:    b.variables,
		LookupEnv:    in.LookupEnv,
		ReadFile:     in.ReadFile,
		Sources:      in.Sources,
	})
}
