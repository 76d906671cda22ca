// Package expr compiles and evaluates the CEL in `when` and `${{ }}`.
//
// To CEL a credential is a string, and at run time it is a marker. A check at
// compile time keeps it from being compared or measured, so that no result
// depends on the marker's content.
package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// maxCost bounds one evaluation, in CEL's units: about a second at worst.
const maxCost = 1_000_000

// An Env compiles expressions over one Application's config. It is safe for concurrent use.
type Env struct {
	cel *cel.Env
	// root is the same environment without the variable `item`.
	root     *cel.Env
	provider *provider
	// programs has each compiled *program by its source.
	programs sync.Map
}

// NewEnv declares config, installation, app and cluster.
func NewEnv(fields config.Fields) (*Env, error) { return newEnv(fields, builtins(), nil) }

func newEnv(fields, variables config.Fields, more []cel.EnvOption) (*Env, error) {
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	p := &provider{Provider: registry, objects: map[string]*object{}}
	options := append(slices.Concat(functions(), more), cel.CustomTypeProvider(p), cel.CrossTypeNumericComparisons(true), ext.Strings())
	for _, variable := range append(variables, &config.Field{Name: "config", Fields: fields}) {
		options = append(options, cel.Variable(variable.Name, p.declare(variable.Name, variable.Fields)))
	}
	env, err := cel.NewEnv(options...)
	return &Env{cel: env, root: env, provider: p}, err
}

// WithItem returns an Env in which `item` is one item of the array or map declared at path.
// It hides the item of any array around that one.
func (e *Env) WithItem(path string) (*Env, error) {
	env, err := e.root.Extend(cel.Variable("item", types.NewObjectType(typeName(path+"[]"))))
	return &Env{cel: env, root: e.root, provider: e.provider}, err
}

// A program is one compiled expression.
type program struct {
	cel.Program
	result *types.Type
	// credential says that the result may hold a marker.
	credential bool
	reads      []Read
}

// A compileError is a fault in an expression's text.
type compileError struct{ message, remedy string }

func (e *compileError) Error() string { return e.message }

func (e *Env) compile(source string) (*program, error) {
	if cached, ok := e.programs.Load(source); ok {
		return cached.(*program), nil
	}
	ast, issues := e.cel.Compile(source)
	if issues.Err() != nil {
		return nil, e.explain(source, issues.Errors()[0].Message)
	}
	credential, err := taintOf(ast.NativeRep(), e.provider)
	if err != nil {
		return nil, err
	}
	reads := readsOf(ast.NativeRep().Expr())
	orderLoops(ast.NativeRep())
	runnable, err := e.cel.Program(ast, cel.CostLimit(maxCost))
	if err != nil {
		return nil, err
	}
	p := &program{Program: runnable, result: ast.OutputType(), credential: credential, reads: reads}
	e.programs.Store(source, p)
	return p, nil
}

var undefinedName = regexp.MustCompile(`^(undefined field|undeclared reference to) '([^']*)'`)

// explain adds a remedy to one of CEL's messages. CEL has no types for its errors, so this reads their text.
func (e *Env) explain(source, message string) error {
	err := &compileError{
		message: fmt.Sprintf("in %q: %s", problem.Shorten(source), strings.TrimSuffix(message, " (in container '')")),
		remedy:  "correct the expression; it is CEL",
	}
	match := undefinedName.FindStringSubmatch(message)
	switch {
	case match == nil:
	case match[1] == "undefined field":
		err.remedy = "declare the field, or correct its name"
		if siblings := e.siblings(source, match[2]); len(siblings) > 0 {
			err.remedy = problem.Suggest(match[2], siblings)
		}
	case strings.Contains(source, match[2]+"("):
		err.remedy = problem.Suggest(match[2], functionNames())
	default:
		err.remedy = problem.Suggest(match[2], append(builtins().Names(), "config"))
	}
	return err
}

// siblings returns the fields that could stand where name does in source.
func (e *Env) siblings(source, name string) []string {
	if match := regexp.MustCompile(`([\w.]+)\.` + regexp.QuoteMeta(name) + `\b`).FindStringSubmatch(source); match != nil {
		if parent := e.provider.objects[typeName(match[1])]; parent != nil {
			return parent.fields.Names()
		}
	}
	for _, o := range e.provider.objects {
		if closest := problem.Closest(name, o.fields.Names()); closest != "" && strings.HasSuffix(o.path, "[]") {
			return []string{closest}
		}
	}
	return nil
}

// located turns an error of this package into a problem.
func located(at problem.Position, field string, err error) error {
	var (
		compile   *compileError
		absent    *AbsentError
		cancelled interpreter.EvalCancelledError
	)
	switch {
	case limit.Abandoned(err):
		var problems problem.List
		problems.AddError(at, field, err)
		return errors.Join(problems, err)
	case errors.As(err, &compile):
		return problem.New(at, field, compile.message, compile.remedy)
	case errors.As(err, &cancelled):
		return problem.New(at, field, fmt.Sprintf("the expression costs more than the limit of %d steps", maxCost),
			"nest fewer loops in it, or have it make less text")
	case errors.As(err, &absent):
		const remedy = "set it, or guard the expression: has() tests whether a field is set, " +
			"and source() whether a service account stands in for it"
		return errors.Join(problem.New(at, field, "the expression reads "+absent.Field+", which has no value", remedy), absent)
	}
	return problem.New(at, field, err.Error(), "correct the expression, or the values that it reads")
}
