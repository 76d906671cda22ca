package expr

import (
	"github.com/google/cel-go/common/types"

	"github.com/lanyard-dev/lanyard/config"
)

// An AbsentError says that an expression read a field that has no value.
type AbsentError struct{ Field string }

func (e *AbsentError) Error() string { return e.Field + " has no value" }

// A provider tells CEL the shape of the variables. At run time each object is a map[string]any.
type provider struct {
	types.Provider
	objects map[string]*object
}

type object struct {
	path   string
	fields config.Fields
}

// declare registers an object and all those within it, and returns its type.
// Type names are not identifiers, or CEL would read config.database as the name of a type.
func (p *provider) declare(path string, fields config.Fields) *types.Type {
	p.objects[typeName(path)] = &object{path: path, fields: fields}
	for _, f := range fields {
		p.declareField(path+"."+f.Name, f)
	}
	return types.NewObjectType(typeName(path))
}

func (p *provider) declareField(path string, f *config.Field) {
	switch {
	case f.Type == config.TypeGroup:
		p.declare(path, f.Fields)
	case f.Items != nil:
		p.declareField(path+"[]", f.Items)
	case len(f.PartNames()) > 0:
		var parts config.Fields
		for _, name := range f.PartNames() {
			parts = append(parts, &config.Field{Name: name, Type: config.TypeSecret})
		}
		p.declare(path, parts)
	}
}

func typeName(path string) string { return "<" + path + ">" }

// celType makes a credential a string. What it may be used for is checked by taintChecker.
func celType(path string, f *config.Field) *types.Type {
	switch {
	case f.Type == config.TypeGroup || len(f.PartNames()) > 0:
		return types.NewObjectType(typeName(path))
	case f.Type == config.TypeArray:
		return types.NewListType(celType(path+"[]", f.Item()))
	case f.Type == config.TypeMap:
		return types.NewMapType(types.StringType, celType(path+"[]", f.Item()))
	case f.Type == config.TypeInteger:
		return types.IntType
	case f.Type == config.TypeNumber:
		return types.DoubleType
	case f.Type == config.TypeBoolean:
		return types.BoolType
	}
	return types.StringType
}

func (p *provider) FindStructType(name string) (*types.Type, bool) {
	if p.objects[name] != nil {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

func (p *provider) FindStructFieldType(name, fieldName string) (*types.FieldType, bool) {
	o := p.objects[name]
	if o == nil {
		return p.Provider.FindStructFieldType(name, fieldName)
	}
	field := o.fields.Get(fieldName)
	path := o.path + "." + fieldName
	if field == nil {
		return nil, false
	}
	get := func(target any) any {
		values, _ := target.(map[string]any)
		return values[fieldName]
	}
	return &types.FieldType{
		Type:  celType(path, field),
		IsSet: func(target any) bool { return get(target) != nil },
		GetFrom: func(target any) (any, error) {
			if value := get(target); value != nil {
				return value, nil
			}
			return nil, &AbsentError{Field: path}
		},
	}, true
}

func stringFields(names ...string) config.Fields {
	var fields config.Fields
	for _, name := range names {
		fields = append(fields, &config.Field{Name: name, Type: config.TypeString})
	}
	return fields
}

// builtins are the variables beside config.
func builtins() config.Fields {
	return config.Fields{
		{Name: "installation", Fields: append(stringFields("name", "namespace"),
			&config.Field{Name: "images", Fields: stringFields("registry", "pullSecret")})},
		{Name: "app", Fields: stringFields("name", "version")},
		{Name: "cluster", Fields: append(stringFields("kubeVersion"),
			&config.Field{Name: "major", Type: config.TypeInteger},
			&config.Field{Name: "minor", Type: config.TypeInteger},
			&config.Field{Name: "apiVersions", Type: config.TypeArray})},
	}
}
