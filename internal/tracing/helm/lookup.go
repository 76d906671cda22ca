package helm

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

// A lookupProvider answers the lookups of one execution.
type lookupProvider struct{ execution *execution }

func (p lookupProvider) GetClientFor(apiVersion, _ string) (client dynamic.NamespaceableResourceInterface, namespaced bool, err error) {
	if apiVersion == meterVersion {
		return p.execution.client, false, nil
	}
	return emptyCluster{}, false, nil
}

// An emptyCluster has lookup find nothing, as under `helm template`.
type emptyCluster struct {
	// The engine calls only Get and List.
	dynamic.NamespaceableResourceInterface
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

// A meterClient answers the lookup with which an instrumented template starts.
type meterClient struct {
	emptyCluster
	execution *execution
	// found has the answer for each template that has started before, by its encoded entry.
	found map[string]*unstructured.Unstructured
}

// Get charges for the template that the name describes, and returns an object that holds the template's meter.
func (c *meterClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	object := c.found[name]
	if object == nil {
		entered, ok := decodeEntry(name)
		if !ok {
			return nil, notFound()
		}
		object = &unstructured.Unstructured{Object: map[string]any{"meter": &meter{execution: c.execution, entry: entered}}}
		c.found[name] = object
	}
	object.Object["meter"].(*meter).enter()
	return object, nil
}
