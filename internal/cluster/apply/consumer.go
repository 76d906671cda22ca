package apply

import (
	"context"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// awaitsFirstConsumer is true of a volume claim that stays Pending until a pod uses it, which may be days away.
// Once the scheduler has chosen a node for such a pod, the claim has to bind like any other.
func (e *Engine) awaitsFirstConsumer(ctx context.Context, claim *unstructured.Unstructured) bool {
	isUntouched := manifest.Get[string](claim.Object, "status", "phase") == "Pending" &&
		manifest.Get[string](claim.Object, "spec", "volumeName") == "" &&
		annotationOf(claim, "volume.kubernetes.io/selected-node") == "" &&
		claim.GetDeletionTimestamp() == nil
	className := annotationOf(claim, "volume.beta.kubernetes.io/storage-class")
	if className == "" {
		className = manifest.Get[string](claim.Object, "spec", "storageClassName")
	}
	if !isUntouched || className == "" {
		return false
	}
	class, err := kube.Fetch(ctx, func() (*storagev1.StorageClass, error) {
		return e.clients.Typed.StorageV1().StorageClasses().Get(ctx, className, metav1.GetOptions{})
	})
	if apierrors.IsForbidden(err) {
		// A user whose rights end at the namespace can still read what the volume controller says of the claim.
		options := metav1.ListOptions{FieldSelector: "reason=WaitForFirstConsumer,involvedObject.uid=" + string(claim.GetUID())}
		events, err := e.clients.Typed.CoreV1().Events(claim.GetNamespace()).List(ctx, options)
		return err == nil && len(events.Items) > 0
	}
	return err == nil && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}
