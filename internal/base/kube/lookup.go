package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Finder reads objects as a chart's lookup names them.
type Finder struct {
	Clients *Clients
	APIs    *APIs
}

// Find returns the object of that name, or all of the kind if there is no name. A kind that is not served has none.
func (f Finder) Find(ctx context.Context, apiVersion, kind, namespace, name string) ([]unstructured.Unstructured, error) {
	resource, isServed := f.APIs.Resources[schema.FromAPIVersionAndKind(apiVersion, kind)]
	if !isServed || resource.Namespaced && namespace == "" && name != "" {
		return nil, nil
	}
	if !resource.Namespaced {
		namespace = ""
	}
	client := f.Clients.Dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
	if name == "" {
		list, err := Fetch(ctx, func() (*unstructured.UnstructuredList, error) { return client.List(ctx, metav1.ListOptions{}) })
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	}
	object, err := FetchOne(ctx, func() (*unstructured.Unstructured, error) { return client.Get(ctx, name, metav1.GetOptions{}) })
	if object == nil {
		return nil, err
	}
	return []unstructured.Unstructured{*object}, nil
}
