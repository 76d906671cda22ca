package render

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/shape"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// assemble adds the objects that patches may not reach, labels all objects, and refuses two writers of one.
func (r *run) assemble(output own.Set) ([]*manifest.Object, error) {
	installation := r.in.Installation
	roles, err := r.roles(output)
	if err != nil {
		return nil, err
	}
	output.Recipes = r.withRules(output.Recipes)
	secrets, err := output.SecretObjects(installation)
	if err != nil {
		return nil, err
	}
	objects := slices.Concat(output.Objects, roles, secrets)
	for _, o := range objects {
		own.DeferRemoteDeletion(o)
		// Installations share CRDs and Namespaces, so none of them is the owner.
		if !o.IsCRD() && !o.Is("Namespace") {
			manifest.Ensure(o.Content, "metadata", "labels")[names.InstallationLabel] = installation.Name
		}
	}
	objects, problems := withoutDuplicates(objects)
	problems.Append(r.checkReferencesAreNotWritten(objects, output.Recipes)...)
	return objects, problems.Err()
}

// withRules gives each recipe the rules of the fields that it reads.
func (r *run) withRules(recipes []recipe.Recipe) []recipe.Recipe {
	recipes = slices.Clone(recipes)
	for _, c := range r.config.Credentials {
		if c.HeldTo() == (shape.Rules{}) {
			continue
		}
		for i := range recipes {
			if !slices.Contains(recipe.Fields(recipes[i].Sources()), c.Path) {
				continue
			}
			if recipes[i].Rules == nil {
				recipes[i].Rules = map[string]shape.Rules{}
			}
			recipes[i].Rules[c.Path] = c.HeldTo()
		}
	}
	return recipes
}

// withoutDuplicates keeps the first of each set of equal objects. Two that have one name and differ are a problem.
func withoutDuplicates(objects []*manifest.Object) ([]*manifest.Object, problem.List) {
	type identity struct{ group, kind, namespace, name, hook string }
	var unique []*manifest.Object
	var problems problem.List
	seen := map[identity]*manifest.Object{}
	for _, o := range objects {
		id := identity{group: o.Group(), kind: o.Kind(), namespace: o.Namespace(), name: o.Name(), hook: o.Annotation(release.HookAnnotation)}
		switch first := seen[id]; {
		case o.Name() == "":
			if !o.IsHook() || manifest.Get[string](o.Content, "metadata", "generateName") == "" {
				problems.Add(problem.Position{}, "", fmt.Sprintf("a %s has no name", o),
					"give it metadata.name; only a Helm hook can have generateName instead")
			}
			unique = append(unique, o)
		case first == nil:
			seen[id] = o
			unique = append(unique, o)
		case !sameContent(first, o):
			problems.Add(problem.Position{}, "", fmt.Sprintf("%s is rendered twice, by %s and by %s", o, originOf(first), originOf(o)),
				"rename one, or turn one off")
		}
	}
	return unique, problems
}

// sameContent parses both objects fully, and is false if either cannot be.
func sameContent(a, b *manifest.Object) bool {
	if err := errors.Join(a.ParseFully(), b.ParseFully()); err != nil {
		return false
	}
	return reflect.DeepEqual(a.Content, b.Content)
}

func originOf(o *manifest.Object) string {
	if o.Strings("labels")[names.RoleLabel] == string(names.PullCopy) {
		return "copyPullSecretsTo for namespace " + o.Namespace()
	}
	if o.Component == "" {
		return "Lanyard"
	}
	return fmt.Sprintf("component %s (%s)", o.Component, o.Source)
}

// checkReferencesAreNotWritten keeps the promise that Lanyard never changes what it only references.
func (r *run) checkReferencesAreNotWritten(objects []*manifest.Object, recipes []recipe.Recipe) problem.List {
	written := map[string]bool{}
	for _, o := range objects {
		if o.Group() == "" && o.Namespace() == r.in.Installation.Namespace {
			written[o.String()] = true
		}
	}
	for _, made := range recipes {
		if made.Generate == nil && made.MakesSecret() {
			written["Secret/"+made.Target.Name] = true
		}
	}
	var problems problem.List
	for _, c := range r.config.Credentials {
		object := "Secret/" + c.Secret
		if c.Account != "" {
			object = "ServiceAccount/" + c.Account
		}
		if written[object] && sourcekind.IsOnlyReferenced(c.Kind) {
			problems.Add(c.At, c.Path, fmt.Sprintf("refers to %s, which the installation would also write", object),
				"refer to one with another name, or have the component leave it out or rename it")
		}
	}
	return problems
}
