package render

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/kustomize"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// withOwnObjects adds Lanyard's own objects, but for the Roles. It comes before the patches, so that they can place and size the pods.
func (r *run) withOwnObjects(ctx context.Context, output own.Set) (own.Set, error) {
	installation := r.in.Installation
	credentials := r.config.Credentials
	console, err := own.Console(installation)
	if err != nil {
		return own.Set{}, err
	}
	if installation.Console.Enabled {
		if err := r.readEveryComponent(ctx); err != nil {
			return own.Set{}, err
		}
	}
	agent, err := own.Agent(installation)
	if err != nil {
		return own.Set{}, err
	}
	// A render that does not know the cluster may be meant for OpenShift.
	if cluster := r.options.Cluster; cluster.Complete && !slices.Contains(cluster.APIVersions, "security.openshift.io/v1") {
		own.NameUser(slices.Concat(console.Objects, agent.Objects))
	}
	pullSecrets, pullRecipes := own.PullSecrets(installation, credentials)
	output = output.Plus(console).Plus(agent).Plus(own.Set{Recipes: pullRecipes})
	own.AddPullSecrets(installation, output.Objects, pullSecrets)

	sources, err := own.Sources(installation, credentials)
	if err != nil {
		return own.Set{}, err
	}
	connections, err := r.publishedConnections()
	if err != nil {
		return own.Set{}, err
	}
	foundOnAWS, warnings := r.storesOnAWS(ctx, output.Objects)
	stores, err := own.Stores(installation, credentials, connections, foundOnAWS)
	if err != nil {
		return own.Set{}, err
	}
	return output.Plus(sources).Plus(stores).Plus(own.Set{Warnings: warnings}), nil
}

// withPullSecretCopies comes after the patches, so that a copy stays where its recipe looks for it.
func (r *run) withPullSecretCopies(output own.Set) (own.Set, error) {
	secrets, _ := own.PullSecrets(r.in.Installation, r.config.Credentials)
	copies, err := own.CopyPullSecrets(r.in.Installation, output.Objects, secrets)
	return output.Plus(copies), err
}

// readEveryComponent reads the files of the components that are turned off too, so that they are among the result's Inputs.
// History keeps those, and history is all that the console in the cluster has when someone turns a component on.
func (r *run) readEveryComponent(ctx context.Context) error {
	var problems problem.List
	for _, c := range r.components {
		switch source := c.source.(type) {
		case *chart:
			problems.AddError(c.At(), "", source.load(ctx, r.in))
		case kustomization:
			kustomize.ReadNamed(r.in.Files, source.path)
		case function:
			problems.Add(c.At(), c.field(""), "is a Go function, which the console in the cluster cannot run", "turn that console off")
		}
	}
	return problems.Err()
}

// roles returns the Roles of the console and the agent, which follow from the patched objects.
func (r *run) roles(output own.Set) ([]*manifest.Object, error) {
	in := own.RoleInput{
		Installation: r.in.Installation,
		Credentials:  r.config.Credentials,
		Objects:      output.Objects,
		Recipes:      output.Recipes,
		Reloader:     r.options.Reloader,
	}
	console, err := own.ConsoleRole(in)
	if err != nil {
		return nil, err
	}
	agent, err := own.AgentRole(in)
	return slices.Concat(console, agent), err
}
