package sourcekind

import (
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/config"
)

// Schema returns the JSON Schema of a credential's setting, which accepts exactly one of the field's sources.
func Schema(f *config.Field) *jsonschema.Schema {
	object := closedObject()
	for _, name := range f.AllowedSources() {
		object.Properties.Set(string(name), lookUp(name).schema(f))
		object.OneOf = append(object.OneOf, &jsonschema.Schema{Required: []string{string(name)}})
	}
	if f.Type == config.TypeBasicAuth {
		object.Properties.Set("username", scalarSchema("A username that is no secret."))
	}
	keptAs := &jsonschema.Schema{Type: "string", Description: "The path that it had before its item was renamed or moved, without config."}
	object.Properties.Set(KeptAsKey, keptAs)
	withDefaultSource := closedObject()
	withDefaultSource.Properties.Set(KeptAsKey, keptAs)
	withDefaultSource.Required = []string{KeptAsKey}
	choices := []*jsonschema.Schema{object, withDefaultSource}
	if slices.Contains(f.AllowedSources(), config.SourceValue) {
		if len(f.PartNames()) == 0 || f.Type == config.TypeRegistry {
			choices = append(choices, scalarSchema(valueDescription))
		}
		if len(f.PartNames()) > 0 {
			choices = append(choices, partsSchema(f, valueDescription))
		}
	}
	return &jsonschema.Schema{AnyOf: choices}
}

// schemaOf returns the schema function of a kind whose setting is the struct T, whatever the field.
func schemaOf[T any](description string) func(*config.Field) *jsonschema.Schema {
	return func(*config.Field) *jsonschema.Schema {
		reflector := &jsonschema.Reflector{Anonymous: true, RequiredFromJSONSchemaTags: true, DoNotReference: true}
		s := reflector.ReflectFromType(reflect.TypeFor[T]())
		s.Version = ""
		s.Description = description
		return s
	}
}

func closedObject() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
}

// partsSchema accepts a map with a scalar for some of the field's parts.
func partsSchema(f *config.Field, description string) *jsonschema.Schema {
	s := closedObject()
	s.MinProperties = new(uint64(1))
	for _, part := range f.PartNames() {
		s.Properties.Set(part, scalarSchema(description))
	}
	return s
}

// scalarSchema accepts any scalar, since scalars are kept as typed.
func scalarSchema(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Description: description, Extras: map[string]any{"type": []string{"string", "number", "boolean"}}}
}
