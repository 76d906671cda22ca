package apply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// An Object is one that the cluster should hold.
type Object struct {
	ID
	// Component is empty for Lanyard's own objects.
	Component string
	Desired   *unstructured.Unstructured
	Resource  kube.Resource
	// HookEvents are those on which a Helm hook runs. An ordinary object has none.
	HookEvents []helmrelease.HookEvent
	// Digest tells one rendering of the object from another.
	Digest string
	// Claimed says that the caller vouches for the live object, even if it has lost its labels.
	Claimed bool
	// Replace has an existing object deleted and created again.
	Replace bool
	// KeptKeys are keys of the live object's data that Desired leaves out, and that must stay.
	KeptKeys []string
}

// IsHook reports whether the object is a Helm hook.
func (o Object) IsHook() bool { return len(o.HookEvents) > 0 }

// Manifest returns the desired content, for the functions that find pods in it.
func (o Object) Manifest() *manifest.Object { return &manifest.Object{Content: o.Desired.Object} }

func (o Object) warning(message, remedy string) problem.Problem {
	warning := problem.Problem{Message: o.String() + ": " + message, Remedy: remedy}
	if o.Component != "" {
		warning.Field = "component " + o.Component
	}
	return warning
}

// A Change is what applying an Object does.
type Change struct {
	Object
	// Action is Created, Updated, Recreated or Unchanged. A hook is Unchanged until it has run.
	Action event.Action
	// Live is the object in the cluster, or nil. In what Apply returns, it is the object as written.
	Live *unstructured.Unstructured
	// Merged is the result of a dry run, if one was made for an object that exists.
	Merged *unstructured.Unstructured
	// Before is what Live was before Apply wrote it.
	Before *unstructured.Unstructured
	// Adopted says that the live object is someone else's, and is being taken over.
	Adopted bool
	// NeedsRepair says that the content is right, but the owner mark or the field managers are not.
	NeedsRepair bool
	// LeftAlone is why a CRD is not written though it differs.
	LeftAlone string
	// Owned says that the live object, if there is one, is the Owner's. Only a shared object may not be.
	Owned bool
	// Warnings say what of the rendering the cluster does not get. In what Apply returns, they are those of the write.
	Warnings problem.List

	// crdChanges says that this apply also writes the object's CRD, so that a dry run proves nothing.
	crdChanges bool
	// scaledBy names the autoscaler that decides on the object's replicas, if one does.
	scaledBy string
	// growths are the claims that are enlarged before a StatefulSet is created.
	growths []growth
	// earlier are the renderings that a restored object may have been applied from.
	earlier []*unstructured.Unstructured
}

// Writes reports whether Apply would send the object.
func (c Change) Writes() bool { return c.Action != event.Unchanged || c.NeedsRepair }

// Event describes the change.
func (c Change) Event() event.Event {
	described := event.Event{Component: c.Component, Object: c.String(), Action: c.Action}
	if c.Desired != nil && roleOf(c.Desired) == names.PullCopy {
		described.Object = names.OfPullCopy(c.Namespace, c.Name)
	}
	if len(c.growths) > 0 {
		described.Detail = fmt.Sprintf("with %d of its volume claims enlarged", len(c.growths))
	}
	return described
}

// A ChangeSet has a Change for each object, in the order of applying.
type ChangeSet []Change

// Where returns a copy that has only the selected changes.
func (s ChangeSet) Where(selects func(Change) bool) ChangeSet {
	var selected ChangeSet
	for _, change := range s {
		if selects(change) {
			selected = append(selected, change)
		}
	}
	return selected
}

// Any reports whether some change is selected.
func (s ChangeSet) Any(selects func(Change) bool) bool { return slices.ContainsFunc(s, selects) }

// Digest returns a short hash of a value that can be written as JSON. Digests are stored.
func Digest(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// bookkeeping are the annotations in which Lanyard keeps notes on an object. A change to them alone is not an update.
func bookkeeping() []string {
	return []string{names.OwnerAnnotation, names.RevisionAnnotation, names.FingerprintsAnnotation, names.StampAnnotation}
}

// isVolatile is true of annotations that change by themselves, or in which other tools keep a copy of the object.
func isVolatile(annotation string) bool {
	switch annotation {
	case "kapp.k14s.io/original", "deployment.kubernetes.io/revision":
		return true
	}
	return strings.HasSuffix(annotation, "/last-applied-configuration") || slices.Contains(bookkeeping(), annotation)
}

// Content returns what is compared of an object: all but its status, and the metadata that no manifest sets.
// The result shares everything below the metadata with the object.
func Content(u *unstructured.Unstructured) manifest.Map {
	if u == nil {
		return nil
	}
	content := maps.Clone(u.Object)
	delete(content, "status")

	metadata := maps.Clone(manifest.Get[manifest.Map](content, "metadata"))
	content["metadata"] = metadata
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp", "annotations"} {
		delete(metadata, field)
	}

	annotations := maps.Clone(manifest.Get[manifest.Map](u.Object, "metadata", "annotations"))
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return isVolatile(key) })
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	return content
}

// withMetadata returns a copy whose labels and annotations can be changed. It shares everything else.
func withMetadata(u *unstructured.Unstructured) *unstructured.Unstructured {
	content := maps.Clone(u.Object)
	metadata := maps.Clone(manifest.Get[manifest.Map](content, "metadata"))
	content["metadata"] = metadata
	for _, field := range []string{"labels", "annotations"} {
		if entries := manifest.Get[manifest.Map](metadata, field); entries != nil {
			metadata[field] = maps.Clone(entries)
		}
	}
	return &unstructured.Unstructured{Object: content}
}

func annotationOf(u *unstructured.Unstructured, key string) string {
	return manifest.Get[string](u.Object, "metadata", "annotations", key)
}

func labelOf(u *unstructured.Unstructured, key string) string {
	return manifest.Get[string](u.Object, "metadata", "labels", key)
}

func dataOf(u *unstructured.Unstructured) manifest.Map {
	if u == nil {
		return nil
	}
	return manifest.Get[manifest.Map](u.Object, "data")
}
