package adopt

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// HelmRevision returns the last revision of the Helm release that a component adopts, or 0 if that cannot be told.
// A chart may name a Job after the revision, so the count must go on from there.
func (a Adopter) HelmRevision(ctx context.Context, component string, changes apply.ChangeSet) int {
	release := ""
	for _, c := range changes {
		if c.Adopted && c.Component == component && release == "" {
			release = c.Live.GetAnnotations()[apply.HelmReleaseAnnotation]
		}
	}
	if release == "" {
		return 0
	}
	client := a.Clients.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(a.Owner.Namespace)
	list, err := kube.Fetch(ctx, func() (*metav1.PartialObjectMetadataList, error) {
		return client.List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	})
	if err != nil {
		return 0
	}
	last := 0
	for _, record := range list.Items {
		number, _ := strconv.Atoi(record.Labels["version"]) // Helm wrote it.
		last = max(last, number)
	}
	return last
}
