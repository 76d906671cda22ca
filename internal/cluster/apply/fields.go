package apply

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

func isLanyardsApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == names.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil
}

// isLanyardsRendering is true of the managers that hold what Lanyard has rendered, however it was sent.
func isLanyardsRendering(entry metav1.ManagedFieldsEntry) bool {
	return isLanyardsApply(entry) || entry.Manager == names.PatchManager
}

func isLanyards(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == names.FieldManager || entry.Manager == names.PatchManager
}

// appliedFields returns the set of fields that Lanyard has applied, or nil.
func appliedFields(live metav1.Object) json.RawMessage {
	for _, entry := range live.GetManagedFields() {
		if isLanyardsApply(entry) {
			return entry.FieldsV1.GetRawBytes()
		}
	}
	return nil
}

// WasApplied reports whether Lanyard has applied an object.
func WasApplied(live metav1.Object) bool { return appliedFields(live) != nil }

func fieldsDigest(live metav1.Object) string {
	fields := appliedFields(live)
	if fields == nil {
		return ""
	}
	return Digest(fields)
}

// restorers are the managers that created the object in Lanyard's place, as kubectl and backup tools do.
// They show by owning the installation's label. As long as they own Lanyard's fields, no apply can remove one.
func restorers(live metav1.Object) []string {
	var managers []string
	for _, entry := range kube.Managers(live, "metadata", "labels", names.InstallationLabel) {
		if !isLanyards(entry) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// WasRestored reports whether a restore has left the live object without the record of which fields are Lanyard's.
func (c Change) WasRestored() bool {
	if c.Live == nil || c.Adopted || !c.Owned {
		return false
	}
	return len(restorers(c.Live)) > 0 || len(c.Live.GetManagedFields()) == 0
}

// reclaimFields gives Lanyard the fields that it had applied before the object was restored, and removes the restorers.
// What they held beyond that was written by controllers or people. It stays in the object, with no manager.
// A GitOps tool holds nothing but Lanyard's output and its own labels, so all of its fields become Lanyard's to remove.
func (e *Engine) reclaimFields(ctx context.Context, c Change) error {
	return kube.Retry(ctx, func() error {
		live, err := e.get(ctx, c.Resource, c.ID)
		if live == nil {
			return err
		}
		fields := manifest.Map{}
		addFields(fields, appliedFields(live))
		for _, entry := range live.GetManagedFields() {
			if isTool(entry) && entry.Manager == ToolOf(live) {
				addFields(fields, entry.FieldsV1.GetRawBytes())
			}
		}
		for _, rendering := range append(slices.Clip(c.earlier), c.Desired) {
			// The API server works out which fields a rendering has. One that it refuses cannot be what the object came from.
			if merged, err := e.send(ctx, c, withKeysStillHeld(rendering, live), metav1.DryRunAll); err == nil {
				addFields(fields, appliedFields(merged))
			}
		}
		for _, key := range c.KeptKeys {
			delete(manifest.Get[manifest.Map](fields, "f:data"), "f:"+key)
		}
		removed := restorers(live)
		_, err = e.setManagers(ctx, c, live, withApplied(live, fields, func(entry metav1.ManagedFieldsEntry) bool {
			return isLanyardsApply(entry) || entry.Subresource == "" && slices.Contains(removed, entry.Manager)
		}))
		return err
	})
}

// setManagers replaces the record of who owns which fields, unless the object has changed since it was read.
func (e *Engine) setManagers(ctx context.Context, c Change, live metav1.Object, entries []metav1.ManagedFieldsEntry) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(manifest.Map{"metadata": manifest.Map{
		"resourceVersion": live.GetResourceVersion(),
		"managedFields":   entries,
	}})
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: names.FieldManager}
	return e.client(c.Resource, c.Namespace).Patch(ctx, c.Name, types.MergePatchType, patch, options)
}

// withKeysStillHeld leaves out the data that someone has changed since, which must not become Lanyard's to remove.
func withKeysStillHeld(rendering, live *unstructured.Unstructured) *unstructured.Unstructured {
	trimmed := withMetadata(rendering)
	if data := maps.Clone(dataOf(rendering)); data != nil {
		maps.DeleteFunc(data, func(key string, value any) bool { return Digest(value) != Digest(dataOf(live)[key]) })
		trimmed.Object["data"] = data
	}
	return trimmed
}

// withApplied returns an object's managers with Lanyard as the applier of the fields, in place of the replaced ones.
func withApplied(live *unstructured.Unstructured, fields manifest.Map, isReplaced func(metav1.ManagedFieldsEntry) bool) []metav1.ManagedFieldsEntry {
	entries := slices.DeleteFunc(live.GetManagedFields(), isReplaced)
	return append(entries, metav1.ManagedFieldsEntry{
		Manager:    names.FieldManager,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: live.GetAPIVersion(),
		FieldsType: "FieldsV1",
		FieldsV1:   metav1.NewFieldsV1(asText(fields)),
	})
}

// addFields adds one set of managed fields to another.
func addFields(into manifest.Map, set json.RawMessage) {
	var children map[string]json.RawMessage
	_ = json.Unmarshal(set, &children) // The API server wrote it. No set at all is an empty one.
	for key, child := range children {
		addFields(manifest.Ensure(into, key), child)
	}
}

// OtherWriter names someone who has written a key of a Secret that Lanyard has not, or is empty.
func OtherWriter(live *unstructured.Unstructured) string {
	for _, key := range manifest.SortedKeys(dataOf(live)) {
		if writer := WriterOfKey(live, key); writer != "" {
			return writer
		}
	}
	return ""
}

// WriterOfKey names who has written a key of a Secret. It is empty if that is Lanyard.
func WriterOfKey(live metav1.Object, key string) string {
	managers := kube.Managers(live, "data", key)
	if slices.ContainsFunc(managers, isLanyards) {
		return ""
	}
	if len(managers) == 0 {
		return "someone else"
	}
	return managers[0].Manager
}
