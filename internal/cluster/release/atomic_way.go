package release

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
)

// A wayBack is how an atomic apply is undone if it fails.
type wayBack struct {
	// revision is the one to roll back to, or 0 for an uninstall.
	revision int
	// obstacle, if set, is why the apply must not be undone.
	obstacle string
	// before are the objects that were there before the apply, but for hooks.
	before apply.Live
}

// findWayBack must be called before the plan is carried out.
func (p *plan) findWayBack(ctx context.Context) (wayBack, error) {
	before := apply.Live{}
	if !p.record.state.IsInstalled() {
		// An uninstall searches the whole cluster, and would also find what a lost record listed and this render lacks.
		marked, err := p.engine.Sweep(ctx)
		if err != nil {
			return wayBack{}, err
		}
		maps.Copy(before, marked)
	}
	for _, c := range p.changes {
		switch {
		case c.IsHook():
			delete(before, c.ID)
		case c.Adopted:
			return wayBack{obstacle: describeTakeOver(c.ID)}, nil
		case c.Live != nil:
			before[c.ID] = c.Live
		}
	}
	if len(p.adoptedSecrets) > 0 {
		return wayBack{obstacle: describeTakeOver(apply.SecretID(p.Namespace, p.adoptedSecrets[0].Name))}, nil
	}
	back := chooseWayBack(p.record, before)
	state := p.record.state
	if floor := state.FloorAfter(p.input.Application); back.revision != 0 && upgradepath.IsBelow(state.RunningVersion(), floor) {
		back = wayBack{obstacle: fmt.Sprintf("version %s allows no rollback to %s", floor, state.RunningVersion())}
		p.journal.warn(problem.Problem{Field: "upgrade.rollback", Message: "this apply cannot be atomic: " + back.obstacle})
	}
	return back, nil
}

// chooseWayBack decides from the record, and from the objects that are there before the apply.
func chooseWayBack(r record, before apply.Live) wayBack {
	if r.isBehind() {
		return wayBack{obstacle: "no record says what ran before it"}
	}
	recorded := apply.NewInventory(r.state.Inventory)
	for _, id := range slices.SortedFunc(maps.Keys(before), apply.CompareIDs) {
		// Data outlives a rollback and an uninstall. A Secret that was handed over is still referred to.
		_, isRecorded := recorded[id]
		if !isRecorded && !id.HoldsData() && !slices.Contains(r.state.HandedOver, id) {
			return wayBack{obstacle: describeTakeOver(id)}
		}
	}
	if !r.state.IsInstalled() {
		return wayBack{before: before}
	}
	for _, revision := range slices.Backward(r.state.Revisions) {
		if revision.Operation == history.Uninstall {
			break // What came before was not running when this apply began.
		}
		if revision.CanBeRestored() {
			return wayBack{revision: revision.Number, before: before}
		}
	}
	return wayBack{obstacle: "no revision of this install has succeeded, and an uninstall would remove what earlier ones left running"}
}

func describeTakeOver(id apply.ID) string {
	return fmt.Sprintf("%s was there before it, and no earlier revision has it", id)
}

// hasReadyPods is false for nil, and for an object that is no workload.
func hasReadyPods(live *unstructured.Unstructured) bool {
	if live == nil {
		return false
	}
	return manifest.Get[int64](live.Object, "status", "readyReplicas") > 0 || manifest.Get[int64](live.Object, "status", "numberReady") > 0
}
