package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// send writes an object by server-side apply, or as Helm does where one of the rules knows the refusal.
// It forces conflicts: what the manifest says of a field holds.
func (e *Engine) send(ctx context.Context, c Change, body *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	client := e.client(c.Resource, c.Namespace)
	if body.GetName() == "" {
		return client.Create(ctx, body, metav1.CreateOptions{FieldManager: names.FieldManager, DryRun: dryRun})
	}
	serverSide := func() (*unstructured.Unstructured, error) {
		return client.Apply(ctx, c.Name, body, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true, DryRun: dryRun})
	}
	if isHalfPatched(c.Live) {
		return e.sendAsHelm(ctx, c, body, false, dryRun)
	}
	written, err := serverSide()
	if err != nil && isUnknownField(err) && c.crdChanges && dryRun == nil {
		// The API server takes a moment to use a CRD's new schema, and a patch would lose the field for good.
		written, err = kube.Fetch(ctx, serverSide)
	}
	if !helmMayPass(err) {
		return written, err
	}
	return e.sendAsHelm(ctx, c, body, isVersionMismatch(err), dryRun)
}

// sendAsHelm creates or patches an object, and then records its fields as if they had been applied.
// So the next rendering can go either way, and removes what this one has set.
func (e *Engine) sendAsHelm(ctx context.Context, c Change, body *unstructured.Unstructured, movesVersion bool, dryRun []string) (*unstructured.Unstructured, error) {
	written, err := e.createOrPatch(ctx, c, body, movesVersion, dryRun)
	if err != nil {
		return nil, err
	}
	fields := renderedFields(body.Object, written.Object, ownershipOf(written).all)
	withoutIdentity(fields)
	if dryRun != nil {
		written.SetManagedFields(withApplied(written, fields, isLanyardsRendering))
		return written, nil
	}
	isStale := false
	return kube.Fetch(ctx, func() (*unstructured.Unstructured, error) {
		if isStale {
			// A controller has answered the write already.
			if written, err = e.client(c.Resource, c.Namespace).Get(ctx, c.Name, metav1.GetOptions{}); err != nil {
				return nil, err
			}
		}
		isStale = true
		return e.setManagers(ctx, c, written, withApplied(written, fields, isLanyardsRendering))
	})
}

func (e *Engine) createOrPatch(ctx context.Context, c Change, body *unstructured.Unstructured, movesVersion bool, dryRun []string) (*unstructured.Unstructured, error) {
	client := e.client(c.Resource, c.Namespace)
	live, err := e.get(ctx, c.Resource, c.ID)
	if err != nil {
		return nil, err
	}
	if live == nil {
		return client.Create(ctx, body, metav1.CreateOptions{FieldManager: names.PatchManager, DryRun: dryRun})
	}
	patch := patchBetween(live.Object, mergeMaps(body.Object, live.Object, ownershipOf(live), nil))
	if dryRun == nil {
		// A merge patch replaces lists whole, so it holds only for the version that it was made from.
		manifest.Ensure(patch, "metadata")["resourceVersion"] = cmp.Or(body.GetResourceVersion(), live.GetResourceVersion())
	}
	if movesVersion {
		manifest.Ensure(patch, "metadata")["managedFields"] = managersInOwnVersion(live)
	}
	text, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, c.Name, types.MergePatchType, text, metav1.PatchOptions{FieldManager: names.PatchManager, DryRun: dryRun})
}

// isHalfPatched is true of an object whose writer was killed between the two steps of sendAsHelm.
func isHalfPatched(live *unstructured.Unstructured) bool {
	return live != nil && slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == names.PatchManager
	})
}

// managersInOwnVersion records everyone's fields in the version that the object was read in.
// While one of them is in a version that cannot hold the object, the API server tracks no change at all.
func managersInOwnVersion(live *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	entries := live.GetManagedFields()
	for i := range entries {
		entries[i].APIVersion = live.GetAPIVersion()
	}
	return entries
}

// withoutIdentity removes the fields that no manager owns.
func withoutIdentity(fields manifest.Map) {
	for _, name := range []string{"apiVersion", "kind", "status"} {
		delete(fields, "f:"+name)
	}
	for _, name := range []string{"name", "namespace", "resourceVersion", "uid", "creationTimestamp"} {
		delete(manifest.Get[manifest.Map](fields, "f:metadata"), "f:"+name)
	}
}
