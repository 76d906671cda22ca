package history

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// stateOf has a revision for each word: an outcome, or "uninstall" for one that succeeded.
func stateOf(words string) *State {
	state := newState()
	for i, word := range strings.Fields(words) {
		revision := Revision{Number: i + 1, Operation: Upgrade, Outcome: word}
		if word == Uninstall {
			revision.Operation = Uninstall
			revision.Outcome = Succeeded
		}
		state.Revisions = append(state.Revisions, Record{Revision: revision})
	}
	return state
}

func TestWhereARollbackGoes(t *testing.T) {
	cases := []struct {
		history     string
		asked, want int
		refusal     string
	}{
		{history: "succeeded succeeded", want: 1},
		{history: "succeeded succeeded pending", want: 2},
		{history: "succeeded failed failed", want: 1},
		{history: "succeeded uninstall", want: 1},
		{history: "succeeded failed succeeded", asked: 2, want: 2},
		{history: "failed succeeded", refusal: "no earlier revision succeeded"},
		{history: "succeeded uninstall succeeded", asked: 2, refusal: "those that are kept: 3, 1"},
	}
	for _, c := range cases {
		got, err := stateOf(c.history).RollbackTarget(c.asked)
		if got.Number != c.want || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s, asked for %d: got %d, %v", c.history, c.asked, got.Number, err)
		}
	}
}

func TestANewRevisionInterruptsAPendingOneAndReusesNoNumber(t *testing.T) {
	state := stateOf("succeeded pending")
	state.Begin(Record{}, 7)
	if state.Revisions[1].Outcome != Interrupted || state.LatestNumber() != 8 || state.Latest().Outcome != Pending {
		t.Errorf("got %+v", state.Revisions)
	}
}

func TestTheLastSuccessOutlivesAnyNumberOfFailures(t *testing.T) {
	state := stateOf("succeeded succeeded")
	for range 3 * maxRevisions {
		state.Begin(Record{}, 0)
	}
	target, err := state.RollbackTarget(0)
	if err != nil || target.Number != 2 || len(state.Revisions) != maxRevisions {
		t.Errorf("got revision %d of %d, %v", target.Number, len(state.Revisions), err)
	}
}

func TestACopiedStateListsNothingOfTheOriginals(t *testing.T) {
	state := &State{
		Namespace: "prod",
		Inventory: []apply.Entry{
			{ID: apply.SecretID("prod", "login"), UID: "uid"},
			{ID: apply.ID{Kind: "ClusterRole", Name: "reader"}},
			{ID: apply.SecretID("monitoring", "scrape")},
		},
		References: []apply.ID{apply.SecretID("prod", "theirs")},
	}
	state.moveTo("drill")
	want := &State{
		Namespace:  "drill",
		Inventory:  []apply.Entry{{ID: apply.SecretID("drill", "login")}},
		References: []apply.ID{apply.SecretID("drill", "theirs")},
	}
	if !reflect.DeepEqual(state, want) {
		t.Errorf("got %+v", state)
	}
}

func TestAStateWithoutANamespaceIsPlacedByItsInventory(t *testing.T) {
	state := &State{}
	for i, namespace := range []string{"", "", "", "monitoring", "prod", "prod"} {
		state.Inventory = append(state.Inventory, apply.Entry{ID: apply.SecretID(namespace, fmt.Sprint(i))})
	}
	for given, want := range map[string]string{"prod": "prod", "drill": "prod", "monitoring": "monitoring"} {
		if got := state.likeliestNamespace(given); got != want {
			t.Errorf("read in %s: got %s", given, got)
		}
	}
}
