package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/fileschema"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

func (r *Renderer) checkApplication() error {
	app := r.in.Application
	var problems problem.List
	problems.AddError(app.At(), "", fileschema.CheckApplication(app))
	for i, todo := range app.Todo {
		problems.Add(app.At("todo", fmt.Sprint(i)), "todo", todo, "deal with it, then remove this entry")
	}
	if _, err := semver.NewConstraint(app.Requires.KubeVersion); err != nil && app.Requires.KubeVersion != "" {
		problems.Add(app.At("requires", "kubeVersion"), "requires.kubeVersion", "is not a version range", `write it like ">=1.29"`)
	}
	var err error
	r.declaration, err = bind.Declare(app.Config)
	if problems.AddError(app.At(), "config", err); r.declaration == nil {
		return problems.Err()
	}
	for _, name := range slices.Sorted(maps.Keys(app.Connections)) {
		for _, key := range slices.Sorted(maps.Keys(app.Connections[name])) {
			_, err := r.declaration.Env.Check(yamldoc.FromValue(app.Connections[name][key], app.At("connections", name, key)), "connections."+name+"."+key)
			problems.AddError(app.At(), "", err)
		}
	}
	problems.AddError(app.At(), "", r.declaration.CheckLinks(app))
	for i := range app.Components {
		c := r.newComponent(&app.Components[i], &problems)
		if slices.ContainsFunc(r.components, func(other *component) bool { return other.Name == c.Name }) {
			problems.Add(c.At("name"), c.field(""), "another component has this name", "rename one of them")
		}
		r.components = append(r.components, c)
	}
	r.components = inDependencyOrder(r.components, &problems)
	return problems.Err()
}

func (c *component) checkSettings(problems *problem.List) {
	if timeout, err := time.ParseDuration(c.Timeout); c.Timeout != "" && (err != nil || timeout <= 0) {
		problems.Add(c.At("timeout"), c.field("timeout"), "is not a duration", "write it like 90s or 10m")
	}
	var known []string
	for _, name := range syntax.Names() {
		known = append(known, string(name))
	}
	for _, file := range slices.Sorted(maps.Keys(c.Syntax)) {
		if !slices.Contains(known, c.Syntax[file]) {
			problems.Add(c.At("syntax", file), c.field("syntax."+file), fmt.Sprintf("unknown syntax %q", c.Syntax[file]), problem.Suggest(c.Syntax[file], known))
		}
	}
}

// inDependencyOrder keeps the Application's order wherever dependsOn allows.
func inDependencyOrder(components []*component, problems *problem.List) []*component {
	byName := map[string]*component{}
	for _, c := range components {
		byName[c.Name] = c
	}
	var sorted []*component
	var visit func(c *component, trail []string)
	visit = func(c *component, trail []string) {
		if start := slices.Index(trail, c.Name); start >= 0 {
			problems.Add(c.At("dependsOn"), c.field("dependsOn"), "components depend on each other: "+strings.Join(append(trail[start:], c.Name), " → "), "break the cycle")
			return
		}
		if slices.Contains(sorted, c) {
			return
		}
		for _, name := range c.DependsOn {
			if byName[name] == nil {
				problems.Add(c.At("dependsOn"), c.field("dependsOn"), fmt.Sprintf("there is no component %q", name), problem.Suggest(name, slices.Sorted(maps.Keys(byName))))
			} else {
				visit(byName[name], append(slices.Clip(trail), c.Name))
			}
		}
		sorted = append(sorted, c)
	}
	for _, c := range components {
		visit(c, nil)
	}
	return sorted
}

func (r *Renderer) checkInstallation() {
	installation := r.in.Installation
	r.faults.AddError(installation.At(), "", fileschema.CheckInstallation(installation))
	for _, name := range slices.Sorted(maps.Keys(installation.Components)) {
		r.checkComponentSettings(name, installation.Components[name])
	}
	if name := installation.Images.PullSecret; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		r.faults.Add(installation.At("images", "pullSecret"), "images.pullSecret", "is not a valid Secret name", "name a Secret in the installation's namespace")
	}
	r.checkImageRegistry()
	r.checkStores()
	if installation.Agent.Enabled && installation.Agent.Image == "" {
		r.faults.Add(installation.At("agent"), "agent.image", "is required", "push one with `lanyard self-image --push REF`, and name it here")
	}
}

func (r *Renderer) checkComponentSettings(name string, settings config.ComponentSettings) {
	at, field := r.in.Installation.At("components", name), "components."+name
	var known []string
	for _, c := range r.components {
		known = append(known, c.Name)
	}
	switch i := slices.Index(known, name); {
	case i < 0:
		r.faults.Add(at, field, "the Application has no such component", problem.Suggest(name, known))
	case r.components[i].Helm == nil && len(settings.Values.Entries()) > 0:
		r.faults.Add(at, field+".values", "the component is not a Helm chart, so it has no values", "change its objects with patches")
	default:
		checkValues(r.declaration.Env, settings.Values, field+".values", &r.faults)
	}
}

func (r *Renderer) bind(ctx context.Context, options Options) (*run, error) {
	if r.in.Installation == nil {
		return nil, fmt.Errorf("rendering %s needs an Installation", r.in.Application.Name)
	}
	options.Cluster = options.Cluster.withDefaults()
	variables, err := bind.Builtins(r.in.Application, r.in.Installation, options.Cluster.KubeVersion, options.Cluster.APIVersions)
	if err != nil {
		return nil, err
	}
	problems := slices.Clone(r.faults)
	bound, err := limit.Run(ctx, func(context.Context) (*bind.Config, error) {
		return r.declaration.Bind(bind.Input{Installation: r.in.Installation, Variables: variables, LookupEnv: r.in.LookupEnv, ReadFile: r.in.ReadFile, Sources: r.in.Sources})
	})
	if problems.AddError(r.in.Installation.At(), "config", err); bound == nil {
		return nil, cmp.Or(ctx.Err(), problems.Err())
	}
	for _, c := range bound.Credentials {
		if (options.NoInline || options.For != "") && c.Kind.IsInline() {
			problems.Add(c.At, c.Path, "is inline, so its value would be in the output", "put the value in a Secret, and name that with secretRef")
		}
		if c.Kind == config.SourceStoreRef {
			r.checkStoreRef(c, &problems)
		}
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return &run{Renderer: r, options: options, config: bound, rounds: newRounds(bound), report: Result{Warnings: bound.Warnings, Snapshot: Snapshot(bound.Snapshot)}}, nil
}

// Check finds the Installation's problems that need no component rendered.
func (r *Renderer) Check() error {
	_, err := r.bind(context.Background(), Options{})
	return err
}
