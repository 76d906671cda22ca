package apply

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Sweep finds the owner's objects by their marks, where the inventory cannot be trusted to list them all.
// It costs a request for each kind that the cluster serves. It sees only what the user may list.
func (e *Engine) Sweep(ctx context.Context) (Live, error) {
	var mutex sync.Mutex
	live := Live{}
	err := kube.Each(ctx, e.listableKinds(), func(ctx context.Context, resource kube.Resource) error {
		list := func(namespace string) (*unstructured.UnstructuredList, error) {
			return kube.Fetch(ctx, func() (*unstructured.UnstructuredList, error) {
				return e.client(resource, namespace).List(ctx, e.labelled())
			})
		}
		found, err := list(metav1.NamespaceAll)
		if apierrors.IsForbidden(err) && resource.Namespaced {
			found, err = list(e.owner.Namespace)
		}
		if cannotBeListed(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", resource.Resource, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for i := range found.Items {
			live[IDOf(&found.Items[i])] = &found.Items[i]
		}
		return nil
	})
	own := e.Marked(live)
	for id, object := range live {
		// What a GitOps tool has applied from the installation's output has no mark. Elsewhere, only the agent's roles say whose they are.
		isAtHome := id.Namespace == e.owner.Namespace
		isAgentsRole := id.Name == names.Object(e.owner.Name, names.Agent, e.owner.Namespace)
		if isAtHome && IsSynced(object) || (isAtHome || isAgentsRole) && ToolOf(object) != "" {
			own[id] = object
		}
	}
	return own, err
}

func cannotBeListed(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err)
}

// listableKinds returns one version of each kind that can be listed and deleted. Events are left out, as there are very many.
func (e *Engine) listableKinds() []kube.Resource {
	seen := map[schema.GroupKind]bool{}
	var resources []kube.Resource
	for _, kind := range e.apis.Stored {
		if kind.Kind != "Event" && !seen[kind.GroupKind()] {
			seen[kind.GroupKind()] = true
			resources = append(resources, e.apis.Resources[kind])
		}
	}
	return resources
}

// holdsAnything reports whether a namespace has an object that someone made, and that is not on its way out.
// It is true where that cannot be told.
func (e *Engine) holdsAnything(ctx context.Context, namespace string) (bool, error) {
	// The control plane makes these in every namespace, or for each Service.
	automatic := []string{"serviceaccounts/default", "configmaps/kube-root-ca.crt"}
	for _, resource := range e.listableKinds() {
		if !resource.Namespaced || resource.Resource == "endpoints" {
			continue
		}
		objects, err := e.listMetadata(ctx, resource, namespace)
		if err != nil {
			return true, unlessUnlistable(err)
		}
		for _, o := range objects {
			isAutomatic := len(o.OwnerReferences) > 0 || slices.Contains(automatic, resource.Resource+"/"+o.Name)
			if o.DeletionTimestamp == nil && !isAutomatic {
				return true, nil
			}
		}
	}
	return false, nil
}

func unlessUnlistable(err error) error {
	if cannotBeListed(err) {
		return nil
	}
	return err
}

func (e *Engine) listMetadata(ctx context.Context, resource kube.Resource, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list, err := kube.Fetch(ctx, func() (*metav1.PartialObjectMetadataList, error) {
		return e.clients.Metadata.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", resource.Resource, err)
	}
	return list.Items, nil
}
