package render

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// assemble adds the objects that patches may not reach, labels all, and refuses two writers of one.
func (r *run) assemble() error {
	installation := r.in.Installation
	for _, made := range r.own.recipes {
		secret, err := made.Secret(installation.Name, installation.Namespace)
		if err != nil {
			return fmt.Errorf("the Secret %s cannot be derived: %w", made.Target.Name, err)
		}
		r.own.secrets = append(r.own.secrets, secret)
	}
	for _, secret := range r.own.secrets {
		if err := r.addTyped(secret); err != nil {
			return err
		}
	}
	for _, o := range r.objects {
		// Installations share CRDs and Namespaces, so none of them is the owner.
		if !o.IsCRD() && !o.Is("Namespace") {
			manifest.Ensure(o.Content, "metadata", "labels")[names.InstallationLabel] = installation.Name
		}
	}
	var problems problem.List
	r.dropDuplicates(&problems)
	r.checkReferencesAreNotWritten(&problems)
	return problems.Err()
}

func (r *run) dropDuplicates(problems *problem.List) {
	type identity struct{ group, kind, namespace, name, hook string }
	seen := map[identity]*manifest.Object{}
	r.objects = slices.DeleteFunc(r.objects, func(o *manifest.Object) bool {
		id := identity{o.Group(), o.Kind(), o.Namespace(), o.Name(), o.Annotation(release.HookAnnotation)}
		first := seen[id]
		switch {
		case o.Name() == "":
			if !o.IsHook() || manifest.Get[string](o.Content, "metadata", "generateName") == "" {
				problems.Add(problem.Position{}, "", fmt.Sprintf("a %s has no name", o), "give it metadata.name; only a Helm hook can have generateName instead")
			}
			return false
		case first == nil:
			seen[id] = o
		case first.ParseFully() != nil || o.ParseFully() != nil || !reflect.DeepEqual(first.Content, o.Content):
			problems.Add(problem.Position{}, "", fmt.Sprintf("%s is rendered twice, by %s and by %s", o, originOf(first), originOf(o)), "rename one, or turn one off")
		}
		return first != nil
	})
}

func originOf(o *manifest.Object) string {
	if o.Component == "" {
		return "Lanyard"
	}
	return fmt.Sprintf("component %s (%s)", o.Component, o.Source)
}

// checkReferencesAreNotWritten keeps the promise that Lanyard never changes what it only references.
func (r *run) checkReferencesAreNotWritten(problems *problem.List) {
	written := map[string]bool{}
	for _, o := range r.objects {
		written[o.String()] = written[o.String()] || o.Group() == "" && o.Namespace() == r.in.Installation.Namespace
	}
	for _, made := range r.own.recipes {
		written["Secret/"+made.Target.Name] = written["Secret/"+made.Target.Name] || made.Generate == nil
	}
	for _, c := range r.config.Credentials {
		object := map[config.SourceKind]string{config.SourceSecretRef: "Secret/" + c.Secret, config.SourceServiceAccountRef: "ServiceAccount/" + c.Account}[c.Kind]
		if written[object] {
			problems.Add(c.At, c.Path, fmt.Sprintf("refers to %s, which the installation would also write", object),
				"refer to one with another name, or have the component leave it out or rename it")
		}
	}
}

func (r *run) result() *Result {
	position := map[string]int{"": -1}
	for i, c := range r.rendered {
		position[c.Name] = i
	}
	for _, c := range r.rendered {
		timeout, _ := time.ParseDuration(c.Timeout) // Checked with the Application.
		r.report.Components = append(r.report.Components, Component{c.Name, r.enabledDependencies(c.component, position), timeout})
	}
	slices.SortStableFunc(r.objects, func(a, b *manifest.Object) int {
		return cmp.Or(
			cmp.Compare(foundation(a), foundation(b)), cmp.Compare(position[a.Component], position[b.Component]),
			cmp.Compare(phase(a), phase(b)), cmp.Compare(kindRank(a), kindRank(b)))
	})
	r.report.objects, r.report.Warnings = r.objects, r.report.Warnings.Sorted()
	r.report.inputs = r.inputsRead(r.config.CredentialFiles(), r.patchFiles)
	return &r.report
}

func (r *run) enabledDependencies(c *component, enabled map[string]int) []string {
	var found []string
	for _, other := range r.components {
		if !slices.Contains(c.DependsOn, other.Name) {
			continue
		}
		if _, ok := enabled[other.Name]; ok {
			found = append(found, other.Name)
		} else {
			found = append(found, r.enabledDependencies(other, enabled)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// foundation puts first what other objects cannot exist without.
func foundation(o *manifest.Object) int {
	switch {
	case o.Is("Namespace"):
		return 0
	case o.IsCRD():
		return 1
	}
	return 2
}

func phase(o *manifest.Object) int {
	switch {
	case !o.IsHook():
		return 1
	case strings.Contains(o.Annotation(release.HookAnnotation), "pre-"):
		return 0
	}
	return 2
}

// kindRank follows Helm, which puts the kinds that it does not know last.
func kindRank(o *manifest.Object) int {
	if i := slices.Index(releaseutil.InstallOrder, o.Kind()); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}
