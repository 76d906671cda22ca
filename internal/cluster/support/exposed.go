package support

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// An object under exposeIn lists the places that hold a credential. What a controller makes from it has the values and no such list,
// and keeps those values after a rotation.

// learnExposed finds the places in templates. If the Secrets cannot be read, it also takes the values from the objects.
func (v *values) learnExposed(objects listings) {
	for _, l := range objects {
		for _, o := range l.items {
			for _, place := range exposure.Of(o.Object).Places {
				v.exposed.Places = append(v.exposed.Places, inProducts(place)...)
				if value, isThere := place.Get(o.Object); isThere && v.unreadable != "" {
					v.others.Add(value)
					v.learnParts(value)
				}
			}
		}
	}
}

// inProducts returns a place in a template as the paths in the ReplicaSets, Jobs and pods that are made from it.
func inProducts(place exposure.Place) (places []exposure.Place) {
	if !place.IsInPodTemplate() {
		return nil
	}
	places = append(places, place)
	for i, step := range place.Path {
		if step.Field == "template" || step.Field == "jobTemplate" {
			places = append(places, exposure.Place{Path: place.Path[i+1:]})
		}
	}
	return places
}

// untraceable returns the objects that have a controller, or a controller's controller, which was not collected.
func (all listings) untraceable() map[types.UID]bool {
	controllers := map[types.UID]*metav1.OwnerReference{}
	for _, l := range all {
		for i := range l.items {
			controllers[l.items[i].GetUID()] = metav1.GetControllerOf(&l.items[i])
		}
	}
	untraceable := map[types.UID]bool{}
	for uid, controller := range controllers {
		for seen := []types.UID{uid}; controller != nil && !slices.Contains(seen, controller.UID); {
			seen = append(seen, controller.UID)
			next, isCollected := controllers[controller.UID]
			untraceable[uid] = !isCollected
			controller = next
		}
	}
	return untraceable
}

// withholdTemplate takes out what an object has from its controller's template, but for its labels.
func withholdTemplate(o *unstructured.Unstructured) {
	o.SetAnnotations(nil)
	if o.Object["spec"] != nil {
		o.Object["spec"] = manifest.Map{}
	}
}
