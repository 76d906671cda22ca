package lookup

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// WithMadeOnce adds to an upgrade's documents those of the install that the chart leaves out only because they exist.
//
// Helm would leave such a Secret behind with its values. Here it has to stay rendered, for its credentials to be kept current.
func (v *View) WithMadeOnce(upgrade []manifest.Document) []manifest.Document {
	all := slices.Clone(upgrade)
	for _, document := range v.own.documents {
		if slices.Contains(upgrade, document) {
			continue
		}
		objects, _ := document.Parse() // A fault that the upgrade does not have is of no concern.
		if len(objects) != 1 || !v.isMadeOnce(objects[0]) {
			continue
		}
		o := objects[0]
		at := Query{APIVersion: manifest.Get[string](o.Content, "apiVersion"), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}
		if find(upgrade, at, v.Namespace) == nil {
			all = append(all, document)
		}
	}
	return all
}

func (v *View) isMadeOnce(o *manifest.Object) bool {
	wasLookedUp := slices.ContainsFunc(v.asked, func(q Query) bool { return q.Name != "" && q.Finds(o, v.Namespace) })
	helmLeavesIt := o.IsHook() || manifest.PolicyOf(o.Content).OutlivesUpgrade
	if holdsData(o) {
		return wasLookedUp || helmLeavesIt
	}
	// Helm would delete it in one upgrade, and create it again in the next.
	return wasLookedUp && !helmLeavesIt && o.Kind() != "Job"
}
