package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/render"
)

// A record is the stored state, checked against the live objects. The state may be lost, or older than they are.
type record struct {
	state *history.State
	// inventory has the state's entries, and one for each object that was found by its owner mark alone.
	inventory apply.Inventory
	// previous is the latest revision's config. It is nil if there is none, if it is lost, or if the state is behind.
	previous *history.Config
	// newestRevision is the highest that has written a live object.
	newestRevision int
	condition      history.Condition
}

// isBehind reports whether a revision has been applied that the state does not know of.
func (r record) isBehind() bool { return r.newestRevision > r.state.LatestNumber() }

// lacksLatestConfig is isBehind that stays true after an uninstall has removed the objects that show it.
func (r record) lacksLatestConfig() bool {
	latest := r.state.Latest()
	return r.isBehind() || latest != nil && latest.Outdated
}

func (r record) describeBehind() string {
	if !r.isBehind() {
		return "the installation's record lacks the revisions that came just before its uninstall"
	}
	if r.state.Latest() == nil {
		return fmt.Sprintf("the installation's record is lost, and its objects were last written by revision %d", r.newestRevision)
	}
	return fmt.Sprintf("the installation's record ends at revision %d, but its objects were written by revision %d",
		r.state.LatestNumber(), r.newestRevision)
}

// checkRecord compares the state with some of the live objects. At any sign that it is incomplete, it searches the cluster.
func (op operation) checkRecord(ctx context.Context, state *history.State, live apply.Live) (record, error) {
	condition, err := op.records().Check(ctx, state)
	if err != nil {
		return record{}, err
	}
	marked := op.engine.Marked(live)
	isLost := state.Latest() == nil && len(live) > 0
	found := newRecord(state, condition, marked)
	if isLost || condition.HasUnknown || found.isBehind() || len(found.inventory) > len(state.Inventory) {
		return op.searchForRecord(ctx, state, condition)
	}
	return op.withPrevious(ctx, found)
}

// searchForRecord completes the state with every object in the cluster that has the installation's mark.
func (op operation) searchForRecord(ctx context.Context, state *history.State, condition history.Condition) (record, error) {
	marked, err := op.engine.Sweep(ctx)
	if err != nil {
		return record{}, err
	}
	return op.withPrevious(ctx, newRecord(state, condition, marked))
}

func (op operation) withPrevious(ctx context.Context, found record) (_ record, err error) {
	if !found.lacksLatestConfig() {
		found.previous, err = op.records().LatestConfig(ctx, found.state)
	}
	return found, err
}

func newRecord(state *history.State, condition history.Condition, marked apply.Live) record {
	inventory := apply.NewInventory(state.Inventory)
	for _, entry := range marked.Entries() {
		_, isRecorded := inventory[entry.ID]
		if !isRecorded && !slices.Contains(state.HandedOver, entry.ID) {
			inventory[entry.ID] = entry
		}
	}
	return record{state: state, inventory: inventory, newestRevision: marked.NewestRevision(), condition: condition}
}

// installedComponents returns the digest of each component that is installed, which decides the hooks that it runs.
// Where the state is behind, the objects tell which components are installed, but not in which version.
func (r record) installedComponents(objects []apply.Object, marked apply.Live) map[string]string {
	installed := maps.Clone(r.state.Components)
	if !r.isBehind() {
		return installed
	}
	for _, o := range objects {
		// What holds data is also there after an uninstall.
		if o.Component != "" && marked[o.ID] != nil && !o.IsHook() && !o.HoldsData() {
			installed[o.Component] = history.Unfinished
		}
	}
	return installed
}

// ErrNotInstalled says that an installation has no state.
var ErrNotInstalled = errors.New("no record of an installation")

// existingState fails where nothing is recorded.
func (r Release) existingState(ctx context.Context) (*history.State, error) {
	state, err := r.records().Load(ctx)
	if err == nil && state.Latest() == nil {
		return nil, fmt.Errorf("namespace %s has %w named %s\n  %s", r.Namespace, ErrNotInstalled, r.Name,
			"only `lanyard apply` keeps one; if it is lost, apply the Installation, which finds its objects again")
	}
	return state, err
}

// conclude records how the latest revision ended, also after an interrupt. It returns the failure, or else its own.
func (op operation) conclude(ctx context.Context, r record, credentials []render.Credential, failure error) error {
	state, inventory := r.state, r.inventory
	if errors.Is(context.Cause(ctx), kube.ErrLeaseLost) {
		return cmp.Or(failure, kube.ErrLeaseLost) // The state may be another operation's by now.
	}
	state.Inventory = inventory.Entries()
	state.Latest().Outcome = history.Succeeded
	if failure != nil {
		state.Latest().Outcome = history.Failed
		op.explain(ctx, &state.Latest().Revision, credentials, failure)
	}
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return cmp.Or(failure, op.records().SaveAndTidy(ctx, state))
}
