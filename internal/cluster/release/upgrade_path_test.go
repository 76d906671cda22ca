package release

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// stateAfter plays versions such as "1.0.0". A version that ends in ! allows no rollback, and one that starts with ~ has failed.
func stateAfter(versions string) *history.State {
	state := &history.State{}
	for text := range strings.FieldsSeq(versions) {
		next := history.Revision{Operation: history.Upgrade, Version: strings.Trim(text, "~!")}
		app := &config.Application{Version: next.Version, Upgrade: config.Upgrade{Rollback: new(!strings.HasSuffix(text, "!"))}}
		next.Floor = state.FloorAfter(app)
		if text == "uninstall" {
			next = history.Revision{Operation: history.Uninstall, Version: state.Latest().Version, Floor: state.Floor()}
		}
		state.Begin(history.Record{Revision: next}, 0)
		state.Latest().Outcome = history.Succeeded
		if strings.HasPrefix(text, "~") {
			state.Latest().Outcome = history.Failed
		}
	}
	return state
}

func TestWhichVersionMayFollowWhich(t *testing.T) {
	for name, c := range map[string]struct {
		history, to, from string
		move              move
		lostRevision      int
		refusal, warning  string
	}{
		"a first install":                {to: "3.0.0", from: ">=2.0.0"},
		"a step on the path":             {history: "1.0.0 2.0.0", to: "3.0.0", from: ">=2.0.0"},
		"a skipped stop":                 {history: "1.0.0", to: "3.0.0", from: ">=2.0.0", refusal: "install 2.0.0 first"},
		"a stop that has failed":         {history: "1.0.0 ~2.0.0", to: "3.0.0", from: ">=2.0.0", refusal: "is at 1.0.0"},
		"a stop that was rolled back":    {history: "1.0.0 2.0.0 1.0.0", to: "3.0.0", from: ">=2.0.0", refusal: "install 2.0.0 first"},
		"a rollback to a later version":  {history: "3.0.0 1.0.0", to: "3.0.0", from: "2.x", move: move{isRollback: true}, refusal: "install 2.0.0"},
		"the same version again":         {history: "3.0.0!", to: "3.0.0", from: "2.x"},
		"a second try":                   {history: "2.0.0 ~3.0.0!", to: "3.0.0", from: "2.x"},
		"data that an uninstall kept":    {history: "1.0.0 uninstall", to: "3.0.0", from: "2.x", refusal: "--delete-data"},
		"a version beyond the range":     {history: "2.7.0", to: "3.0.0", from: "~2.4", refusal: "can be installed over 2.7.0"},
		"a version that has no order":    {history: "nightly", to: "3.0.0", from: ">=2.0.0", refusal: "install 2.0.0 first"},
		"an install that never worked":   {history: "~1.0.0", to: "3.0.0", from: "2.x", warning: "has failed here"},
		"an adoption":                    {to: "3.0.0", from: "2.x", move: move{adopts: true}, warning: "is not known"},
		"a lost record":                  {lostRevision: 4, to: "3.0.0", from: "2.x", move: move{changesObjects: true}, refusal: "is not known"},
		"a lost record of this version":  {lostRevision: 4, to: "3.0.0", from: "2.x"},
		"a downgrade":                    {history: "1.9.0 1.10.0", to: "1.9.0", from: "1.8", warning: "older than 1.10.0"},
		"a rollback":                     {history: "1.0.0 2.0.0", to: "1.0.0", move: move{isRollback: true}},
		"a forbidden downgrade":          {history: "1.0.0 2.0.0!", to: "1.0.0", refusal: "2.0.0 allows no rollback"},
		"back from a failed migration":   {history: "1.0.0 ~2.0.0!", to: "1.0.0", refusal: "2.0.0 allows no rollback"},
		"back to a version of no order":  {history: "nightly 2.0.0!", to: "nightly", refusal: "not known to be a later one"},
		"on from there on purpose":       {history: "2.0.0! nightly", to: "nightly"},
		"back to the one-way version":    {history: "2.0.0! 3.0.0", to: "2.0.0", move: move{isRollback: true}},
		"back past it":                   {history: "2.0.0! " + strings.Repeat("3.0.0 ", 12), to: "1.0.0", refusal: "2.0.0 allows no rollback"},
		"back past it, after uninstall":  {history: "2.0.0! uninstall", to: "1.0.0", refusal: "2.0.0 allows no rollback"},
		"on from a downgrade on purpose": {history: "2.0.0! 1.0.0", to: "1.1.0"},
	} {
		t.Run(name, func(t *testing.T) {
			m := c.move
			m.record = record{state: stateAfter(c.history), newestRevision: c.lostRevision}
			m.to = &config.Application{Name: "shop", Version: c.to, Upgrade: config.Upgrade{From: c.from}}
			found := m.check()
			for kind, pair := range map[string][2]string{"refusal": {found.Problems.Error(), c.refusal}, "warning": {found.Warnings.Error(), c.warning}} {
				if got, want := pair[0], pair[1]; !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("got the %s %q, want %q", kind, got, want)
				}
			}
		})
	}
}
