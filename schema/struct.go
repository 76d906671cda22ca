package schema

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
)

// Fields declares an Application's config from a struct.
//
// A field's name comes from its json tag, and its type from its Go type:
// structs are groups, and config.Secret, config.BasicAuth, config.TLS and
// config.Registry are credentials. Everything else goes into a lanyard tag, in
// the words of the YAML form:
//
//	Domain string `json:"domain" lanyard:"format: hostname, required: true"`
//
// A struct of config.Secret fields tagged "type: secret" is one secret with those parts.
func Fields[T any]() (config.Fields, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	return structFields(t, nil)
}

// structFields declares a struct's fields. within has the structs around it, to find one that holds itself.
func structFields(t reflect.Type, within []reflect.Type) (config.Fields, error) {
	if slices.Contains(within, t) {
		return nil, fmt.Errorf("%s holds itself, and a config cannot", t)
	}
	fields := config.Fields{}
	for _, member := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		isEmbedded := member.Anonymous && name == "" // Its own fields follow in the list.
		if !member.IsExported() || isEmbedded || name == "-" {
			continue
		}
		where := t.Name() + "." + member.Name
		if name == "" {
			return nil, fmt.Errorf("%s: name the field with a json tag", where)
		}
		field, err := config.ParseField(where, "{"+member.Tag.Get("lanyard")+"}")
		if err != nil {
			return nil, err
		}
		field.Name = name
		if err := inferType(field, member.Type, append(within, t)); err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// inferType sets a field's type, and its fields or items, from its Go type. Any type in the tag must agree.
func inferType(f *config.Field, t reflect.Type, within []reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	declared := f.Type
	inferred, err := typeOf(t)
	if err != nil {
		return err
	}
	f.Type = inferred
	switch f.Type {
	case config.TypeGroup:
		f.Fields, err = structFields(t, within)
	case config.TypeArray, config.TypeMap:
		if f.Items == nil {
			f.Items = &config.Field{}
		}
		err = inferType(f.Items, t.Elem(), within)
	}
	switch {
	case declared == config.TypeSecret && f.Type == config.TypeGroup:
		return cmp.Or(groupToParts(f), err)
	case declared != "" && declared != f.Type:
		return fmt.Errorf("the tag says %s, but the Go type is %s: remove type from the tag", declared, t)
	}
	return err
}

// groupToParts turns a group of secrets into one secret with those parts.
func groupToParts(f *config.Field) error {
	for _, part := range f.Fields {
		if part.Type != config.TypeSecret || part.Parts != nil {
			return errors.New("each part of a secret must be a config.Secret")
		}
	}
	f.Type = config.TypeSecret
	f.Parts = f.Fields.Names()
	f.Fields = nil
	return nil
}

func typeOf(t reflect.Type) (config.Type, error) {
	switch t {
	case reflect.TypeFor[config.Secret]():
		return config.TypeSecret, nil
	case reflect.TypeFor[config.BasicAuth]():
		return config.TypeBasicAuth, nil
	case reflect.TypeFor[config.TLS]():
		return config.TypeTLS, nil
	case reflect.TypeFor[config.Registry]():
		return config.TypeRegistry, nil
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return config.TypeString, nil
	case t.Kind() == reflect.Bool:
		return config.TypeBoolean, nil
	case zero.CanInt() || zero.CanUint():
		return config.TypeInteger, nil
	case zero.CanFloat():
		return config.TypeNumber, nil
	case t.Kind() == reflect.Slice:
		return config.TypeArray, nil
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return config.TypeMap, nil
	case t.Kind() == reflect.Struct:
		return config.TypeGroup, nil
	}
	return "", fmt.Errorf("a config cannot hold a %s", t)
}
