package limit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

func TestABudgetRefusesTheFirstChargePastALimit(t *testing.T) {
	for name, c := range map[string]struct {
		variable, setting string
		fits, oneMore     Cost
		want              string
	}{
		"steps by default": {fits: Cost{Steps: defaultSteps}, oneMore: Cost{Steps: 1}, want: "set " + StepsVariable},
		"bytes by default": {fits: Cost{Bytes: defaultMebibytes << 20}, oneMore: Cost{Bytes: 1}, want: "set " + MebibytesVariable},
		"fewer steps":      {StepsVariable, "10", Cost{Steps: 10}, Cost{Steps: 1}, "more than 10 steps"},
		"more steps":       {StepsVariable, "1e9", Cost{Steps: 1e9}, Cost{Steps: 1}, "more than 1000000000 steps"},
		"fewer bytes":      {MebibytesVariable, "0.5", Cost{Bytes: 1 << 19}, Cost{Bytes: 1}, "more than 0.5 MiB"},
		"more bytes":       {MebibytesVariable, "4096", Cost{Bytes: 4 << 30}, Cost{Bytes: 1}, "more than 4096 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv(c.variable, c.setting)
			}
			budget := NewBudget(t.Context())
			if err := budget.Charge(c.fits); err != nil {
				t.Fatalf("work at the limit: %v", err)
			}
			if err := budget.Charge(c.oneMore); !errors.Is(err, ErrExceeded) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if err := budget.Charge(Cost{}); !errors.Is(err, ErrExceeded) {
				t.Errorf("after a refusal: got %v", err)
			}
			if err := Check(t.Context(), c.fits); err != nil {
				t.Errorf("one budget's work counted against another: %v", err)
			}
		})
	}
}

func TestAHugeSettingDoesNotOverflow(t *testing.T) {
	t.Setenv(MebibytesVariable, "1e30")
	if err := Check(t.Context(), Cost{Bytes: 1 << 40}); err != nil {
		t.Error(err)
	}
}

func TestASettingMustBeAPositiveNumber(t *testing.T) {
	for _, variable := range []string{StepsVariable, MebibytesVariable, SecondsVariable} {
		for _, setting := range []string{"lots", "0", "-1", "NaN", "8s"} {
			t.Run(variable+"="+setting, func(t *testing.T) {
				t.Setenv(variable, setting)
				_, runErr := Run(t.Context(), func(context.Context) (int, error) { return 0, nil })
				for _, err := range []error{Check(t.Context(), Cost{}), runErr} {
					if err == nil || !strings.Contains(err.Error(), variable+` is "`+setting+`"`) || Abandoned(err) {
						t.Errorf("got %v", err)
					}
				}
			})
		}
	}
}

func TestABudgetEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	budget := NewBudget(ctx)
	cancel()
	if err := budget.Charge(Cost{Steps: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestParsingCostsMoreForManyValuesThanForLongText(t *testing.T) {
	long := ParseCost(strings.Repeat("xx", 1000))
	many := ParseCost(strings.Repeat("x,", 1000))
	if want := (Cost{Bytes: 2000}); long != want {
		t.Errorf("long text: got %v, want %v", long, want)
	}
	if want := (Cost{Steps: 1000, Bytes: 2000 + 1000*bytesPerValue}); many != want {
		t.Errorf("many values: got %v, want %v", many, want)
	}
}

func TestAbandonedGoesByTheErrorsType(t *testing.T) {
	var listed problem.List
	listed.AddError(problem.Position{File: "a.yaml"}, "", Exceeded("too much"))
	for name, c := range map[string]struct {
		err  error
		want bool
	}{
		"a limit":              {Exceeded("too much"), true},
		"a wrapped limit":      {fmt.Errorf("chart: %w", Exceeded("too much")), true},
		"a limit in a problem": {listed, true},
		"a cancelled context":  {context.Canceled, true},
		"a deadline":           {context.DeadlineExceeded, true},
		"the same words":       {errors.New(ErrExceeded.Error()), false},
		"a panic":              {&PanicError{Cause: "boom"}, false},
		"no error":             {nil, false},
	} {
		if got := Abandoned(c.err); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
