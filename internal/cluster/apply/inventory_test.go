package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func TestAnIntendedObjectKeepsItsOldDigestUntilItIsConfirmed(t *testing.T) {
	id := ID{Kind: "ConfigMap", Namespace: "prod", Name: "settings"}
	inventory := NewInventory([]Entry{{ID: id, Digest: "old"}})
	change := Change{Object: Object{ID: id, Desired: liveObject(id), Digest: "new"}, Owned: true}

	inventory.Intend(ChangeSet{change})
	if got := inventory[id]; got.Digest != "old" || got.UID != "" {
		t.Errorf("before the write: %+v", got)
	}
	change.Live = liveObject(id)
	inventory.Confirm(ChangeSet{change})
	if got := inventory[id]; got.Digest != "new" || got.UID != "uid" {
		t.Errorf("after the write: %+v", got)
	}
}

func TestOnlyAnUntouchedObjectIsAsRecorded(t *testing.T) {
	id := ID{Kind: "ConfigMap", Namespace: "prod", Name: "settings"}
	entry := Entry{ID: id, Seen: seenDigest(id, liveObject(id))}
	cases := map[string]struct {
		edit edit
		want bool
	}{
		"a new status":    {func(u *unstructured.Unstructured) { u.Object["status"] = "fine" }, true},
		"a restart stamp": {annotated(names.StampAnnotation, "x"), true},
		"new content":     {func(u *unstructured.Unstructured) { u.Object["data"] = manifest.Map{"a": "b"} }, false},
		"a new label":     {labelledAs("team", "theirs"), false},
		"a new UID":       {func(u *unstructured.Unstructured) { u.SetUID("other") }, false},
		"other fields":    {appliedByLanyard(), false},
	}
	for name, c := range cases {
		if got := entry.IsAsRecorded(liveObject(id, c.edit)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheRecordOfASecretSaysNothingOfItsValues(t *testing.T) {
	id := SecretID("prod", "login")
	if seenDigest(id, liveObject(id, withKeyFrom("x", "pw", "YQ=="))) != seenDigest(id, liveObject(id, withKeyFrom("x", "pw", "Yg=="))) {
		t.Error("the digest depends on the value")
	}
}

func TestAClaimIsAStatefulSetsOnlyByItsWholeName(t *testing.T) {
	prefixes := ClaimPrefixes(parse(t, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}"))
	for claim, want := range map[string]bool{"data-db-0": true, "data-db-12": true, "data-db-backup-0": false, "data-db-": false, "logs-db-0": false} {
		if got := IsClaimOf(prefixes, claim); got != want {
			t.Errorf("%s: got %v", claim, got)
		}
	}
}
