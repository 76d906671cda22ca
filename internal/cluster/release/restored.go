package release

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// A restore by kubectl loses the record of which fields of an object are Lanyard's. The history can tell again.

// renderings are those that the live objects may have been applied from.
type renderings struct {
	byObject map[apply.ID][]*unstructured.Unstructured
	// isComplete is false if a revision that may have written an object is lost.
	isComplete bool
}

// earlierRenderings renders the revisions back to the last that succeeded. Any of them may have written an object.
func (op operation) earlierRenderings(ctx context.Context, r record) renderings {
	found := renderings{byObject: map[apply.ID][]*unstructured.Unstructured{}, isComplete: !r.isBehind()}
	for _, revision := range slices.Backward(r.state.Revisions) {
		want, err := op.renderRevision(ctx, revision)
		if err != nil {
			found.isComplete = false
			continue
		}
		for _, o := range want.Objects {
			found.byObject[o.ID] = append(found.byObject[o.ID], o.Desired)
		}
		if revision.CanBeRestored() {
			break
		}
	}
	return found
}

// warnOfUnknownFields names the restored objects in which Lanyard cannot tell its old fields from anyone else's, and so leaves both.
func warnOfUnknownFields(changes apply.ChangeSet, earlier func() renderings) (warnings problem.List) {
	var restored []string
	for _, c := range changes {
		if c.Component != "" && !c.IsHook() && c.WasRestored() && apply.ToolOf(c.Live) == "" {
			restored = append(restored, c.String())
		}
	}
	if len(restored) == 0 || earlier().isComplete {
		return nil
	}
	warnings.Add(problem.Position{}, "",
		"the history that these restored objects came from is lost, so a field that only an earlier version set stays: "+
			problem.Shorten(strings.Join(restored, ", ")),
		"if this is not the version that was backed up, compare them with the output of `lanyard render`")
	return warnings
}
