package apply

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A chart leaves some fields for a controller to fill in. Setting them back would start a fight with that controller.

// isController goes by the manager's name, which is all that the API server records of who made a change.
func isController(entry metav1.ManagedFieldsEntry) bool {
	tools := []string{names.FieldManager, "kubectl", "helm", "k9s", "headlamp", "dashboard", "mozilla", "node-fetch", "curl"}
	manager := strings.ToLower(entry.Manager)
	return manager != "oc" && !slices.ContainsFunc(tools, func(tool string) bool { return strings.HasPrefix(manager, tool) })
}

// mayBeFilled is true of the objects that controllers commonly write to, so that they are read again just before a write.
func (c Change) mayBeFilled() bool {
	takesCABundle := c.Group == "admissionregistration.k8s.io" || c.Group == "apiregistration.k8s.io"
	return c.Live != nil && (takesCABundle || c.isCustom() || c.scaledBy != "" || isAggregatedRole(c.Desired))
}

func isAggregatedRole(u *unstructured.Unstructured) bool {
	return IDOf(u).Is("rbac.authorization.k8s.io", "ClusterRole") && u.Object["aggregationRule"] != nil
}

// withFilledFields returns a copy of the body that does not undo what controllers have filled in.
func (c Change) withFilledFields(body *unstructured.Unstructured) *unstructured.Unstructured {
	// Which of a Secret's keys stay is the caller's to say, in KeptKeys.
	if c.Live == nil || c.IsSecret() {
		return body
	}
	body = body.DeepCopy()
	owned := ownershipOf(c.Live)
	restored := restorers(c.Live)
	controllers := fieldsOf(c.Live, func(entry metav1.ManagedFieldsEntry) bool {
		return isController(entry) && !slices.Contains(restored, entry.Manager)
	})
	filling{asksForCA: asksForCA(body)}.keep(body.Object, c.Live.Object, owned, controllers)
	if isAggregatedRole(body) {
		leave(body.Object, c.Live.Object, owned, "rules")
	}
	if c.scaledBy != "" {
		leave(body.Object, c.Live.Object, owned, replicasPath(c.Live)...)
	}
	return body
}

// asksForCA is true of an object whose annotations have an injector replace any caBundle.
func asksForCA(u *unstructured.Unstructured) bool {
	for key, value := range u.GetAnnotations() {
		isRequest := strings.HasPrefix(key, "cert-manager.io/inject-") || key == "service.beta.openshift.io/inject-cabundle"
		if isRequest && value != "false" {
			return true
		}
	}
	return false
}

// A filling finds the fields that a rendering leaves empty and the live object has a value for.
type filling struct{ asksForCA bool }

func (f filling) keep(rendered, live manifest.Map, owned ownership, controllers fieldSet) {
	for key, value := range rendered {
		field := owned.field(key)
		switch {
		case isEmpty(live[key]):
		case key == "caBundle" && f.isPlaceholder(value, field):
			// Whoever wrote it: a chart's own Job often does so with kubectl.
			leave(rendered, live, owned, key)
		case isEmpty(value) && field.own == nil && controllers.field(key) != nil:
			delete(rendered, key)
		default:
			f.keep(manifest.Get[manifest.Map](value), manifest.Get[manifest.Map](live, key), field, controllers.field(key))
			f.keepInItems(manifest.Maps(value), manifest.Get[[]any](live, key), field, controllers.field(key))
		}
	}
}

func (f filling) keepInItems(rendered []manifest.Map, live []any, owned ownership, controllers fieldSet) {
	if owned.all.hasItems() {
		held := owned.all.byStep(live)
		for _, item := range rendered {
			if step := owned.all.stepTo(item); len(held[step]) == 1 {
				f.keep(item, manifest.Get[manifest.Map](held[step][0]), owned.step(step), controllers.step(step))
			}
		}
		return
	}
	// The list is owned as a whole, so only an item's place and name tell which live one it is.
	for i, item := range rendered[:min(len(rendered), len(live))] {
		if manifest.Get[string](item, "name") == manifest.Get[string](live[i], "name") {
			f.keep(item, manifest.Get[manifest.Map](live[i]), ownership{}, nil)
		}
	}
}

func (f filling) isPlaceholder(caBundle any, owned ownership) bool {
	// Kubebuilder's manifests have a line break, from when the field could not be empty.
	const lineBreak = "Cg=="
	return isEmpty(caBundle) || caBundle == lineBreak || f.asksForCA && owned.own == nil
}

// leave keeps the live value of a field. It leaves the field out if another manager holds it.
// Otherwise it repeats the value, since the API server removes a field that its only manager leaves out.
func leave(rendered, live manifest.Map, owned ownership, path ...string) {
	value := manifest.Get[any](live, path...)
	if value == nil {
		return
	}
	for _, key := range path {
		owned = owned.field(key)
	}
	last := len(path) - 1
	parent := manifest.Ensure(rendered, path[:last]...)
	if owned.others != nil {
		delete(parent, path[last])
	} else {
		parent[path[last]] = value
	}
}

// withCededFields returns Lanyard's fields as they were before controllers took those that an apply leaves to them.
func withCededFields(live *unstructured.Unstructured) manifest.Map {
	owned := ownershipOf(live)
	fields := manifest.Map(owned.own)
	addCABundles(fields, owned.others)
	if isAggregatedRole(live) {
		manifest.Ensure(fields, "f:rules")
	}
	if scalerOf(live) != "" {
		parent := fields
		for _, key := range replicasPath(live) {
			parent = manifest.Ensure(parent, "f:"+key)
		}
	}
	return fields
}

func addCABundles(own manifest.Map, others fieldSet) {
	for step := range others {
		if step == "f:caBundle" {
			manifest.Ensure(own, step)
		} else if inner := manifest.Get[manifest.Map](own, step); inner != nil {
			addCABundles(inner, others.step(step))
		}
	}
}
