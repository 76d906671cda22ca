package limit

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

func TestRunReturnsWhatTheWorkDoes(t *testing.T) {
	failure := errors.New("partly done")
	got, err := Run(t.Context(), func(context.Context) (int, error) { return 7, failure })
	if got != 7 || !errors.Is(err, failure) {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestRunTurnsAPanicIntoAnError(t *testing.T) {
	_, err := Run(t.Context(), func(context.Context) (int, error) { panic("boom") })
	if recovered, ok := errors.AsType[*PanicError](err); !ok || recovered.Cause != "boom" {
		t.Errorf("got %v", err)
	}
}

func TestTheBackstopEndsTheWorkBeforeRunReturns(t *testing.T) {
	t.Setenv(SecondsVariable, "0.001")
	ended := false
	_, err := Run(t.Context(), func(ctx context.Context) (int, error) {
		defer func() { ended = true }()
		for budget := NewBudget(ctx); ; {
			if err := budget.Charge(Cost{}); err != nil {
				return 0, err
			}
		}
	})
	if !errors.Is(err, ErrExceeded) || !strings.Contains(err.Error(), "more than 0.001 seconds") || !ended {
		t.Errorf("got %v, and the work has ended: %t", err, ended)
	}
}

func TestRunReportsItsContextInThePlaceOfTheWorksOwnWords(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Run(ctx, func(context.Context) (int, error) {
		cancel()
		return 0, errors.New("stopped")
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRunDoesNotWaitForeverForWorkThatIsBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		blocked := make(chan struct{})
		defer close(blocked)
		_, err := Run(ctx, func(context.Context) (int, error) {
			cancel()
			<-blocked
			return 0, nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
