package release

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

func TestAnAtomicApplyGoesBackOnlyToWhatWasThereBeforeIt(t *testing.T) {
	web := apply.ID{Group: "apps", Kind: "Deployment", Name: "web"}
	claim := apply.ID{Kind: "PersistentVolumeClaim", Name: "data"}
	tests := []struct {
		name string
		// revisions are each an operation and its outcome.
		revisions    []string
		newestSeen   int
		recorded     []apply.Entry
		before       apply.Live
		wantRevision int
		wantObstacle string
	}{
		{name: "a first install"},
		{name: "a first install over old data", before: apply.Live{claim: nil}},
		{name: "an install after an uninstall", revisions: []string{"install succeeded", "uninstall succeeded"}},
		{
			name:         "an upgrade",
			revisions:    []string{"install succeeded", "upgrade succeeded"},
			recorded:     []apply.Entry{{ID: web}},
			before:       apply.Live{web: nil},
			wantRevision: 2,
		},
		{name: "an upgrade after a failed one", revisions: []string{"install succeeded", "upgrade failed"}, wantRevision: 1},
		{name: "a second try of an install", revisions: []string{"install failed"}, wantObstacle: "has succeeded"},
		{
			name:         "a second try after an uninstall",
			revisions:    []string{"install succeeded", "uninstall succeeded", "install failed"},
			wantObstacle: "has succeeded",
		},
		{name: "objects that kubectl made", before: apply.Live{web: nil}, wantObstacle: "Deployment/web was there before"},
		{name: "a record that is behind", revisions: []string{"install succeeded"}, newestSeen: 2, wantObstacle: "no record"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			state := &history.State{Inventory: test.recorded}
			for i, text := range test.revisions {
				operation, outcome, _ := strings.Cut(text, " ")
				revision := history.Revision{Number: i + 1, Operation: operation, Outcome: outcome}
				state.Revisions = append(state.Revisions, history.Record{Revision: revision})
			}
			got := chooseWayBack(record{state: state, newestRevision: test.newestSeen}, test.before)
			obstacleFits := strings.Contains(got.obstacle, test.wantObstacle) && (got.obstacle == "") == (test.wantObstacle == "")
			if got.revision != test.wantRevision || !obstacleFits {
				t.Errorf("got revision %d and obstacle %q, want %d and %q", got.revision, got.obstacle, test.wantRevision, test.wantObstacle)
			}
		})
	}
}
