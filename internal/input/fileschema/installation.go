package fileschema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// ForInstallation returns the schema of the Installations of one Application.
// A file that extends another may leave out any key, and set it to null. Any other has to be whole.
func ForInstallation(app *config.Application) ([]byte, error) {
	s := installationOf(app)
	makePartial(s)
	s.Title = "Installation of " + app.Name
	s.Description = app.Description
	s.Version = jsonschema.Version
	s.If = &jsonschema.Schema{Required: []string{"extends"}}
	s.Else = installationOf(app)
	return json.MarshalIndent(s, "", "  ")
}

// ForStack returns the schema of Stack files. It knows no Application, and so takes any config.
func ForStack() ([]byte, error) {
	entry := installationFile()
	makePartial(entry)
	entry.Properties.Set("dependsOn", &jsonschema.Schema{
		Type:        "array",
		Items:       &jsonschema.Schema{Type: "string"},
		Description: "The installations that must be ready first, as NAME or NAMESPACE/NAME.",
	})
	s := &jsonschema.Schema{
		Version:              jsonschema.Version,
		Title:                "Lanyard Stack",
		Type:                 "object",
		Properties:           jsonschema.NewProperties(),
		PatternProperties:    extensions(),
		AdditionalProperties: jsonschema.FalseSchema,
		Required:             []string{"apiVersion", "kind", "installations"},
	}
	s.Properties.Set("apiVersion", &jsonschema.Schema{Const: config.APIVersion})
	s.Properties.Set("kind", &jsonschema.Schema{Const: "Stack"})
	s.Properties.Set("installations", &jsonschema.Schema{Type: "array", Items: entry, MinItems: new(uint64(1))})
	return json.MarshalIndent(s, "", "  ")
}

// installationFile has the keys that loading follows and removes, besides those of the struct.
func installationFile() *jsonschema.Schema {
	r := reflector()
	r.DoNotReference = true
	s := r.Reflect(&config.Installation{})
	s.Version = ""
	s.PatternProperties = extensions()
	s.Properties.Set("extends", paths("The Installation that this one overrides, or a list of them. Maps merge, and null removes."))
	component := s.Properties.Value("components").AdditionalProperties
	component.Properties.Set("valuesFiles", paths("Files of chart values, which come before values."))
	return s
}

func paths(description string) *jsonschema.Schema {
	path := &jsonschema.Schema{Type: "string"}
	return &jsonschema.Schema{Description: description, AnyOf: []*jsonschema.Schema{path, {Type: "array", Items: path}}}
}

func installationOf(app *config.Application) *jsonschema.Schema {
	s := installationFile()
	settings := builder{credential: sourcekind.Schema, forEditors: true}.scope(&config.Field{Fields: app.Config})
	for _, path := range slices.Sorted(maps.Keys(app.RemovedFields)) {
		deprecate(settings, path, strings.TrimSpace("Removed. "+app.RemovedFields[path]))
	}
	s.Properties.Set("config", settings)
	if len(settings.Required) > 0 {
		s.Required = append(s.Required, "config")
	}
	components := s.Properties.Value("components")
	components.PropertyNames = &jsonschema.Schema{}
	for _, component := range app.Components {
		components.PropertyNames.Enum = append(components.PropertyNames.Enum, component.Name)
	}
	return s
}

// makePartial lets each map that is merged leave out its keys, or have null under them. Lists and credentials are replaced whole, and stay as they are.
func makePartial(s *jsonschema.Schema) {
	s.Required = nil
	s.MinProperties = nil
	members := []*jsonschema.Schema{s.AdditionalProperties}
	for pair := s.Properties.Oldest(); pair != nil; pair = pair.Next() {
		members = append(members, pair.Value)
	}
	for _, member := range members {
		if member != nil && member != jsonschema.FalseSchema && member != jsonschema.TrueSchema {
			makePartial(member)
			allowNull(member)
		}
	}
}

func allowNull(s *jsonschema.Schema) {
	if s.Type != "" {
		s.Extras = map[string]any{"type": []string{s.Type, "null"}}
		s.Type = ""
	}
	if s.Enum != nil {
		s.Enum = append(s.Enum, nil)
	}
	if s.AnyOf != nil {
		s.AnyOf = append(s.AnyOf, &jsonschema.Schema{Type: "null"})
	}
}
