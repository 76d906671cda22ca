package helm

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

// checkpoint is the start of an action that prints nothing, and fails once the render's
// context has ended. lookup is the one function through which a template can ask that.
const checkpoint = `{{if lookup "" "" "" ""}}{{end`

// An emptyCluster has lookup find nothing, as under `helm template`.
type emptyCluster struct {
	// The engine calls only Get and List.
	dynamic.NamespaceableResourceInterface
	ctx context.Context
}

func (c emptyCluster) GetClientFor(_, _ string) (client dynamic.NamespaceableResourceInterface, namespaced bool, err error) {
	return c, false, c.ctx.Err()
}

func (emptyCluster) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	return nil, notFound()
}

func (emptyCluster) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, notFound()
}

func notFound() error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonNotFound}}
}
