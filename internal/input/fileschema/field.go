package fileschema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/lanyard-dev/lanyard/config"
)

// A builder turns declarations into schemas.
type builder struct {
	credential func(*config.Field) *jsonschema.Schema
	// forEditors adds what only a file as typed is held to: required keys, and former names.
	forEditors bool
}

func (b builder) group(fields config.Fields) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for _, f := range fields {
		s.Properties.Set(f.Name, b.field(f))
		if b.forEditors && alwaysRequired(f) {
			s.Required = append(s.Required, f.Name)
		}
	}
	if b.forEditors && len(s.Required) == 0 {
		// A key whose fields are all commented out is null.
		s.Type = ""
		s.Extras = map[string]any{"type": []string{"object", "null"}}
	}
	return s
}

// alwaysRequired is false wherever CEL, a default or a former name may excuse the key.
func alwaysRequired(f *config.Field) bool {
	if f.When != "" || f.Default != nil || len(f.RenamedFrom) > 0 {
		return false
	}
	return f.Required && f.Type != config.TypeGroup || slices.ContainsFunc(f.Fields, alwaysRequired)
}

// addFormerNames makes the schema accept the earlier paths of the fields of the group s. Those paths
// start at root, which is the config or an item. A name without a dot may also be one within the group.
func addFormerNames(root, s *jsonschema.Schema, fields config.Fields) {
	for _, f := range fields {
		for _, former := range f.RenamedFrom {
			deprecate(root, former, "Renamed to "+f.Name+".")
			if !strings.Contains(former, ".") {
				deprecate(s, former, "Renamed to "+f.Name+".")
			}
		}
		addFormerNames(root, s.Properties.Value(f.Name), f.Fields)
	}
}

func deprecate(s *jsonschema.Schema, path, description string) {
	if s == nil || s.Properties == nil {
		return
	}
	step, rest, nested := strings.Cut(path, ".")
	name, _, isInItems := strings.Cut(step, "[]")
	inner, taken := s.Properties.Get(name)
	switch {
	case !taken:
		s.Properties.Set(name, &jsonschema.Schema{Deprecated: true, Description: description})
	case isInItems:
		deprecate(cmp.Or(inner.Items, inner.AdditionalProperties), rest, description)
	case nested:
		deprecate(inner, rest, description)
	}
}

// scope returns the schema of the config or of an item, which is where former paths start.
func (b builder) scope(f *config.Field) *jsonschema.Schema {
	s := b.field(f)
	if b.forEditors {
		addFormerNames(s, s, f.Fields)
	}
	return s
}

func (b builder) field(f *config.Field) *jsonschema.Schema {
	var s *jsonschema.Schema
	switch {
	case f.IsCredential():
		s = b.credential(f)
	case f.Type == config.TypeGroup:
		s = b.group(f.Fields)
	case f.Type == config.TypeArray:
		s = constraints(f, "array")
		s.Items = b.scope(f.Item())
	case f.Type == config.TypeMap:
		s = constraints(f, "object")
		s.AdditionalProperties = b.scope(f.Item())
	default:
		s = constraints(f, string(f.Type))
	}
	s.Title = f.Title
	s.Description = f.Description
	if f.Default != nil && !strings.Contains(f.Default.Text(), "${{") {
		s.Default = typed(f, f.Default)
	}
	return s
}

func constraints(f *config.Field, jsonType string) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type:             jsonType,
		Format:           f.Format,
		Pattern:          f.Pattern,
		UniqueItems:      f.UniqueItems,
		MinLength:        count(f.MinLength),
		MaxLength:        count(f.MaxLength),
		MinItems:         count(f.MinItems),
		MaxItems:         count(f.MaxItems),
		MinProperties:    count(f.MinProperties),
		MaxProperties:    count(f.MaxProperties),
		Minimum:          number(f.Minimum),
		Maximum:          number(f.Maximum),
		MultipleOf:       number(f.MultipleOf),
		ExclusiveMinimum: number(f.ExclusiveMinimum),
		ExclusiveMaximum: number(f.ExclusiveMaximum),
		Const:            typed(f, f.Const),
	}
	for _, choice := range f.Enum {
		s.Enum = append(s.Enum, typed(f, choice))
	}
	for _, example := range f.Examples {
		s.Examples = append(s.Examples, typed(f, example))
	}
	return s
}

// typed reads a value as its field would: to a string field, yes and 0123 are text.
func typed(f *config.Field, n *config.Node) any {
	if f.Type == config.TypeString && n != nil {
		return n.Text()
	}
	return n.Value()
}

func count(n *int) *uint64 {
	if n == nil {
		return nil
	}
	return new(uint64(max(*n, 0)))
}

func number(n *float64) json.Number {
	if n == nil {
		return ""
	}
	return json.Number(strconv.FormatFloat(*n, 'f', -1, 64))
}
