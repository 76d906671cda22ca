package desired

import (
	"cmp"
	"maps"
	"slices"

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
	var secrets []LateSecret
	for _, name := range manifest.SortedKeys(s.Needs.Keys) {
		late := LateSecret{Name: name}
		for _, c := range s.Result.Credentials {
			if c.Secret == name {
				s.addToLate(&late, c)
			}
		}
		if len(late.Makers) > 0 {
			secrets = append(secrets, late)
		}
	}
	return secrets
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
	for _, o := range s.Objects {
		isRequest := sourcekind.IsWrittenByController(c.Source) && o.Name == c.Secret && (RoleOf(o) == names.External || RoleOf(o) == names.Certificate)
		if isRequest {
			late.Request = o.ID
			late.Makers = append(late.Makers, s.componentsBehind(o)...)
		}
		if o.Component != "" && slices.ContainsFunc(c.Uses, func(use render.Use) bool { return use.Object == o.String() }) {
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
