package render

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/parallel"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/fileschema"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/syntax"
)

// checkFiles returns the Application's problems, and keeps the Installation's for a render.
// Each file's schema takes as long as all other checks together, so the three run side by side.
func (r *Renderer) checkFiles() error {
	app, installation := r.in.Application, r.in.Installation
	applicationSchema := parallel.Start(func() error { return fileschema.CheckApplication(app) })
	installationSchema := func() error { return nil }
	if installation != nil {
		installationSchema = parallel.Start(func() error { return fileschema.CheckInstallation(installation) })
	}
	declared := r.checkApplication()

	var problems problem.List
	problems.AddError(app.At(), "", applicationSchema())
	problems.AddError(app.At(), "", declared)
	schemaErr := installationSchema()
	if len(problems) == 0 && installation != nil {
		r.installationProblems.AddError(installation.At(), "", schemaErr)
		r.installationProblems.Append(r.checkInstallation()...)
	}
	return problems.Err()
}

// checkApplication declares the config and loads the components.
func (r *Renderer) checkApplication() error {
	app := r.in.Application
	var problems problem.List
	for i, todo := range app.Todo {
		problems.Add(app.At("todo", strconv.Itoa(i)), "todo", todo, "deal with it, then remove this entry")
	}
	if app.Requires.KubeVersion != "" {
		if _, err := semver.NewConstraint(app.Requires.KubeVersion); err != nil {
			problems.Add(app.At("requires", "kubeVersion"), "requires.kubeVersion", "is not a version range", `write it like ">=1.29"`)
		}
	}
	problems.Append(upgradepath.Check(app)...)
	r.loadIcon(&problems)

	var err error
	r.declaration, err = bind.Declare(app.Config)
	problems.AddError(app.At(), "config", err)
	if r.declaration == nil {
		return problems.Err()
	}
	problems.Append(checkConnections(app, r.declaration.Env)...)
	problems.AddError(app.At(), "", r.declaration.CheckLinks(app))
	problems.AddError(app.At(), "", r.declaration.CheckRemovedFields(app))
	r.rotationJobs = map[string]*component{}
	r.loadRotationJobs(app.Config, "config", &problems)
	r.checkChecks(&problems)
	r.checkInformers(&problems)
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

func checkConnections(app *config.Application, env *expr.Env) problem.List {
	var problems problem.List
	for _, name := range manifest.SortedKeys(app.Connections) {
		for _, key := range manifest.SortedKeys(app.Connections[name]) {
			detail := yamldoc.FromValue(app.Connections[name][key], app.At("connections", name, key))
			_, err := env.Check(detail, "connections."+name+"."+key)
			problems.AddError(app.At(), "", err)
		}
	}
	return problems
}

func (c *component) checkSettings(problems *problem.List) {
	if c.Timeout != "" {
		if timeout, err := time.ParseDuration(c.Timeout); err != nil || timeout <= 0 {
			problems.Add(c.At("timeout"), c.field("timeout"), "is not a duration", "write it like 90s or 10m")
		}
	}
	checkExposeIn(c.ExposeIn, func(index string) problem.Position { return c.At("exposeIn", index) }, c.field("exposeIn"), problems)
	var known []string
	for _, name := range syntax.Names() {
		known = append(known, string(name))
	}
	for _, file := range manifest.SortedKeys(c.Syntax) {
		if name := c.Syntax[file]; !slices.Contains(known, name) {
			problems.Add(c.At("syntax", file), c.field("syntax."+file), fmt.Sprintf("unknown syntax %q", name), problem.Suggest(name, known))
		}
	}
}

// checkInstallation checks all of the Installation but its config.
func (r *Renderer) checkInstallation() problem.List {
	installation := r.in.Installation
	var problems problem.List
	for _, name := range manifest.SortedKeys(installation.Components) {
		r.checkComponentSettings(name, installation.Components[name], &problems)
	}
	if name := installation.Images.PullSecret; name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
		problems.Add(installation.At("images", "pullSecret"), "images.pullSecret", "is not a valid Secret name",
			"name a Secret in the installation's namespace")
	}
	for i, namespace := range installation.CopyPullSecretsTo {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			problems.Add(installation.At("copyPullSecretsTo", strconv.Itoa(i)), "copyPullSecretsTo",
				fmt.Sprintf("%q is not the name of a namespace", namespace), "list each namespace by its name, as in [jobs, monitoring]")
		}
	}
	if registry := installation.Images.Registry; registry != "" {
		_, err := images.ParseRegistry(registry)
		problems.AddError(installation.At("images", "registry"), "images.registry", err)
	}
	problems.AddError(installation.At(), "", storespec.CheckInstallation(r.in.Application, installation))
	if installation.Agent.Enabled && installation.Agent.Image == "" {
		problems.Add(installation.At("agent"), "agent.image", "is required", "push one with `lanyard self-image --push REF`, and name it here")
	}
	return problems
}

func (r *Renderer) checkComponentSettings(name string, settings config.ComponentSettings, problems *problem.List) {
	at := r.in.Installation.At("components", name)
	field := "components." + name
	entryAt := func(index string) problem.Position {
		return r.in.Installation.At("components", name, "exposeIn", index)
	}
	checkExposeIn(settings.ExposeIn, entryAt, field+".exposeIn", problems)
	var known []string
	for _, c := range r.components {
		known = append(known, c.Name)
	}
	switch i := slices.Index(known, name); {
	case i < 0:
		problems.Add(at, field, "the Application has no such component", problem.Suggest(name, known))
	case r.components[i].Helm == nil && len(settings.Values.Entries()) > 0:
		problems.Add(at, field+".values", "the component is not a Helm chart, so it has no values", "change its objects with patches")
	default:
		checkValues(r.declaration.Env, settings.Values, field+".values", problems)
	}
}
