package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

func TestWhichObjectsAreLeftOverFromAnEarlierInstall(t *testing.T) {
	for name, test := range map[string]struct {
		kind, policy string
		entry        *Entry
		want         bool
	}{
		"a claim of this install":           {kind: "PersistentVolumeClaim", entry: &Entry{}},
		"a claim that was kept":             {kind: "PersistentVolumeClaim", entry: &Entry{Retained: true}, want: true},
		"a claim that is rendered again":    {kind: "PersistentVolumeClaim", entry: &Entry{Inherited: true}, want: true},
		"a claim that is on no record":      {kind: "PersistentVolumeClaim", want: true},
		"a claim found by its mark":         {kind: "PersistentVolumeClaim", entry: &Entry{Unrecorded: true}, want: true},
		"an object with a resource policy":  {kind: "ConfigMap", policy: "keep", entry: &Entry{Retained: true}, want: true},
		"an object that an uninstall takes": {kind: "ConfigMap"},
	} {
		live := &unstructured.Unstructured{}
		live.SetAPIVersion("v1")
		live.SetKind(test.kind)
		live.SetName("data")
		if test.policy != "" {
			live.SetAnnotations(map[string]string{manifest.PolicyAnnotation: test.policy})
		}
		inventory := Inventory{}
		if test.entry != nil {
			test.entry.ID = IDOf(live)
			inventory[IDOf(live)] = *test.entry
		}
		if got := inventory.IsLeftOver(live); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
