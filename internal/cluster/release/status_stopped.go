package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// noteIfStopped tells of a workload that is scaled to 0, which Kubernetes calls ready.
// It stays ready only where the revision itself asks for no pods.
func (s *ObjectStatus) noteIfStopped(live *unstructured.Unstructured) {
	if live == nil || live.GroupVersionKind().Group != "apps" {
		return
	}
	if replicas, isSet, _ := unstructured.NestedInt64(live.Object, "spec", "replicas"); !isSet || replicas != 0 {
		return
	}
	s.Stopped = true
	writer := "someone"
	for _, entry := range kube.Managers(live, "spec", "replicas") {
		if entry.Manager == names.FieldManager || entry.Manager == names.PatchManager {
			s.Detail = "the config scales it to 0"
			return
		}
		writer = entry.Manager
	}
	s.Ready = false
	s.Detail = fmt.Sprintf("%s has scaled it to 0, so no pod runs", writer)
}
