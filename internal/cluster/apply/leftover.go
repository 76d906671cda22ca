package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// IsLeftOver reports whether one of the installation's live objects has outlived an earlier install, as data does.
// Such an object counts as left over unless the record says that the present install has made it.
func (inv Inventory) IsLeftOver(live *unstructured.Unstructured) bool {
	id := IDOf(live)
	outlivesUninstall := id.HoldsData() || manifest.PolicyOf(live.Object).OutlivesUninstall
	return outlivesUninstall && !inv[id].isOfThisInstall()
}

// isOfThisInstall is false for the zero Entry.
func (e Entry) isOfThisInstall() bool {
	return e.Kind != "" && !e.Retained && !e.Unrecorded && !e.Inherited
}

// IntendSynced records a Secret that a recipe makes, as Intend does for other objects. live is nil if it does not exist.
func (inv Inventory) IntendSynced(id ID, live *unstructured.Unstructured) {
	inv[id] = Entry{ID: id, Version: "v1", Inherited: live != nil && inv.IsLeftOver(live)}
}
