package apply

import (
	"maps"
	"slices"
	"testing"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func TestAKeyThatWasRotatedSinceTheDiffIsNotWrittenBack(t *testing.T) {
	desired := manifest.Map{"rotated": "old", "changed": "new", "same": "x", "deleted": "y"}
	compared := manifest.Map{"rotated": "old", "changed": "old", "same": "x", "deleted": "y"}
	now := manifest.Map{"rotated": "theirs", "changed": "theirs", "same": "x"}
	want := manifest.Map{"changed": "new", "same": "x", "deleted": "y"}
	if got := withoutKeysChangedSince(desired, compared, now); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestASharedObjectKeepsTheMarkOfWhoeverMadeIt(t *testing.T) {
	id := ID{Kind: "Namespace", Name: "tools"}
	theirs := Owner{Namespace: "other", Name: "blog"}.Mark(id)
	change := Change{Object: Object{ID: id, Desired: liveObject(id, ofInstallation("shop"))}}
	engine := &Engine{owner: shop()}
	if got := annotationOf(engine.body(change), names.OwnerAnnotation); got != shop().Mark(id) {
		t.Errorf("a new object has the mark %q", got)
	}

	change.Live = liveObject(id, marked(theirs), ofInstallation("blog"))
	body := engine.body(change)
	if annotationOf(body, names.OwnerAnnotation) != theirs || labelOf(body, names.InstallationLabel) != "blog" {
		t.Errorf("another's object is sent as %v", body)
	}
	if labelOf(change.Desired, names.InstallationLabel) != "shop" {
		t.Error("the rendered object was changed")
	}
}

func TestHooksRunByWeightAndThenByName(t *testing.T) {
	hook := func(name, weight string, on helmrelease.HookEvent) Change {
		id := ID{Kind: "Job", Name: name}
		desired := liveObject(id, annotated(helmrelease.HookWeightAnnotation, weight))
		return Change{Object: Object{ID: id, Component: "main", Desired: desired, HookEvents: []helmrelease.HookEvent{on}}}
	}
	all := ChangeSet{
		hook("late", "10", helmrelease.HookPreUpgrade),
		hook("b", "no number", helmrelease.HookPreUpgrade),
		hook("other", "0", helmrelease.HookPostUpgrade),
		hook("a", "0", helmrelease.HookPreUpgrade),
		hook("early", "-5", helmrelease.HookPreUpgrade),
	}
	var got []string
	for _, c := range all.Hooks("main", helmrelease.HookPreUpgrade) {
		got = append(got, c.Name)
	}
	if !slices.Equal(got, []string{"early", "a", "b", "late"}) {
		t.Errorf("got %v", got)
	}
}

func TestWhenAnObjectIsReady(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: x}, "
	cases := map[string]struct {
		live         string
		done, failed bool
	}{
		"a Job that runs":      {job + "status: {active: 1}}", false, false},
		"a Job that is done":   {job + "status: {conditions: [{type: Complete, status: 'True'}]}}", true, false},
		"a Job that failed":    {job + "status: {conditions: [{type: Failed, status: 'True'}]}}", false, true},
		"a suspended Job":      {job + "spec: {suspend: true}}", true, false},
		"a new Deployment":     {"{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}}", false, false},
		"a kind with no state": {"{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}", true, false},
	}
	for name, c := range cases {
		live := parse(t, c.live)
		if got := ready(Change{Object: Object{ID: IDOf(live)}, Live: live}); got.Done != c.done || got.Failed != c.failed {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
