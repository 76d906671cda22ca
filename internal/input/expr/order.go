package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// CEL goes through a map's keys in an order that changes from run to run, and the same input must give the same bytes.
// So each loop, such as that of map() or filter(), is given its range through a function that sorts those keys.

// inOrderFunction is a name that no expression can spell.
const inOrderFunction = "@inOrder"

func declareInOrder() cel.EnvOption {
	return cel.Function(inOrderFunction, cel.Overload("lanyard_inOrder", []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(inOrder)))
}

// inOrder returns the keys of a map, and anything else as it is.
func inOrder(value ref.Val) ref.Val {
	entries, isMap := value.(traits.Mapper)
	if !isMap {
		return value
	}
	var keys []ref.Val
	for each := entries.Iterator(); each.HasNext() == types.True; {
		keys = append(keys, each.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		return cmp.Or(cmp.Compare(fmt.Sprint(a.Value()), fmt.Sprint(b.Value())), cmp.Compare(a.Type().TypeName(), b.Type().TypeName()))
	})
	return types.NewRefValList(types.DefaultTypeAdapter, keys)
}

// orderLoops changes a checked expression in place.
func orderLoops(checked *ast.AST) {
	factory := ast.NewExprFactory()
	id := ast.MaxID(checked)
	ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind {
			return
		}
		id++
		loop := e.AsComprehension()
		ordered := factory.NewCall(id, inOrderFunction, loop.IterRange())
		e.SetKindCase(factory.NewComprehension(e.ID(), ordered, loop.IterVar(), loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
	}))
}
