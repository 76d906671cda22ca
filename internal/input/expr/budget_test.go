package expr

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

func TestTheExpressionsOfATreeShareABudget(t *testing.T) {
	t.Setenv(limit.StepsVariable, "10000")
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	costly := "${{ " + ten + ".map(a, " + ten + ".map(b, a + b)).size() }}"
	for name, c := range map[string]struct {
		expression string
		copies     int
		refused    bool
	}{
		"one costly expression":   {costly, 1, false},
		"many costly expressions": {costly, 100, true},
		"many absent fields":      {"${{ config.note }}", 100, false},
		"a result that doubles":   {"${{ [1]" + strings.Repeat(".map(x, dyn([x, x]))", 40) + " }}", 1, true},
	} {
		tree := yamldoc.FromValue(slices.Repeat([]any{c.expression}, c.copies), problem.Position{File: "f"})
		_, err := newScope(t).Tree(tree, "values")
		if problem.Is(err, limit.ErrExceeded) != c.refused || !c.refused && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
		if problems, _ := errors.AsType[problem.List](err); len(problems) > 1 {
			t.Errorf("%s: the refusal is reported %d times", name, len(problems))
		}
	}
}

func TestEvaluationEndsWithTheBudgetsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	scope := newScope(t)
	scope.Budget = limit.NewBudget(ctx)
	if _, err := scope.Holds("true", problem.Position{}, "when"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
