package desired

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/render"
)

// A LateSecret is a credential's Secret that cannot exist before some components run.
type LateSecret struct {
	Name, Field string
	// Keys are those that something reads.
	Keys []string
	// Makers and Consumers are components.
	Makers, Consumers []string
	// Request is the ExternalSecret or Certificate that asks for it, if there is one. Its operator is among the Makers.
	Request apply.ID
}

// LateSecrets returns those that something reads.
func (s *State) LateSecrets() []LateSecret {
	bySecret := map[string][]render.Credential{}
	for _, c := range s.Result.Credentials {
		bySecret[c.Secret] = append(bySecret[c.Secret], c)
	}
	var secrets []LateSecret
	for _, name := range manifest.SortedKeys(s.Needs.Keys) {
		late := LateSecret{Name: name}
		credentials := bySecret[name]
		if !slices.ContainsFunc(credentials, mayBeLate) {
			continue
		}
		for _, c := range credentials {
			s.addToLate(&late, c)
		}
		if len(late.Makers) > 0 {
			secrets = append(secrets, late)
		}
	}
	return append(secrets, s.renderedPullSecret()...)
}

// renderedPullSecret returns images.pullSecret if a component renders it, and a recipe copies it to another namespace.
// The component counts as a consumer too, so that the copy is filled before its own pods are awaited.
func (s *State) renderedPullSecret() []LateSecret {
	name := s.Input.Installation.Images.PullSecret
	_, isCopied := s.Needs.Keys[name][corev1.DockerConfigJsonKey]
	i := slices.IndexFunc(s.Objects, func(o apply.Object) bool { return o.ID == apply.SecretID(s.Namespace, name) && o.Component != "" })
	if !isCopied || i < 0 {
		return nil
	}
	late := LateSecret{Name: name, Field: "images.pullSecret", Keys: []string{corev1.DockerConfigJsonKey}, Makers: []string{s.Objects[i].Component}}
	late.Consumers = late.Makers
	return []LateSecret{late}
}

func mayBeLate(c render.Credential) bool {
	return c.MadeBy != "" || sourcekind.IsWrittenByController(c.Source)
}

func (s *State) addToLate(late *LateSecret, c render.Credential) {
	late.Field = cmp.Or(late.Field, c.Field)
	needed := s.Needs.Keys[c.Secret]
	_, isNeededWhole := needed[WholeSecret]
	for key := range maps.Values(c.Keys) {
		if _, isNeeded := needed[key]; isNeeded || isNeededWhole {
			late.Keys = append(late.Keys, key)
		}
	}
	if c.MadeBy != "" {
		late.Makers = append(late.Makers, c.MadeBy)
	}
	for _, component := range s.Result.Components {
		if slices.Contains(component.Fields, c.Field) {
			late.Consumers = append(late.Consumers, component.Name)
		}
	}
	hasRequest := sourcekind.IsWrittenByController(c.Source)
	users := map[string]bool{}
	for _, use := range c.Uses {
		users[use.Object] = true
	}
	for _, o := range s.Objects {
		isRequest := hasRequest && o.Name == c.Secret && (RoleOf(o) == names.External || RoleOf(o) == names.Certificate)
		if isRequest {
			late.Request = o.ID
			late.Makers = append(late.Makers, s.componentsBehind(o)...)
		}
		if o.Component != "" && users[o.String()] {
			late.Consumers = append(late.Consumers, o.Component)
		}
	}
}

// componentsBehind returns the components that bring a request's CRD, or the issuer, store or generator that it names.
func (s *State) componentsBehind(request apply.Object) (components []string) {
	for _, o := range s.Objects {
		if o.Component != "" && manifest.Supplies(o.Desired.Object, request.Desired.Object) {
			components = append(components, o.Component)
		}
	}
	return components
}
