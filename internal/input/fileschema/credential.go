package fileschema

import (
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/config"
)

// credentialSchema accepts exactly one of the field's sources.
func credentialSchema(f *config.Field) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	var anySource []*jsonschema.Schema
	for _, kind := range f.AllowedSources() {
		object.Properties.Set(string(kind), sourceSchema(f, kind))
		anySource = append(anySource, &jsonschema.Schema{Required: []string{string(kind)}})
	}
	object.OneOf = anySource
	if f.Type == config.TypeBasicAuth {
		object.Properties.Set("username", text("A username that is no secret."))
	}
	choices := []*jsonschema.Schema{object}
	if slices.Contains(f.AllowedSources(), config.SourceValue) {
		if len(f.PartNames()) == 0 || f.Type == config.TypeRegistry {
			choices = append(choices, text("An inline value."))
		}
		if len(f.PartNames()) > 0 {
			choices = append(choices, byPart(f, "An inline value."))
		}
	}
	return &jsonschema.Schema{AnyOf: choices}
}

func sourceSchema(f *config.Field, kind config.SourceKind) *jsonschema.Schema {
	switch kind {
	case config.SourceSecretRef:
		return secretRef(f)
	case config.SourceExternalSecret:
		return reflected(config.ExternalSecret{}, "External Secrets Operator writes the Secret.")
	case config.SourceCertificate:
		return reflected(config.Certificate{}, "cert-manager writes the Secret.")
	case config.SourceStoreRef:
		return reflected(config.StoreRef{}, "A secret in one of the Installation's stores.")
	case config.SourceServiceAccountRef:
		return reflected(config.ServiceAccountRef{}, "An existing service account for the pods to run as.")
	case config.SourceWorkloadIdentity:
		return reflected(config.WorkloadIdentity{}, "A service account bound to a cloud identity.")
	case config.SourceGenerate:
		return reflected(config.Generate{}, "Lanyard makes the value once, in the cluster.")
	case config.SourceFromEnv:
		return inline(f, "The environment variable that holds the value.")
	case config.SourceFromFile:
		return inline(f, "The file that holds the value.")
	}
	return inline(f, "An inline value.")
}

func secretRef(f *config.Field) *jsonschema.Schema {
	s := reflected(config.SecretRef{}, "An existing Secret. It is mounted, never copied.")
	if len(f.PartNames()) == 0 {
		s.Properties.Delete("keys")
		s.Required = append(s.Required, "key")
		return s
	}
	keys := s.Properties.Value("keys")
	keys.Properties, keys.AdditionalProperties = jsonschema.NewProperties(), jsonschema.FalseSchema
	for _, part := range f.PartNames() {
		keys.Properties.Set(part, s.Properties.Value("key"))
	}
	return s
}

func reflected(source any, description string) *jsonschema.Schema {
	r := reflector()
	r.DoNotReference = true
	s := r.Reflect(source)
	s.Version, s.Description = "", description
	return s
}

func inline(f *config.Field, description string) *jsonschema.Schema {
	switch {
	case len(f.PartNames()) == 0:
		return text(description)
	case f.Type == config.TypeBasicAuth || f.Type == config.TypeRegistry:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{text(description), byPart(f, description)}}
	}
	return byPart(f, description)
}

func byPart(f *config.Field, description string) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema, MinProperties: new(uint64(1))}
	for _, part := range f.PartNames() {
		s.Properties.Set(part, text(description))
	}
	return s
}

// text accepts any scalar, since scalars are kept as typed.
func text(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Description: description, Extras: map[string]any{"type": []string{"string", "number", "boolean"}}}
}
