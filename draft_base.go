package lanyard

import (
	"context"
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// A base is what drafts start from at one revision, compiled once.
type base struct {
	revision int
	salt     string
	// template is all but the config.
	template    render.Input
	declaration *bind.Declaration
	variables   map[string]any

	editable bind.Editable
	notices  config.Problems
	links    []config.Link
	// isFile says that the config is the file's, and hasFileApplication that the template is.
	isFile, hasFileApplication bool
	fileHeld                   map[string]bind.Held
	// upload is the bundle that the template's Application is from, if any. isOffered says that it is not deployed.
	upload    *upload
	isOffered bool
}

func (e *Editor) baseAt(ctx context.Context, head release.Head) (*base, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.base == nil || e.base.revision != head.Latest || e.base.salt != head.Salt {
		loaded, err := e.loadBase(ctx, head)
		if err != nil {
			return nil, err
		}
		e.base = loaded
	}
	return e.base, nil
}

// keepAt notes a revision that was made from b. Its file and its bundle stay in force, as history has only the parts that were rendered.
func (e *Editor) keepAt(revision int, b *base) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.base = nil; b.hasFileApplication {
		e.fileStandsAt = revision
	}
	if b.upload != nil {
		e.deployed = &upload{b.upload.source, b.upload.id, revision}
	}
	if e.offered == b.upload {
		e.offered = nil
	}
}

func (e *Editor) loadBase(ctx context.Context, head release.Head) (*base, error) {
	b := &base{revision: head.Latest, salt: head.Salt, isFile: e.file != nil && !head.Installed, links: []config.Link{}}
	source, complete, err := e.source(ctx, head, b.isFile)
	if err != nil {
		return nil, err
	}
	b.hasFileApplication = b.isFile || e.file != nil && (head.Latest == e.fileStandsAt || !complete)
	switch b.template = source; {
	case b.hasFileApplication:
		b.template = e.file.input
	case !complete:
		return nil, errFunctions(head.Latest)
	}
	b.take(e.deployed, false)
	b.take(e.offered, true)
	if err := b.compile(ctx, e.cluster); err != nil {
		return nil, err
	}
	b.editable, b.notices = b.declaration.Open(source.Installation.Config.Reveal(), source.Sources)
	if e.file != nil && b.hasFileApplication {
		opened, _ := b.declaration.Open(e.file.input.Installation.Config.Reveal(), e.file.input.Sources)
		b.fileHeld = opened.Held
	}
	if head.Installed {
		b.links = b.declaration.Links(b.evaluate(b.editable).Config, b.template.Application.Links)
	}
	return b, nil
}

// source returns the input whose config is the present one.
func (e *Editor) source(ctx context.Context, head release.Head, isFile bool) (in render.Input, complete bool, err error) {
	if isFile {
		return e.file.input, true, nil
	}
	return e.site.Restore(ctx, head.Latest)
}

func errFunctions(revision int) error {
	return fmt.Errorf("revision %d has components that are Go functions, which history cannot hold: use the program that has them", revision)
}

func (b *base) compile(ctx context.Context, c *Cluster) error {
	cluster, err := c.describe(ctx, render.Cluster{})
	if err != nil {
		return err
	}
	if _, err := render.New(b.template); err != nil {
		return err
	}
	if b.variables, err = bind.Builtins(b.template.Application, b.template.Installation, cluster.KubeVersion, cluster.APIVersions); err != nil {
		return err
	}
	b.declaration, err = bind.Declare(b.template.Application.Config)
	return err
}

func (b *base) input(editable bind.Editable) render.Input {
	in, installation := b.template, *b.template.Installation
	installation.Config = config.NewSettings(editable.Node())
	in.Installation, in.Sources = &installation, editable.Sources()
	return in
}

func (b *base) evaluate(editable bind.Editable) *bind.Evaluation {
	in := b.input(editable)
	return b.declaration.Evaluate(bind.Input{Installation: in.Installation, Variables: b.variables, LookupEnv: in.LookupEnv, ReadFile: in.ReadFile, Sources: in.Sources})
}
