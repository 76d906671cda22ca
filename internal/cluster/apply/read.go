package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Live holds objects as the cluster has them.
type Live map[ID]*unstructured.Unstructured

// Read returns all objects that have the owner's label, of the kinds and in the namespaces of the given ones.
// It makes one request for each kind and namespace, where one for each object would be slow.
// It leaves out the kinds that the user may not list. Diff still looks for each of those objects.
func (e *Engine) Read(ctx context.Context, objects []Object) (Live, error) {
	type collection struct {
		kube.Resource
		namespace string
	}
	collections := map[collection]bool{}
	for _, o := range objects {
		_, served := e.apis.Resources[o.Desired.GroupVersionKind()]
		if served && !o.IsShared() {
			collections[collection{Resource: o.Resource, namespace: o.Namespace}] = true
		}
	}

	var mutex sync.Mutex
	live := Live{}
	err := kube.Each(ctx, slices.Collect(maps.Keys(collections)), func(ctx context.Context, c collection) error {
		list, err := kube.Fetch(ctx, func() (*unstructured.UnstructuredList, error) {
			return e.client(c.Resource, c.namespace).List(ctx, e.labelled())
		})
		if apierrors.IsForbidden(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", c.Resource.Resource, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		for i := range list.Items {
			live[IDOf(&list.Items[i])] = &list.Items[i]
		}
		return nil
	})
	return live, err
}

// labelled selects the objects with the owner's name, but for the large Secrets that hold its records.
func (e *Engine) labelled() metav1.ListOptions {
	selector := fmt.Sprintf("%s,%s notin (%s,%s)", names.Selector(e.owner.Name, ""), names.RoleLabel, names.History, names.State)
	return metav1.ListOptions{LabelSelector: selector}
}

// Get returns a recorded object, or nil if it does not exist or its kind is not served.
func (e *Engine) Get(ctx context.Context, entry Entry) (*unstructured.Unstructured, error) {
	resource, served := e.apis.AnyVersion(entry.kind())
	if !served {
		return nil, nil
	}
	return e.get(ctx, resource, entry.ID)
}

// GetAll returns those of the recorded objects that exist.
func (e *Engine) GetAll(ctx context.Context, entries []Entry) (Live, error) {
	var mutex sync.Mutex
	live := Live{}
	err := kube.Each(ctx, entries, func(ctx context.Context, entry Entry) error {
		object, err := e.Get(ctx, entry)
		if object != nil {
			mutex.Lock()
			defer mutex.Unlock()
			live[entry.ID] = object
		}
		return err
	})
	return live, err
}

// Marked returns those of the live objects whose mark gives them to the owner.
func (e *Engine) Marked(live Live) Live {
	marked := Live{}
	for id, object := range live {
		if owner, found := MarkedOwner(id.Kind, object); found && owner == e.owner {
			marked[id] = object
		}
	}
	return marked
}

// NewestRevision returns the highest revision that has written one of the objects.
func (l Live) NewestRevision() int {
	newest := 0
	for _, object := range l {
		newest = max(newest, revisionOf(object))
	}
	return newest
}

// Entries returns a record for each object, with what the object itself says.
func (l Live) Entries() []Entry {
	inventory := Inventory{}
	for id, object := range l {
		inventory[id] = Entry{
			ID:         id,
			Version:    object.GroupVersionKind().Version,
			UID:        object.GetUID(),
			Unrecorded: true,
			Claims:     ClaimPrefixes(object),
		}
	}
	return inventory.Entries()
}
