package render

import (
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/tracing/gitops"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A Tool applies the output in Lanyard's place. Output for one marks what holds data, so that the tool never deletes it.
type Tool string

// The tools.
const (
	// ArgoCD also gets dependsOn and Helm hooks as sync waves.
	ArgoCD Tool = "argocd"
	Flux   Tool = "flux"
	// Helm gets the objects of one chart.
	Helm Tool = "helm"
)

// forTool suits the objects to the tool that the options name, if any.
func (r *run) forTool(objects []*manifest.Object, recipes []recipe.Recipe, components []Component, credentials []Credential) (gitops.Output, error) {
	if r.options.Reloader {
		for _, o := range objects {
			leaveRestartsToReloader(o)
		}
	}
	if r.options.For == "" {
		return gitops.Output{Objects: objects}, nil
	}
	in := gitops.Input{Objects: objects, Awaited: awaitedSecrets(recipes, credentials), IsUpgrade: r.options.IsUpgrade}
	for _, c := range components {
		in.Components = append(in.Components, describeForTool(c, objects, credentials))
	}
	namespace := r.in.Installation.Namespace
	isNamespace := func(o *manifest.Object) bool { return o.Is("Namespace") && o.Name() == namespace }
	if r.options.For != Helm && !r.options.NoNamespace && !slices.ContainsFunc(objects, isNamespace) {
		in.Objects = append(slices.Clip(objects), gitops.Namespace(namespace))
	}
	switch r.options.For {
	case Flux:
		return gitops.ForFlux(in)
	case ArgoCD:
		return gitops.ForArgoCD(in)
	case Helm:
		return gitops.ForHelm(in)
	}
	return gitops.Output{}, fmt.Errorf("there is no output for %q\n  render for %s, %s or %s", r.options.For, ArgoCD, Flux, Helm)
}

func describeForTool(c Component, objects []*manifest.Object, credentials []Credential) gitops.Component {
	described := gitops.Component{Name: c.Name, DependsOn: c.DependsOn}
	for _, credential := range credentials {
		isReader := func(o *manifest.Object) bool {
			return o.Component == c.Name && slices.ContainsFunc(credential.Uses, func(use Use) bool { return use.Object == o.String() })
		}
		if slices.Contains(c.Fields, credential.Field) || slices.ContainsFunc(objects, isReader) {
			described.Reads = append(described.Reads, credential.Secret)
		}
		if credential.MadeBy == c.Name {
			described.Makes = append(described.Makes, credential.Secret)
		}
	}
	return described
}

func awaitedSecrets(recipes []recipe.Recipe, credentials []Credential) (secrets []string) {
	for _, made := range recipes {
		secrets = append(secrets, made.Target.Name)
	}
	for _, c := range credentials {
		if sourcekind.IsWrittenByController(c.Source) {
			secrets = append(secrets, c.Secret)
		}
	}
	return secrets
}

// hookOperations returns the operations whose hooks are in the output.
func (o Options) hookOperations() []string {
	operations := []string{"install", "upgrade"}
	switch {
	case o.AllHooks || o.For == Helm:
		operations = append(operations, "delete", "rollback")
	case o.For == ArgoCD:
		operations = append(operations, "delete")
	}
	if o.TestHooks {
		operations = append(operations, "test")
	}
	return operations
}

// warnOfLookups names the Secrets of others that a chart would take values from, if it could see the cluster.
func (c *renderedComponent) warnOfLookups() {
	if c.run.options.For == "" || c.run.options.Cluster.Lookup != nil {
		return
	}
	for _, q := range c.lookups {
		isRendered := func(o *manifest.Object) bool { return q.Finds(o, c.run.in.Installation.Namespace) }
		if q.Kind == "Secret" && q.Name != "" && !slices.ContainsFunc(c.objects, isRendered) {
			c.warnings.Add(c.At(), c.field(""),
				fmt.Sprintf("its chart looks for the Secret %q, and this is the output for a cluster that has none", c.rounds[marker.First].table.Scrub(q.Name)),
				"if the cluster has that Secret, bind its values to fields, or the chart may use new ones in their place")
		}
	}
}

func (r *run) gitOpsWarnings(recipes []recipe.Recipe) problem.List {
	var warnings problem.List
	installation := r.in.Installation
	isAwaited := func(made recipe.Recipe) bool { return made.InUse == nil && made.MakesSecret() }
	if r.options.For != "" && slices.ContainsFunc(recipes, isAwaited) && !installation.Agent.Enabled {
		warnings.Add(installation.At("agent"), "agent",
			"the output has recipes and no agent, so a sync will wait until someone runs `lanyard sync`",
			"set agent: {enabled: true, image: …}")
	}
	return warnings
}
