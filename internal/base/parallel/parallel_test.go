package parallel

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"testing"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	var items []string
	var want []int
	for i := range 1000 {
		items = append(items, strconv.Itoa(i))
		want = append(want, i)
	}
	if got, err := Map(t.Context(), items, strconv.Atoi); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheErrorIsThatOfTheFirstItemThatFails(t *testing.T) {
	got, err := Map(t.Context(), []string{"1", "first", "3", "second"}, strconv.Atoi)
	if failed, ok := errors.AsType[*strconv.NumError](err); !ok || failed.Num != "first" || got != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNothingIsConvertedOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Map(ctx, []int{1, 2}, func(item int) (int, error) {
		t.Errorf("item %d was converted", item)
		return item, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStartedWorkGivesItsErrorOrItsPanicToWhoeverWaits(t *testing.T) {
	refused := errors.New("refused")
	if err := Start(func() error { return refused })(); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
	if err := Start(func() error { panic("broken") })(); err == nil {
		t.Error("the panic is lost")
	}
}
