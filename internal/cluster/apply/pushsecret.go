package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// sparePushed keeps a PushSecret from deleting a remote secret that one in another namespace writes too,
// as the original does of which this namespace is a restored copy.
func (e *Engine) sparePushed(ctx context.Context, r Removal) error {
	if !r.Is("external-secrets.io", "PushSecret") || manifest.Get[string](r.live.Object, "spec", "deletionPolicy") != "Delete" {
		return nil
	}
	other, err := e.otherPusher(ctx, r)
	if other == "" {
		return err
	}
	_, err = e.mergePatch(ctx, Change{Object: Object{ID: r.ID, Resource: r.Resource}}, manifest.Map{"spec": manifest.Map{"deletionPolicy": "None"}})
	if err == nil {
		detail := "only what it has pushed, since namespace " + other + " pushes to the same place"
		e.notify(event.Event{Component: r.Component, Object: r.String(), Action: event.Kept, Detail: detail})
	}
	return err
}

// otherPusher returns the namespace of a PushSecret with the same name and destination, or is empty.
func (e *Engine) otherPusher(ctx context.Context, r Removal) (string, error) {
	list, err := kube.Fetch(ctx, func() (*unstructured.UnstructuredList, error) {
		return e.client(r.Resource, metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + r.Name})
	})
	if apierrors.IsForbidden(err) {
		// Then only the mark can tell, until an apply in the copy has replaced it.
		if m, _ := parseMark(annotationOf(r.live, names.OwnerAnnotation)); m.namespace != r.Namespace {
			return m.namespace, nil
		}
		return "", nil
	}
	if err != nil {
		return "", err
	}
	destination := func(u *unstructured.Unstructured) string {
		return Digest([]any{manifest.Get[any](u.Object, "spec", "secretStoreRefs"), manifest.Get[any](u.Object, "spec", "data")})
	}
	for _, other := range list.Items {
		if other.GetNamespace() != r.Namespace && destination(&other) == destination(r.live) {
			return other.GetNamespace(), nil
		}
	}
	return "", nil
}
