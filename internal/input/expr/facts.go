package expr

import (
	"reflect"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lanyard-dev/lanyard/config"
)

// NewEnvWithFacts is NewEnv for a check's require. Its cluster also has the facts that only a live cluster can give.
// No other expression sees those, so that a render never depends on them.
func NewEnvWithFacts(fields config.Fields) (*Env, error) {
	variables := builtins()
	cluster := variables.Get("cluster")
	cluster.Fields = append(cluster.Fields, factFields()...)
	return newEnv(fields, variables, factFunctions())
}

func factFields() config.Fields {
	flag := func(name string) *config.Field { return &config.Field{Name: name, Type: config.TypeBoolean} }
	amounts := func(name string) *config.Field {
		return &config.Field{Name: name, Type: config.TypeMap, Items: &config.Field{Type: config.TypeNumber}}
	}
	node := append(stringFields("name", "architecture", "os", "kubeletVersion", "kernelVersion", "containerRuntime"),
		flag("ready"),
		flag("schedulable"),
		&config.Field{Name: "labels", Type: config.TypeMap},
		&config.Field{Name: "taints", Type: config.TypeArray},
		amounts("capacity"),
		amounts("allocatable"),
	)
	storageClass := append(stringFields("name", "provisioner"), flag("isDefault"), flag("allowVolumeExpansion"))
	return append(stringFields("version", "distribution"),
		&config.Field{Name: "resources", Type: config.TypeArray},
		&config.Field{Name: "nodes", Type: config.TypeArray, Items: &config.Field{Fields: node}},
		&config.Field{Name: "storageClasses", Type: config.TypeArray, Items: &config.Field{Fields: storageClass}},
	)
}

func factFunctions() []cel.EnvOption {
	text := cel.StringType
	return []cel.EnvOption{
		cel.Function("quantity", cel.Overload("lanyard_quantity", []*cel.Type{text}, cel.DoubleType, cel.UnaryBinding(quantity))),
		ofAmounts("sum", sum),
		ofAmounts("min", slices.Min),
		ofAmounts("max", slices.Max),
		cel.Function("versionIn", cel.Overload("lanyard_versionIn", []*cel.Type{text, text}, cel.BoolType, cel.BinaryBinding(versionIn))),
		cel.ASTValidators(literalCheck{}),
	}
}

// literalCheck finds a quantity or a range that is written out and wrong. The vendor then hears of it, and not a customer.
type literalCheck struct{}

func (literalCheck) Name() string { return "lanyard.literals" }

func (literalCheck) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	tryLastArgument := map[string]func(ref.Val) ref.Val{
		"quantity":  quantity,
		"versionIn": func(wanted ref.Val) ref.Val { return versionIn(types.String("1.0.0"), wanted) },
	}
	for _, found := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		call := found.AsCall()
		try := tryLastArgument[call.FunctionName()]
		if try == nil {
			continue
		}
		last := call.Args()[len(call.Args())-1]
		if last.Kind() != ast.LiteralKind {
			continue
		}
		if result := try(last.AsLiteral()); types.IsError(result) {
			issues.ReportErrorAtID(last.ID(), "%v", result)
		}
	}
}

func quantity(text ref.Val) ref.Val {
	amount, err := resource.ParseQuantity(stringOf(text))
	if err != nil {
		return types.NewErr("%q is no quantity such as 500m or 8Gi", stringOf(text))
	}
	return types.Double(amount.AsApproximateFloat64())
}

// ofAmounts declares a function of a list of numbers. It gives 0 for an empty list, as when a filter has left no node.
func ofAmounts(name string, reduce func([]float64) float64) cel.EnvOption {
	call := func(list ref.Val) ref.Val {
		amounts, err := list.ConvertToNative(reflect.TypeFor[[]float64]())
		if err != nil {
			return types.WrapErr(err)
		}
		if len(amounts.([]float64)) == 0 {
			return types.Double(0)
		}
		return types.Double(reduce(amounts.([]float64)))
	}
	return cel.Function(name, cel.Overload("lanyard_"+name, []*cel.Type{cel.ListType(cel.DoubleType)}, cel.DoubleType, cel.UnaryBinding(call)))
}

func sum(amounts []float64) (total float64) {
	for _, amount := range amounts {
		total += amount
	}
	return total
}

// versionIn drops a suffix such as -eks-1a2b or a kernel's -generic, which a range would take for a pre-release.
func versionIn(text, wanted ref.Val) ref.Val {
	parsed, err := version.ParseGeneric(stringOf(text))
	if err != nil {
		return types.NewErr("%q is no version", stringOf(text))
	}
	constraint, err := semver.NewConstraint(stringOf(wanted))
	if err != nil {
		return types.NewErr("%q is no version range such as >=1.29", stringOf(wanted))
	}
	return types.Bool(constraint.Check(semver.New(uint64(parsed.Major()), uint64(parsed.Minor()), uint64(parsed.Patch()), "", "")))
}
