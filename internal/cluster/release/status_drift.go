package release

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// findDrift returns the objects that an apply of the latest revision would change back, each with what has changed.
//
// An object that is just as it was recorded has not drifted. Any other is compared with the revision by a dry run.
// Where that cannot be had, as for a user who may only read, an object has drifted if Lanyard has lost fields of it.
func (op operation) findDrift(ctx context.Context, r record, entries []apply.Entry, live apply.Live) map[apply.ID]string {
	drift := map[apply.ID]string{}
	var suspects []apply.Entry
	for _, entry := range entries {
		object := live[entry.ID]
		// Someone may rotate an inline field's Secret, and a derived one is judged by the preview of a sync.
		isOwnSecret := entry.IsSecret() && entry.Component == "" && (object == nil || object.GetLabels()[names.RoleLabel] != string(names.Recipe))
		if object != nil && !isOwnSecret && entry.Digest != "" && !entry.IsAsRecorded(object) {
			suspects = append(suspects, entry)
		}
	}
	if len(suspects) == 0 {
		return drift
	}
	changes := op.dryRunLatest(ctx, r.state)
	for _, entry := range suspects {
		change := changes[entry.ID]
		isComparable := change.Digest == entry.Digest && (change.Merged != nil || change.Action == event.Unchanged)
		owner, isMarked := apply.MarkedOwner(entry.Kind, live[entry.ID])
		switch {
		case isMarked && owner != op.Owner && !entry.IsShared():
			drift[entry.ID] = fmt.Sprintf("it now belongs to the installation %s in namespace %s", owner.Name, owner.Namespace)
		case isComparable && change.Action != event.Unchanged:
			drift[entry.ID] = describeDrift(apply.Content(change.Live), apply.Content(change.Merged))
		case !isComparable && entry.HasLostFields(live[entry.ID]):
			drift[entry.ID] = "someone has changed fields that Lanyard applied"
		}
	}
	return drift
}

// dryRunLatest returns what an apply of the latest revision would do to each object, as far as that can be found out.
func (op operation) dryRunLatest(ctx context.Context, state *history.State) map[apply.ID]apply.Change {
	want, err := op.renderRevision(ctx, *state.Latest())
	if err != nil {
		return nil
	}
	compared, err := op.compare(ctx, want, state)
	if err != nil {
		return nil
	}
	changes := map[apply.ID]apply.Change{}
	for _, change := range compared.changes {
		if !change.IsHook() {
			changes[change.ID] = change
		}
	}
	return changes
}

// describeDrift names the fields in which two objects differ, and shows no value. It is empty if there is none.
func describeDrift(live, wanted manifest.Map) string {
	const mostNamed = 3
	paths := differingPaths(live, wanted, nil)
	switch {
	case len(paths) == 0:
		return ""
	case len(paths) > mostNamed:
		return fmt.Sprintf("someone has changed %s and %d more", strings.Join(paths[:mostNamed], ", "), len(paths)-mostNamed)
	}
	return "someone has changed " + strings.Join(paths, ", ")
}

func differingPaths(a, b any, path manifest.Path) (paths []string) {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	mapA, mapB := manifest.Get[manifest.Map](a), manifest.Get[manifest.Map](b)
	listA, listB := manifest.Get[[]any](a), manifest.Get[[]any](b)
	switch {
	case mapA != nil && mapB != nil:
		both := maps.Clone(mapA)
		maps.Copy(both, mapB)
		for _, key := range manifest.SortedKeys(both) {
			paths = append(paths, differingPaths(mapA[key], mapB[key], path.Key(key))...)
		}
	case listA != nil && len(listA) == len(listB):
		for i := range listA {
			paths = append(paths, differingPaths(listA[i], listB[i], path.Item(i, listB[i]))...)
		}
	default:
		paths = []string{path.String()}
	}
	return paths
}
