package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Options vary Apply and RunHooks.
type Options struct {
	// Revision is noted on each object that is written, so that a record which is older than the cluster can be told.
	Revision int
	// Timeout bounds each wait.
	Timeout time.Duration
	// HookEnded, if set, is told of each hook that was started, and why it failed if it did, before a delete policy removes it.
	HookEnded func(hook Change, failure error)
}

// Apply carries out changes: one kind after another, and the objects of a kind side by side.
// It returns those that the cluster now holds. Beside an error, these are the ones that were reached.
func (e *Engine) Apply(ctx context.Context, changes ChangeSet, options Options) (ChangeSet, error) {
	var applied ChangeSet
	for len(changes) > 0 {
		end := slices.IndexFunc(changes, func(c Change) bool { return c.Kind != changes[0].Kind })
		if end < 0 {
			end = len(changes)
		}
		results := make(ChangeSet, end)
		err := kube.EachIndex(ctx, end, func(ctx context.Context, i int) (err error) {
			results[i], err = e.applyOne(ctx, changes[i], options)
			return err
		})
		applied = append(applied, results.Where(func(c Change) bool { return c.Desired != nil })...)
		if err != nil {
			return applied, err
		}
		changes = changes[end:]
	}
	return applied, nil
}

func (e *Engine) applyOne(ctx context.Context, c Change, options Options) (Change, error) {
	c.Before = c.Live
	if !c.Writes() {
		return c, nil
	}
	if c.Action == event.Recreated {
		if err := e.deleteAndWait(ctx, c, options.Timeout); err != nil {
			return Change{}, err
		}
		c.Live = nil
	}
	if err := e.growClaims(ctx, c); err != nil {
		return Change{}, err
	}
	c, err := e.write(ctx, c, options.Revision)
	if err != nil {
		return Change{}, err
	}
	if c.Action != event.Unchanged {
		e.notify(c.Event())
	}
	return c, nil
}

// write returns the change with the object as written.
func (e *Engine) write(ctx context.Context, c Change, revision int) (Change, error) {
	if err := e.writing.Acquire(ctx, 1); err != nil {
		return c, err
	}
	defer e.writing.Release(1)

	if c.WasRestored() {
		if err := e.reclaimFields(ctx, c); err != nil {
			return c, c.Discreet(err)
		}
	}
	ctx, heard := kube.CollectWarnings(ctx)
	written, err := kube.Fetch(ctx, func() (*unstructured.Unstructured, error) {
		body, err := e.bodyNow(ctx, c)
		if err != nil {
			return nil, err
		}
		if !c.IsShared() {
			manifest.Ensure(body.Object, "metadata", "annotations")[names.RevisionAnnotation] = strconv.Itoa(revision)
		}
		return e.send(ctx, c, body)
	})
	if err != nil {
		return c, c.Discreet(err)
	}
	c.Live = written
	c.Warnings = unknownFields(c.Object, heard.Texts())
	return c, nil
}

// bodyNow looks at the live object once more where a write could lose something: minutes may have passed since Diff.
// The write then holds only for the version that was looked at.
func (e *Engine) bodyNow(ctx context.Context, c Change) (*unstructured.Unstructured, error) {
	isFragile := c.isCRD() || c.mayBeFilled() || c.IsSecret() && c.Live != nil || c.Namespace != e.owner.Namespace && c.Live == nil
	if !isFragile || c.Desired.GetName() == "" {
		return e.body(c), nil
	}
	compared := c.Live
	now, err := e.get(ctx, c.Resource, c.ID)
	if err != nil {
		return nil, err
	}
	c.Live = now
	if now == nil {
		return e.body(c), nil
	}
	if compared == nil && !e.owner.mayChange(c.ID, Entry{}, now) {
		// Another installation, which holds another lock, has made it meanwhile.
		if !c.IsShared() {
			return nil, e.notOwned(c)
		}
		c.Owned = false
	}
	body := e.body(c)
	body.SetResourceVersion(now.GetResourceVersion())
	if c.IsSecret() && dataOf(body) != nil {
		body.Object["data"] = withoutKeysChangedSince(dataOf(body), dataOf(compared), dataOf(now))
	}
	return body, nil
}

// withoutKeysChangedSince leaves out the keys that this apply does not change, and that someone else has changed since Diff.
func withoutKeysChangedSince(desired, compared, now manifest.Map) manifest.Map {
	kept := maps.Clone(desired)
	for key, value := range desired {
		if value == compared[key] && now[key] != nil && now[key] != value {
			delete(kept, key)
		}
	}
	return kept
}

// body returns what is sent for an object: its desired content with the owner's mark, but for what is left to controllers.
func (e *Engine) body(c Change) *unstructured.Unstructured {
	body := withMetadata(c.Desired)
	if c.isCRD() && c.Live != nil {
		body.Object["spec"] = widen(c.Desired, c.Live).spec
	}
	body = c.withFilledFields(body)
	if c.Owned || c.Live == nil {
		manifest.Ensure(body.Object, "metadata", "annotations")[names.OwnerAnnotation] = e.owner.Mark(c.ID)
		return body
	}
	// Every installation applies as one field manager, so leaving out the mark or the label of another would remove them.
	if others := annotationOf(c.Live, names.OwnerAnnotation); others != "" {
		manifest.Ensure(body.Object, "metadata", "annotations")[names.OwnerAnnotation] = others
	}
	if others := labelOf(c.Live, names.InstallationLabel); others != "" {
		manifest.Ensure(body.Object, "metadata", "labels")[names.InstallationLabel] = others
	}
	return body
}

func (e *Engine) dryRun(ctx context.Context, c Change) (*unstructured.Unstructured, error) {
	merged, err := kube.Fetch(ctx, func() (*unstructured.Unstructured, error) {
		return e.send(ctx, c, e.body(c), metav1.DryRunAll)
	})
	return merged, c.Discreet(err)
}

// dryRunAsSoleManager previews an apply that comes after other managers' fields have been taken over.
// The dry run of an apply would keep those fields, and fail where a variable's value becomes a valueFrom.
func (e *Engine) dryRunAsSoleManager(ctx context.Context, c Change, droppedKeys []string) (*unstructured.Unstructured, error) {
	patch := e.body(c).DeepCopy().Object
	for _, key := range droppedKeys {
		manifest.Ensure(patch, "data")[key] = nil
	}
	merged, err := e.mergePatch(ctx, c, patch, metav1.DryRunAll)
	if apierrors.IsInvalid(err) {
		// A merge patch keeps all that it does not name, such as the settings of another strategy.
		return e.dryRun(ctx, c)
	}
	return merged, c.Discreet(err)
}

func (e *Engine) mergePatch(ctx context.Context, c Change, patch manifest.Map, dryRun ...string) (*unstructured.Unstructured, error) {
	text, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: names.FieldManager, DryRun: dryRun}
	return kube.Fetch(ctx, func() (*unstructured.Unstructured, error) {
		return e.client(c.Resource, c.Namespace).Patch(ctx, c.Name, types.MergePatchType, text, options)
	})
}

// Discreet names the object in the error of a write, and leaves out what the error quotes of the object.
func (id ID) Discreet(err error) error {
	switch {
	case err == nil:
		return nil
	case id.IsSecret():
		return fmt.Errorf("%s: %w", id, kube.DiscreetAboutSecret(err))
	}
	return fmt.Errorf("%s: %w", id, kube.Discreet(err))
}
