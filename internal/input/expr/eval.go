package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A Scope is what expressions are evaluated in.
type Scope struct {
	Env       *Env
	Host      Host
	Variables map[string]any
	// ForHelm gives results as a chart expects them. An absent credential is a
	// null, so that the chart's default does not come back, and numbers are floats.
	ForHelm bool
	// Budget is charged for each expression and its result. If it is nil, each tree, text or condition gets one of its own.
	Budget *limit.Budget
}

// bytesPerValue is about what one value of a result takes in a list or a map.
const bytesPerValue = 64

// budgeted returns a Scope that has a Budget.
func (s Scope) budgeted() Scope {
	if s.Budget == nil {
		s.Budget = limit.NewBudget(context.Background())
	}
	return s
}

// With returns a Scope that has one more variable.
func (s Scope) With(name string, value any) Scope {
	s.Variables = maps.Clone(s.Variables)
	s.Variables[name] = value
	return s
}

// CheckCondition type-checks a `when`, and returns what it reads. An empty one always holds.
func (e *Env) CheckCondition(source string, at problem.Position, field string) ([]Read, error) {
	p, err := e.condition(source)
	if err != nil {
		return nil, located(at, field, err)
	}
	return p.reads, nil
}

func (e *Env) condition(source string) (*program, error) {
	if source == "" {
		return &program{}, nil
	}
	// A condition needs no ${{ }}, but may have them.
	if spans, err := scan(strings.TrimSpace(source)); err == nil && isOneExpression(spans) {
		source = spans[0].text
	}
	p, err := e.compile(source)
	if err == nil && p.result.Kind() != types.BoolKind {
		return nil, &compileError{
			message: fmt.Sprintf("the condition %q is a %s, not true or false", source, p.result),
			remedy:  "compare it, or test it with has()",
		}
	}
	return p, err
}

// Holds evaluates a `when`.
func (s Scope) Holds(source string, at problem.Position, field string) (bool, error) {
	if source == "" {
		return true, nil
	}
	p, err := s.Env.condition(source)
	if err != nil {
		return false, located(at, field, err)
	}
	value, err := s.budgeted().run(p, "")
	if err != nil {
		return false, located(at, field, err)
	}
	return value == true, nil
}

// Text evaluates the expressions within a text.
func (s Scope) Text(text string, at problem.Position, field string) (string, error) {
	spans, err := scan(text)
	if err != nil {
		return "", located(at, field, err)
	}
	text, err = s.budgeted().interpolate(spans)
	if err != nil {
		return "", located(at, field, err)
	}
	return text, nil
}

func (s Scope) interpolate(spans []span) (string, error) {
	var out strings.Builder
	for _, span := range spans {
		if !span.expression {
			out.WriteString(span.text)
			continue
		}
		p, err := s.Env.compile(span.text)
		if err != nil {
			return "", err
		}
		value, err := s.run(p, out.String())
		if err != nil {
			return "", err
		}
		switch value := value.(type) {
		case float64:
			out.WriteString(strconv.FormatFloat(value, 'f', -1, 64))
		case string, bool, int64:
			fmt.Fprint(&out, value)
		default:
			return "", notText(span.text)
		}
	}
	return out.String(), nil
}

func notText(source string) error {
	return &compileError{
		message: fmt.Sprintf("%q is not a single value, so it cannot stand within text", source),
		remedy:  "name one of its fields or parts, or join() it",
	}
}

// run evaluates a program. The text that comes before its result in the same scalar is passed on to Host.Admit.
func (s Scope) run(p *program, before string) (any, error) {
	// A budget that has run out must not pay for one more expression before it says so.
	if err := s.Budget.Charge(limit.Cost{Steps: 1}); err != nil {
		return nil, err
	}
	result, details, err := p.Eval(s.With(hostVariable, hostValue{host: s.Host}).Variables)
	steps := uint64(maxCost) // CEL gives no cost for an evaluation that it has cut short.
	if cost := details.ActualCost(); cost != nil {
		steps = min(*cost, maxCost)
	}
	if err := cmp.Or(s.Budget.Charge(limit.Cost{Steps: int64(steps)}), err); err != nil {
		return nil, err
	}
	return s.native(result, p, before)
}

// native converts a result to the types of decoded JSON.
func (s Scope) native(value ref.Val, p *program, before string) (any, error) {
	// A list that holds another twice, forty levels deep, costs CEL next to nothing, and is terabytes once it is converted.
	text, _ := value.(types.String)
	if err := s.Budget.Charge(limit.Cost{Steps: 1, Bytes: bytesPerValue + int64(len(text))}); err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case types.String:
		return s.Host.Admit(before, string(value), p.reads)
	case types.Int:
		// From a million on, a template prints a float as 1e+06.
		if s.ForHelm && -1e6 < value && value < 1e6 {
			return float64(value), nil
		}
		return int64(value), nil
	case types.Bool, types.Double:
		return value.Value(), nil
	case types.Uint:
		return int64(value), nil
	case types.Null:
		return nil, nil
	case traits.Mapper:
		return s.nativeMap(value, p)
	case traits.Lister:
		return s.nativeList(value, p)
	}
	return nil, fmt.Errorf("YAML cannot hold a %s: convert it with string()", value.Type().TypeName())
}

// nativeList leaves out the items that have no value.
func (s Scope) nativeList(value traits.Lister, p *program) (any, error) {
	list := []any{}
	for items := value.Iterator(); items.HasNext() == types.True; {
		item, err := s.native(items.Next(), p, "")
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

// nativeMap leaves out the entries that have no value, or makes them null for Helm.
func (s Scope) nativeMap(value traits.Mapper, p *program) (any, error) {
	values := map[string]any{}
	for keys := value.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, err := s.Host.Admit("", fmt.Sprint(key.Value()), p.reads)
		if err != nil {
			return nil, err
		}
		item, err := s.native(value.Get(key), p, "")
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		if err == nil || s.ForHelm {
			values[name] = item
		}
	}
	return values, nil
}

func isAbsent(err error) bool {
	var absent *AbsentError
	return errors.As(err, &absent)
}
