package bind

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/fileschema"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Declaration is an Application's config, checked and put in the order of evaluation.
type Declaration struct {
	// Env compiles expressions over the config.
	Env         *expr.Env
	checkValues func(map[string]any, func([]string) (config.Position, string)) error
	root        *scope
}

// Declare checks an Application's fields and their expressions. Beside a
// problem.List it returns a Declaration whose Env can check further expressions.
func Declare(fields config.Fields) (*Declaration, error) {
	env, err := expr.NewEnv(fields)
	if err != nil {
		return nil, err
	}
	d := &declarer{}
	root, _ := d.scope(env, "config", "config", fields)
	return &Declaration{env, fileschema.ValueChecker(fields), root}, d.problems.Err()
}

type declarer struct{ problems problem.List }

// scope declares the fields of the config or of one kind of item, and returns what they read outside themselves.
func (d *declarer) scope(env *expr.Env, variable, path string, fields config.Fields) (*scope, []expr.Read) {
	s := &scope{env: env, variable: variable}
	d.flatten(s, nil, path, fields)
	d.checkFormerPaths(s)
	outside := s.sort(&d.problems)
	return s, outside
}

func (d *declarer) flatten(s *scope, parent *slot, path string, fields config.Fields) {
	for _, f := range fields {
		current := &slot{field: f, parent: parent, declared: path + "." + f.Name, path: f.Name}
		if parent != nil {
			current.path = parent.path + "." + f.Name
		}
		s.slots = append(s.slots, current)
		if !identifier.MatchString(f.Name) || slices.Contains([]string{"in", "true", "false", "null"}, f.Name) {
			d.problems.Add(f.At(), current.declared, "expressions could not name this field", "use letters, digits and _, as in sessionKey")
		}
		d.field(s.env, current)
		d.flatten(s, current, current.declared, f.Fields)
	}
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (d *declarer) field(env *expr.Env, s *slot) {
	f, before := s.field, len(d.problems)
	d.checkKeys(f, s.declared)
	d.checkConstraints(f, s.declared)
	reads, err := env.CheckCondition(f.When, f.At("when"), s.declared+".when")
	d.problems.AddError(f.At(), s.declared, err)
	s.reads = append(reads, d.plainExpressions(env, f.Default, s.declared+".default")...)
	for _, name := range f.DNSNames {
		d.plainExpressions(env, yamldoc.FromValue(name, f.At("dnsNames")), s.declared+".dnsNames")
	}
	if f.IsCredential() {
		d.checkCredential(f, s.declared)
	}
	if f.Items != nil {
		d.items(env, s)
	}
	if len(d.problems) == before {
		d.checkDefault(s)
	}
}

func (d *declarer) plainExpressions(env *expr.Env, n *config.Node, path string) []expr.Read {
	summary, err := env.Check(n, path)
	d.problems.AddError(n.At(), path, err)
	if summary.Credential {
		d.problems.Add(n.At(), path, "this would copy a credential into the config", "pass the credential to the component that needs it")
	}
	return summary.Reads
}

func (d *declarer) items(env *expr.Env, s *slot) {
	f := s.field
	s.item = &slot{field: f.Items, declared: s.declared + "[]"}
	if f.Items.When != "" || f.Items.Default != nil {
		d.problems.Add(f.Items.At(), s.declared+".items", "an item has no when or default of its own", "put it on the item's fields")
	}
	d.field(env, s.item)
	s.reads = append(s.reads, s.item.reads...)
	if f.Items.Type == config.TypeGroup {
		itemEnv, err := env.WithItem(s.declared)
		if err != nil {
			d.problems.AddError(f.At(), s.declared, err)
			return
		}
		var outside []expr.Read
		s.item.members, outside = d.scope(itemEnv, "item", s.item.declared, f.Items.Fields)
		s.reads = append(s.reads, outside...)
	}
	d.checkItemKey(f, s.declared)
}

func (d *declarer) checkItemKey(f *config.Field, path string) {
	key := f.Items.Fields.Get(f.Key)
	switch {
	case f.Type != config.TypeArray:
	case f.Key == "" && f.HoldsCredential():
		d.problems.Add(f.At(), path, "an array that holds credentials needs a key, so that reordering never swaps them",
			"set key to the item field that names each item, or use type: map")
	case f.Key == "":
	case key == nil:
		d.problems.Add(f.At("key"), path+".key", fmt.Sprintf("the items have no field %q", f.Key), problem.Suggest(f.Key, f.Items.Fields.Names()))
	case key.Type != config.TypeString && key.Type != config.TypeInteger || key.When != "" || key.Default != nil:
		d.problems.Add(f.At("key"), path+".key", "the key must be a string or integer field with no when or default", "choose another field")
	}
}

// checkKeys refuses keys that the field's type would ignore.
func (d *declarer) checkKeys(f *config.Field, path string) {
	is := func(types ...config.Type) bool { return slices.Contains(types, f.Type) }
	numeric := is(config.TypeInteger, config.TypeNumber)
	scalar := numeric || is(config.TypeString, config.TypeBoolean)
	misplaced := map[string]bool{
		"fields":           f.Fields != nil && !is(config.TypeGroup),
		"default":          f.Default != nil && is(config.TypeGroup),
		"items":            f.Items != nil && !is(config.TypeArray, config.TypeMap),
		"key":              f.Key != "" && (!is(config.TypeArray) || f.Items == nil),
		"enum":             f.Enum != nil && !scalar,
		"enumTitles":       f.EnumTitles != nil && !scalar,
		"const":            f.Const != nil && (f.HoldsCredential() || is(config.TypeGroup)),
		"format":           f.Format != "" && !is(config.TypeString),
		"pattern":          f.Pattern != "" && !is(config.TypeString, config.TypeSecret),
		"minLength":        f.MinLength != nil && !is(config.TypeString),
		"maxLength":        f.MaxLength != nil && !is(config.TypeString),
		"minimum":          f.Minimum != nil && !numeric,
		"maximum":          f.Maximum != nil && !numeric,
		"exclusiveMinimum": f.ExclusiveMinimum != nil && !numeric,
		"exclusiveMaximum": f.ExclusiveMaximum != nil && !numeric,
		"multipleOf":       f.MultipleOf != nil && !numeric,
		"minProperties":    f.MinProperties != nil && !is(config.TypeMap),
		"maxProperties":    f.MaxProperties != nil && !is(config.TypeMap),
		"uniqueItems":      f.UniqueItems && !is(config.TypeArray),
		"minItems":         f.MinItems != nil && !is(config.TypeArray),
		"maxItems":         f.MaxItems != nil && !is(config.TypeArray),
		"parts":            f.Parts != nil && !is(config.TypeSecret),
		"sources":          f.Sources != nil && !f.IsCredential(),
		"onRotate":         f.OnRotate != "" && !f.IsCredential(),
		"immutable":        f.Immutable && !f.IsCredential(),
		"pullSecret":       f.PullSecret && !is(config.TypeRegistry),
		"dnsNames":         f.DNSNames != nil && !is(config.TypeTLS),
	}
	if f.Type == config.TypeGroup && f.Fields == nil {
		d.problems.Add(f.At(), path, "the field has no type", "add type, or fields to make it a group")
		return
	}
	for _, key := range slices.Sorted(maps.Keys(misplaced)) {
		if misplaced[key] {
			d.problems.Add(f.At(key), path+"."+key, key+" has no meaning for "+describeType(f), "remove it, or change the type")
		}
	}
}

func describeType(f *config.Field) string {
	if f.Type == config.TypeGroup {
		return "a group"
	}
	return "type " + string(f.Type)
}

func (d *declarer) checkConstraints(f *config.Field, path string) {
	if _, err := regexp.Compile(f.Pattern); err != nil {
		d.problems.Add(f.At("pattern"), path+".pattern", err.Error(), "write it in RE2 syntax")
	}
	if _, known := validator.Formats[f.Format]; f.Format != "" && !known {
		d.problems.Add(f.At("format"), path+".format", fmt.Sprintf("unknown format %q", f.Format), problem.Suggest(f.Format, slices.Sorted(maps.Keys(validator.Formats))))
	}
	if f.EnumTitles.Kind() == yamldoc.Scalar || f.EnumTitles.Kind() == yamldoc.List && len(f.EnumTitles.Items()) != len(f.Enum) {
		d.problems.Add(f.At("enumTitles"), path+".enumTitles", "the titles do not match enum", "give one title for each choice, or a map by value")
	}
}

func (d *declarer) checkCredential(f *config.Field, path string) {
	for _, part := range f.Parts {
		if !identifier.MatchString(part) {
			d.problems.Add(f.At("parts"), path+".parts", fmt.Sprintf("expressions could not name the part %q", part), "use letters, digits and _")
		}
		if sourcekind.Exists(part) {
			d.problems.Add(f.At("parts"), path+".parts", fmt.Sprintf("%q is the name of a source", part), "give the part another name")
		}
	}
	for _, kind := range f.Sources {
		if sourcekind.Exists(string(kind)) && !slices.Contains(f.AllowedSources(), kind) {
			d.problems.Add(f.At("sources"), path+".sources", fmt.Sprintf("%s does not suit type %s", kind, f.Type), "remove it")
		}
	}
	if f.Default.Kind() == yamldoc.Null {
		return
	}
	if kind, _ := sourcekind.Find(f, f.Default, path+".default", &d.problems); kind.IsInline() {
		d.problems.Add(f.At("default"), path+".default", "an Application is published, so it can neither hold a credential nor read one from the operator's machine", "use default: {generate: {}}, or a reference")
	}
}

// checkFormerPaths keeps two fields from sharing a Secret or a setting.
func (d *declarer) checkFormerPaths(s *scope) {
	owners := map[string]string{}
	for _, slot := range s.slots {
		owners[slot.path] = slot.declared
	}
	for _, slot := range s.slots {
		for _, former := range slot.field.RenamedFrom {
			if owner, taken := owners[former]; taken {
				d.problems.Add(slot.field.At("renamedFrom"), slot.declared+".renamedFrom", fmt.Sprintf("%q is also the path of %s", former, owner), "a former path cannot be used again; choose another name")
			}
			if strings.HasPrefix(former, "config.") {
				d.problems.Add(slot.field.At("renamedFrom"), slot.declared+".renamedFrom", "a former path does not start with config.", "write "+strings.TrimPrefix(former, "config."))
			}
			owners[former] = slot.declared
		}
	}
}
