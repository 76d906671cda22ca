package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A plan is a render beside the cluster. Making one writes nothing.
type plan struct {
	Site
	input  render.Input
	apis   *kube.APIs
	result *render.Result
	// rollbackTo is the revision that is being restored, or 0.
	rollbackTo int

	state        *state
	stateVersion string
	recorded     map[id]entry
	// archive and config are what the revision would store.
	archive, packedConfig []byte
	config                *storedConfig

	objects []*object
	recipes []*corev1.Secret
	// chartMade are the settled values, by Secret.
	chartMade map[string]map[string]config.Sensitive
	// seeds are values in use that take the place of new ones, and unseeded those that could not be read.
	seeds    seeds
	unseeded problem.List
	// adoptedSecrets are Helm's, and are to be derived.
	adoptedSecrets []string
	// given has the fingerprints that hold once the rendered Secrets are written.
	given            map[string]map[string]string
	namespaceMissing bool
	// sync is what a sync would do.
	sync    rotation.Report
	retired []retirement
	stores  *rotation.Stores

	secrets  map[string]*corev1.Secret
	redactor redactor
	problems problem.List
	warnings problem.List
}

// plan returns an error only where it cannot go on. What preflight finds is in the plan's problems.
func (s Site) plan(ctx context.Context, in render.Input, rollbackTo int) (*plan, error) {
	p := &plan{Site: s, input: in, rollbackTo: rollbackTo, secrets: map[string]*corev1.Secret{}}
	for _, step := range []func(context.Context) error{p.read, p.render, p.observe, p.seed, p.planAdoption, p.checkReferences, p.checkChanges, p.checkRequirements, p.checkImages, p.openStores, p.previewSync, p.planPrune} {
		if err := step(ctx); err != nil {
			return nil, p.redactor.error(err)
		}
	}
	p.noteUndoneRollback()
	p.problems, p.warnings = p.redactor.problems(p.problems), p.redactor.problems(p.warnings)
	return p, nil
}

// seed renders again where values in use take the place of drawn ones, since a render may hold those.
func (p *plan) seed(ctx context.Context) (err error) {
	if p.seeds, err = p.findSeeds(ctx); err != nil || len(p.seeds) == 0 {
		return err
	}
	p.objects, p.recipes, p.problems = nil, nil, nil
	if err := p.render(ctx); err != nil {
		return err
	}
	return p.observe(ctx)
}

