package rotation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// When an upgrade's pods never become ready, those of the template before it go on running. Going back to that
// template starts no new pod. So a workload's stamp keeps the values of each template whose pods may still run.

// mostEarlierTemplates bounds the stamp. The oldest are kept, since it is their pods that have been ready.
const mostEarlierTemplates = 10

// A replacedTemplate is what a workload had before an apply.
type replacedTemplate struct {
	digest string
	// wasRolledOut says that no pod of a still earlier template was left.
	wasRolledOut bool
}

// AppliedWorkload summarises a workload that an apply has written. before is nil for one that is new.
func AppliedWorkload(after, before runtime.Object) Workload {
	w := NewWorkload(after)
	earlier := NewWorkload(before)
	w.Fresh = w.template != earlier.template
	if w.Fresh && before != nil {
		w.replaced = &replacedTemplate{digest: earlier.template, wasRolledOut: isRolledOut(before)}
	}
	return w
}

// isRolledOut reports whether all of a workload's pods are of its present template.
func isRolledOut(object runtime.Object) bool {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.UpdatedReplicas >= o.Status.Replicas
	case *appsv1.StatefulSet:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.UpdatedReplicas >= o.Status.Replicas
	case *appsv1.DaemonSet:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.UpdatedNumberScheduled >= o.Status.CurrentNumberScheduled
	}
	return false
}

// earlierTemplates returns what the stamp is to keep as Earlier. If the workload has
// gone back to one of those templates, survivors are the values that its pods were started with.
func (w Workload) earlierTemplates() (earlier map[string]map[string]string, survivors map[string]string) {
	earlier = map[string]map[string]string{}
	if w.replaced == nil || !w.replaced.wasRolledOut {
		maps.Copy(earlier, w.stamp.Earlier)
	}
	if w.replaced != nil && !w.replaced.wasRolledOut && w.stamp.Template == w.template {
		// The apply that left this template was killed before it wrote the stamp.
		earlier[w.template] = w.stamp.Values
	}
	survivors = earlier[w.template]
	delete(earlier, w.template)
	if w.replaced != nil && earlier[w.replaced.digest] == nil && len(earlier) < mostEarlierTemplates {
		earlier[w.replaced.digest] = w.stamp.Values
	}
	return earlier, survivors
}

// digestOf leaves out the annotation that a restart changes.
func digestOf(template corev1.PodTemplateSpec) string {
	template.Annotations = maps.Clone(template.Annotations)
	delete(template.Annotations, rotationAnnotation)
	text, _ := json.Marshal(template) // It came from the API server.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
