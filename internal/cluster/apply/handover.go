package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A field stays for as long as any manager owns it. So when an installation moves between Lanyard and a GitOps tool,
// the one that leaves has to give up its fields, or no later version could remove them.

// isTool is true of the manager by which Flux, Argo CD or Helm applies Lanyard's output.
func isTool(entry metav1.ManagedFieldsEntry) bool {
	managers := []string{"kustomize-controller", "argocd-controller", "helm", "helm-controller"}
	return entry.Subresource == "" && entry.FieldsV1 != nil && slices.Contains(managers, entry.Manager)
}

// ToolOf names the tool that has applied an object from Lanyard's output, or is empty. The object may be nil.
func ToolOf(live *unstructured.Unstructured) string {
	if live == nil {
		return ""
	}
	for _, entry := range kube.Managers(live, "metadata", "labels", names.InstallationLabel) {
		if isTool(entry) {
			return entry.Manager
		}
	}
	return ""
}

// HasOtherApplier reports whether someone else has applied the whole of an object, which then stays whole without Lanyard's fields.
func HasOtherApplier(live *unstructured.Unstructured) bool {
	return len(clientSideApplier(live)) > 0 || hasServerSideApplier(live)
}

// clientSideApplier returns the manager that a tool would be had it applied server-side, if it has applied the object client-side.
// Such a tool owns only the fields that it has changed, but notes in an annotation all that it has sent.
func clientSideApplier(live *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	var sent manifest.Map
	writers := kube.Managers(live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	isReadable := json.Unmarshal([]byte(annotationOf(live, corev1.LastAppliedConfigAnnotation)), &sent) == nil
	if len(writers) == 0 || !isTool(writers[0]) || !isReadable || hasServerSideApplier(live) {
		return nil
	}
	delete(sent, "apiVersion")
	delete(sent, "kind")
	applier := writers[0]
	applier.Operation = metav1.ManagedFieldsOperationApply
	applier.FieldsV1 = metav1.NewFieldsV1(asText(renderedFields(sent, live.Object, ownershipOf(live).all)))
	return []metav1.ManagedFieldsEntry{applier}
}

func hasServerSideApplier(live *unstructured.Unstructured) bool {
	managers := kube.Managers(live, "metadata", "labels", names.InstallationLabel)
	if IDOf(live).IsShared() {
		managers = slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return !isTool(entry) })
	}
	return slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && !isLanyards(entry)
	})
}

// Relinquish gives up the owner's fields and its mark on an object that HasOtherApplier.
// The API server then removes the fields that only Lanyard had. It can be repeated.
func (e *Engine) Relinquish(ctx context.Context, entry Entry) error {
	resource, _ := e.apis.AnyVersion(entry.kind())
	client := e.client(resource, entry.Namespace)
	err := kube.Retry(ctx, func() error {
		live, err := e.Get(ctx, entry)
		if live == nil || !HasOtherApplier(live) {
			return err
		}
		if marked, found := MarkedOwner(entry.Kind, live); found && marked != e.owner {
			return nil
		}
		patch, err := json.Marshal(manifest.Map{"metadata": manifest.Map{
			"resourceVersion": live.GetResourceVersion(),
			"managedFields":   append(withApplied(live, fieldsToGiveUp(live), isLanyardsApply), clientSideApplier(live)...),
			"annotations":     manifest.Map{names.OwnerAnnotation: nil, names.RevisionAnnotation: nil},
		}})
		if err != nil {
			return err
		}
		if live, err = client.Patch(ctx, entry.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager}); err != nil {
			return err
		}
		nothing := &unstructured.Unstructured{}
		nothing.SetGroupVersionKind(live.GroupVersionKind())
		nothing.SetName(entry.Name)
		nothing.SetResourceVersion(live.GetResourceVersion())
		_, err = client.Apply(ctx, entry.Name, nothing, metav1.ApplyOptions{FieldManager: names.FieldManager})
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", entry.ID, kube.DiscreetAboutSecret(err))
	}
	return nil
}

// fieldsToGiveUp leaves out the places that a sync fills from now on, such as a caBundle, so that those are never empty.
func fieldsToGiveUp(live *unstructured.Unstructured) manifest.Map {
	fields := fieldsOf(live, isLanyardsApply)
	for _, place := range exposure.Of(live.Object).Places {
		var node any = live.Object
		set := fields
		for i, step := range place.Path {
			name := "f:" + step.Field
			if step.Field == "" {
				node = manifest.At(node, []any{step.Index})
				name = set.stepTo(node)
			} else {
				node = manifest.At(node, []any{step.Field})
			}
			if i == len(place.Path)-1 {
				delete(set, name)
			}
			set = set.step(name)
		}
	}
	return fields
}
