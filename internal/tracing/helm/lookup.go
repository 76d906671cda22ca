package helm

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A lookupProvider answers the lookups of one execution.
type lookupProvider struct{ execution *execution }

func (p lookupProvider) GetClientFor(apiVersion, kind string) (client dynamic.NamespaceableResourceInterface, namespaced bool, err error) {
	if apiVersion == meterVersion {
		return p.execution.client, false, nil
	}
	return lookupClient{execution: p.execution, apiVersion: apiVersion, kind: kind}, true, nil
}

// A lookupClient passes the lookups of one kind on to the Release. If that answers none, it finds nothing, as under `helm template`.
type lookupClient struct {
	// The engine calls only Namespace, Get and List.
	dynamic.NamespaceableResourceInterface
	execution                   *execution
	apiVersion, kind, namespace string
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c lookupClient) find(name string) ([]manifest.Map, error) {
	if c.execution.lookup == nil {
		return nil, notFound()
	}
	found, err := c.execution.lookup(c.apiVersion, c.kind, c.namespace, name)
	if err == nil && len(found) == 0 {
		return nil, notFound()
	}
	return found, err
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	found, err := c.find(name)
	if err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: found[0]}, nil
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.find("")
	isEmptyList := apierrors.IsNotFound(err) && c.execution.isConnected
	if err != nil && !isEmptyList {
		return nil, err
	}
	list := &unstructured.UnstructuredList{Object: manifest.Map{"apiVersion": c.apiVersion, "kind": c.kind + "List"}}
	for _, object := range found {
		list.Items = append(list.Items, unstructured.Unstructured{Object: object})
	}
	return list, nil
}

func notFound() error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Reason: metav1.StatusReasonNotFound}}
}

// A meterClient answers the lookup with which an instrumented template starts.
type meterClient struct {
	// The engine calls only Get and List.
	dynamic.NamespaceableResourceInterface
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

// List serves a chart that asks for the meter's API version itself.
func (c *meterClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, notFound()
}
