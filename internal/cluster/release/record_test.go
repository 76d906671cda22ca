package release

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

func writtenBy(revision string, ids ...apply.ID) apply.Live {
	live := apply.Live{}
	for _, id := range ids {
		live[id] = &unstructured.Unstructured{}
		live[id].SetAnnotations(map[string]string{names.RevisionAnnotation: revision})
	}
	return live
}

func stateAt(revision int) *history.State {
	return &history.State{Revisions: []history.Record{{Revision: history.Revision{Number: revision}}}, Components: map[string]string{"main": "digest"}}
}

func TestARecordGainsTheMarkedObjectsButNotThoseHandedOver(t *testing.T) {
	recorded, unrecorded, handedOver := apply.SecretID("prod", "a"), apply.SecretID("prod", "b"), apply.SecretID("prod", "c")
	state := stateAt(2)
	state.Inventory = []apply.Entry{{ID: recorded, Digest: "kept"}}
	state.HandedOver = []apply.ID{handedOver}
	got := newRecord(state, history.Condition{}, writtenBy("2", recorded, unrecorded, handedOver)).inventory
	if len(got) != 2 || got[recorded].Digest != "kept" || !got[unrecorded].Unrecorded {
		t.Errorf("got %+v", got)
	}
}

func TestAComponentsDigestIsNotBelievedOnceTheStateIsBehind(t *testing.T) {
	web := apply.ID{Group: "apps", Kind: "Deployment", Name: "web"}
	claim := apply.ID{Kind: "PersistentVolumeClaim", Name: "data"}
	objects := []apply.Object{{ID: web, Component: "main"}, {ID: claim, Component: "uninstalled"}}
	for revision, want := range map[string]string{"2": "digest", "3": history.Unfinished} {
		live := writtenBy(revision, web, claim)
		got := newRecord(stateAt(2), history.Condition{}, live).installedComponents(objects, live)
		if !maps.Equal(got, map[string]string{"main": want}) {
			t.Errorf("written by revision %s: got %v", revision, got)
		}
	}
}
