package expr

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// A Host gives meaning to the markers of one render.
type Host interface {
	// Describe tells of the credential that a marker is a part of.
	Describe(marker string) (Part, bool)
	// Encode returns a marker for the text's encoded form; for plain text, that form itself.
	Encode(text string, encoding recipe.Encoding) string
	// Admit is called with each string that an expression yields, and with the text before that string in
	// its scalar. It returns the string to use in its place. It may return an *AbsentError.
	Admit(before, text string, reads []Read) (string, error)
}

// A RotationHost is the Host of a rotation Job.
type RotationHost interface {
	Host
	// Previous returns the marker of the value in use, given that of the new value. It is false for any other text.
	Previous(marker string) (string, bool)
}

// A Part is what expressions may know of one part of a credential.
type Part struct {
	Field, Source, Secret, Key, Account string
}

// hostVariable carries the Host to functions, so that one program serves every render.
const hostVariable = "@host"

func functionNames() []string {
	return []string{"has", "base64", "sha256", "bcrypt", "htpasswd", "urlescape", "source", "secretName", "secretKey", "serviceAccountName", "previous", "fromYaml"}
}

func functions() []cel.EnvOption {
	options := []cel.EnvOption{
		cel.Variable(hostVariable, cel.DynType),
		declareInOrder(),
		cel.Macros(cel.GlobalMacro(operators.Has, 1, hasAlongPath)),
		cel.Function("fromYaml", cel.Overload("lanyard_fromYaml", []*cel.Type{cel.StringType}, cel.DynType, cel.UnaryBinding(fromYAML))),
	}
	return slices.Concat(options,
		hosted("base64", 1, cel.StringType, func(_ Host, args []ref.Val) ref.Val {
			return types.String(base64.StdEncoding.EncodeToString([]byte(stringOf(args[0]))))
		}),
		encoder("sha256", recipe.SHA256),
		encoder("bcrypt", recipe.Bcrypt),
		encoder("urlescape", recipe.URL),
		hosted("htpasswd", 2, cel.StringType, func(host Host, args []ref.Val) ref.Val {
			return types.String(stringOf(args[0]) + ":" + host.Encode(stringOf(args[1]), recipe.Bcrypt))
		}),
		describer("source", cel.DynType, func(p Part) string { return p.Source }),
		describer("secretName", cel.DynType, func(p Part) string { return p.Secret }),
		describer("secretKey", cel.StringType, func(p Part) string { return p.Key }),
		describer("serviceAccountName", cel.DynType, func(p Part) string { return p.Account }),
		hosted("previous", 1, cel.StringType, previous),
	)
}

func previous(host Host, args []ref.Val) ref.Val {
	job, isJob := host.(RotationHost)
	if !isJob {
		return types.NewErr("previous() works only in the Job that a field names under rotation")
	}
	marker, isRotated := job.Previous(stringOf(args[0]))
	if !isRotated {
		return types.NewErr("previous() takes the field that this Job rotates, or one of its parts, as it is")
	}
	return types.String(marker)
}

// fromYAML reads a map or a list. Any other text stays as it was typed, and an empty one has no value.
func fromYAML(text ref.Val) ref.Val {
	node, err := yamldoc.Parse("fromYaml()", []byte(stringOf(text)))
	switch {
	case strings.TrimSpace(stringOf(text)) == "":
		return types.WrapErr(&AbsentError{Field: "the text of fromYaml()"})
	case err != nil:
		return types.NewErr("the text is no YAML: %v", err)
	case node.Kind() != yamldoc.Map && node.Kind() != yamldoc.List:
		return text
	}
	return types.DefaultTypeAdapter.NativeToValue(node.Value())
}

// hasAlongPath makes has(a.b.c) false where a.b is absent, where CEL's own has() fails.
func hasAlongPath(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	if args[0].Kind() != ast.SelectKind {
		return nil, f.NewError(args[0].ID(), "has() takes a field, as in has(config.tls)")
	}
	s := args[0].AsSelect()
	test := f.NewPresenceTest(s.Operand(), s.FieldName())
	if s.Operand().Kind() != ast.SelectKind {
		return test, nil
	}
	parent, err := hasAlongPath(f, nil, []ast.Expr{f.Copy(s.Operand())})
	return f.NewCall(operators.LogicalAnd, parent, test), err
}

// hosted declares a function that gets the Host before its arguments. A macro adds the Host to each call.
func hosted(name string, arity int, argument *cel.Type, call func(Host, []ref.Val) ref.Val) []cel.EnvOption {
	addHost := func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
		return f.NewCall(name, append([]ast.Expr{f.NewIdent(hostVariable)}, args...)...), nil
	}
	signature := append([]*cel.Type{cel.DynType}, slices.Repeat([]*cel.Type{argument}, arity)...)
	binding := cel.FunctionBinding(func(args ...ref.Val) ref.Val { return call(args[0].Value().(Host), args[1:]) })
	return []cel.EnvOption{
		cel.Macros(cel.GlobalMacro(name, arity, addHost)),
		cel.Function(name, cel.Overload("lanyard_"+name, signature, cel.StringType, binding)),
	}
}

func encoder(name string, encoding recipe.Encoding) []cel.EnvOption {
	return hosted(name, 1, cel.StringType, func(host Host, args []ref.Val) ref.Val {
		return types.String(host.Encode(stringOf(args[0]), encoding))
	})
}

// describer declares a function that returns one fact about a credential, and never its value.
func describer(name string, argument *cel.Type, pick func(Part) string) []cel.EnvOption {
	return hosted(name, 1, argument, func(host Host, args []ref.Val) ref.Val {
		for _, marker := range markersOf(args[0].Value()) {
			part, isMarker := host.Describe(marker)
			if !isMarker {
				continue
			}
			if fact := pick(part); fact != "" {
				return types.String(fact)
			}
			return types.WrapErr(&AbsentError{Field: name + "(" + part.Field + ")"})
		}
		return types.NewErr("%s() takes a credential field, or one of its parts, as it is", name)
	})
}

func markersOf(value any) []string {
	parts, isObject := value.(map[string]any)
	if !isObject {
		parts = map[string]any{"": value}
	}
	var markers []string
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		markers = append(markers, fmt.Sprint(parts[name]))
	}
	return markers
}

func stringOf(value ref.Val) string {
	text, _ := value.Value().(string)
	return text
}

// hostValue lets a Host pass through CEL.
type hostValue struct{ host Host }

func (h hostValue) ConvertToNative(reflect.Type) (any, error) { return h.host, nil }
func (h hostValue) ConvertToType(ref.Type) ref.Val            { return h }
func (h hostValue) Equal(ref.Val) ref.Val                     { return types.False }
func (h hostValue) Type() ref.Type                            { return types.DynType }
func (h hostValue) Value() any                                { return h.host }
