package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/tracing/chance"
	"github.com/lanyard-dev/lanyard/internal/tracing/helm"
	"github.com/lanyard-dev/lanyard/internal/tracing/lookup"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
	"github.com/lanyard-dev/lanyard/internal/tracing/unbound"
)

// A component is a checked config.Component.
type component struct {
	*config.Component
	source source
	// rotates is set for a rotation Job, and is the path of its field.
	rotates string
	// isCheck is set for the Job of one of the Application's checks.
	isCheck bool
}

// A source makes the documents of one kind of component.
type source interface {
	documents(ctx context.Context, p *pass) ([]manifest.Document, error)
}

// A pass is one render of one component.
type pass struct {
	*run
	host  *host
	scope expr.Scope
	// first marks the pass whose objects are kept, and which does the checks that need doing once.
	first bool
	// pins, if set, make the templates' clock and random text repeat from one render to the next.
	pins *helm.Pins
	// log, if set, records what a chart draws. Nothing that such a pass makes up is used as a secret.
	log *chance.Log
	// revision is what a chart is told, and earlier are the objects of other components that it may know of.
	revision int
	earlier  []*manifest.Object

	// replay is what the second pass of a chart leaves for the proof, and what the proof's own pass follows.
	replay *replay
	// install, if set, is what the same pass has rendered as an install. An upgrade then need not render that again.
	install *installRender

	// notes and lookups are those of a chart.
	notes    string
	lookups  []lookup.Query
	warnings problem.List
	// suspects are values that look like credentials, and were given as plain text.
	suspects []unbound.Suspect
}

// field names one of the component's keys in a message.
func (c *component) field(key string) string {
	if c.rotates != "" || c.isCheck {
		return c.Name
	}
	return strings.TrimSuffix("components["+c.Name+"]."+key, ".")
}

func (r *Renderer) newComponent(declared *config.Component, problems *problem.List) *component {
	c := &component{Component: declared}
	c.checkSettings(problems)
	_, err := r.declaration.Env.CheckCondition(c.When, c.At("when"), c.field("when"))
	problems.AddError(c.At(), "", err)
	var sources []source
	if c.Helm != nil {
		sources = append(sources, r.newChart(c, problems))
	}
	if c.Kustomize != nil {
		sources = append(sources, kustomization{folder: r.newFolder(c, "kustomize", c.Kustomize.Path, problems)})
	}
	if c.Manifests != nil {
		sources = append(sources, manifests{folder: r.newFolder(c, "manifests", c.Manifests.Path, problems)})
	}
	if c.Function != nil {
		sources = append(sources, function{call: c.Function})
	}
	if len(sources) != 1 {
		problems.Add(c.At(), c.field(""), "needs exactly one of helm, kustomize and manifests",
			"give it one, and make any other a component of its own")
		return c
	}
	c.source = sources[0]
	return c
}

func (r *run) enabledComponents() ([]*component, error) {
	var (
		enabled  []*component
		problems problem.List
	)
	scope := r.newPass(r.rounds[marker.First], false).scope
	for _, c := range r.components {
		holds, err := scope.Holds(c.When, c.At("when"), c.field("when"))
		problems.AddError(c.At(), "", err)
		if holds {
			enabled = append(enabled, c)
		}
	}
	return enabled, problems.Err()
}

func (r *run) newPass(round *round, withAccounts bool) *pass {
	h := &host{round: round, config: r.config, withAccounts: withAccounts}
	scope := expr.Scope{Env: r.declaration.Env, Host: h, Variables: round.variables}
	if round.previous != nil {
		scope.Host = jobHost{host: h}
	}
	return &pass{run: r, host: h, scope: scope}
}

// localPath checks a path that the Application names, and returns it as an fs.FS takes it.
func (r *Renderer) localPath(name string, at problem.Position, field string, problems *problem.List) (string, bool) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if name == "" {
		return "", false // The schema reports it.
	}
	if !fs.ValidPath(clean) {
		problems.Add(at, field, fmt.Sprintf("%s is outside the Application's folder", name), "move it into the folder, and give a relative path")
		return "", false
	}
	err := errors.New("the Application has no folder")
	if r.in.Files != nil {
		_, err = fs.Stat(r.in.Files, clean)
	}
	if err != nil {
		problems.Add(at, field, fmt.Sprintf("%s cannot be read: %v", name, withoutPath(err)),
			"paths are relative to the Application's file, and stay inside its folder")
	}
	return clean, err == nil
}

func withoutPath(err error) error {
	var failed *fs.PathError
	if errors.As(err, &failed) {
		return failed.Err
	}
	return err
}

// displayName returns a file of the Application as the user would type it.
func (r *Renderer) displayName(name string) string {
	return filepath.Join(filepath.Dir(r.in.Application.At().File), filepath.FromSlash(name))
}