func (p *plan) read(ctx context.Context) (err error) {
	if p.apis, err = p.Discover(ctx); err != nil {
		return err
	}
	if p.state, p.stateVersion, err = p.loadState(ctx); err != nil {
		return err
	}
	p.recorded = map[id]entry{}
	for _, e := range p.state.Inventory {
		p.recorded[e.id] = e
	}
	namespace, err := fetchOne(ctx, func() (*corev1.Namespace, error) {
		return p.Typed.CoreV1().Namespaces().Get(ctx, p.Namespace, metav1.GetOptions{})
	})
	// Someone whose rights end at the namespace cannot read it, and it then exists.
	if p.namespaceMissing = namespace == nil && err == nil; apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (p *plan) render(ctx context.Context) error {
	in := p.input
	renderer, err := render.New(in)
	if err != nil {
		return err
	}
	p.chartMade = map[string]map[string]config.Sensitive{}
	p.result, err = renderer.Render(ctx, render.Options{
		Cluster:  render.Cluster{KubeVersion: p.apis.KubeVersion, APIVersions: p.apis.Versions, Complete: true},
		AllHooks: true,
		Settle: func(secret string, drawn map[string]config.Sensitive) (settled map[string]config.Sensitive, err error) {
			for key, value := range p.seeds[secret] {
				drawn[key] = config.NewSensitive(string(value))
			}
			p.chartMade[secret], err = p.pass().KeptValues(ctx, secret, drawn)
			for _, value := range p.chartMade[secret] {
				p.redactor.add([]byte(value.Reveal()))
			}
			return p.chartMade[secret], err
		},
	})
	if err != nil {
		return err
	}
	p.warnings.Append(p.result.Warnings...)
	inputs, err := p.result.Inputs()
	if err != nil {
		return err
	}
	var archiveErr, configErr, packErr error
	p.archive, archiveErr = packArchive(in, inputs)
	p.config, configErr = newStoredConfig(in.Installation, p.result, inputs)
	p.packedConfig, packErr = pack(p.config)
	return errors.Join(archiveErr, configErr, packErr, p.adoptObjects())
}

func (p *plan) adoptObjects() error {
	rendered, err := p.result.Objects()
	if err != nil {
		return err
	}
	resources := p.resourcesWith(rendered)
	for _, r := range rendered {
		kind := r.GroupVersionKind()
		o := &object{component: r.Component, desired: r.Unstructured, events: manifest.HookEvents(r.GetAnnotations()[helmrelease.HookAnnotation])}
		resource, served := resources[kind]
		if served && !resource.Namespaced {
			r.SetNamespace("")
		}
		o.id = id{kind.Group, kind.Kind, r.GetNamespace(), cmp.Or(r.GetName(), r.GetGenerateName())}
		if !served {
			p.problems.Add(problem.Position{}, r.GetAnnotations()[names.FieldAnnotation], fmt.Sprintf("%s: the cluster does not serve %s %s", o.id, r.GetAPIVersion(), kind.Kind), p.notServedRemedy(kind))
			continue
		}
		if dropRepeatedVariables(o.asManifest()); o.isJob() {
			outlastWait(r.Object)
		}
		o.resource, o.client, o.digest = resource, p.clientFor(resource, o.Namespace), o.contentDigest()
		if p.objects = append(p.objects, o); o.role() == names.Recipe {
			p.recipes = append(p.recipes, asSecret(o.desired))
		}
	}
	if !slices.ContainsFunc(rendered, func(o render.Object) bool { return o.Component != "" }) {
		p.problems.Add(problem.Position{}, "", "no component renders an object, so applying would remove everything", "check the components' conditions; to remove the installation, use `lanyard uninstall`")
	}
	return nil
}

func (p *plan) notServedRemedy(kind schema.GroupVersionKind) string {
	if served := slices.DeleteFunc(slices.Clone(p.apis.Versions), func(api string) bool { return !strings.HasSuffix(api, "/"+kind.Kind) }); len(served) > 0 {
		return "it serves " + strings.Join(served, ", ") + ": use a version of the chart that does too"
	}
	switch kind.Group {
	case "cert-manager.io":
		return "install cert-manager first, or use another source"
	case "external-secrets.io":
		return "install External Secrets Operator first, or use another source"
	}
	return "install its CRD first, or turn off what renders it"
}

// resourcesWith adds the kinds that the render's own CRDs will bring.
func (p *plan) resourcesWith(rendered []render.Object) map[schema.GroupVersionKind]kube.Resource {
	resources := maps.Clone(p.apis.Resources)
	for _, r := range rendered {
		if r.GetKind() != "CustomResourceDefinition" {
			continue
		}
		text := func(keys ...string) string { return manifest.Get[string](r.Object["spec"], keys...) }
		for _, version := range manifest.Maps(r.Object, "spec", "versions") {
			served := schema.GroupVersion{Group: text("group"), Version: manifest.Get[string](version, "name")}
			resources[served.WithKind(text("names", "kind"))] = kube.Resource{GroupVersionResource: served.WithResource(text("names", "plural")), Namespaced: text("scope") == "Namespaced"}
		}
	}
	return resources
}

// parsedRecipes are those that rendering has just made, and has checked.
func (p *plan) parsedRecipes() []*recipe.Recipe {
	var parsed []*recipe.Recipe
	for _, secret := range p.recipes {
		if r, err := recipe.FromSecret(secret); err == nil {
			parsed = append(parsed, r)
		}
	}
	return parsed
}

func (p *plan) secretID(name string) id { return id{"", "Secret", p.Namespace, name} }

// componentDigest tells whether a component has changed, and so whether its hooks run.
func (p *plan) componentDigest(component string) string {
	var digests []string
	for _, o := range p.objects {
		if o.component == component {
			digests = append(digests, o.digest)
		}
	}
	return digestOf(digests)
}

func (p *plan) isUnfinished(c render.Component) bool {
	return p.state.Components[c.Name] != p.componentDigest(c.Name)
}

// makesRevision is false where at most a rotation is to be carried on.
func (p *plan) makesRevision() bool {
	last := p.state.latest()
	return last == nil || !last.canBeRestored() || p.isNewInput() || p.rollbackTo != 0 ||
		!reflect.DeepEqual(p.given, p.state.Given) ||
		slices.ContainsFunc(p.result.Components, p.isUnfinished) ||
		slices.ContainsFunc(p.objects, func(o *object) bool { return o.action != unchanged }) ||
		slices.ContainsFunc(p.retired, func(r retirement) bool { return r.action != unchanged })
}

func (p *plan) isNewInput() bool {
	last := p.state.latest()
	return last.Archive != blobOf(p.archive) || last.Config != blobOf(p.packedConfig)
}

func (p *plan) writes() bool {
	return p.makesRevision() || p.sync.Writes()
}

func (p *plan) noteUndoneRollback() {
	if last := p.state.latest(); last != nil && last.Operation == opRollback && p.rollbackTo == 0 && p.isNewInput() {
		p.warnings.Add(problem.Position{}, "", fmt.Sprintf("this undoes the rollback to revision %d, which was made at %s", last.Restores, last.Time.Format("2006-01-02 15:04 MST")),
			"to stay on it, change the Installation and its Application to match it")
	}
}
