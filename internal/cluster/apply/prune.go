package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/releaseutil"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A Removal is what becomes of an object that is on record and is no longer wanted.
type Removal struct {
	Entry
	Resource kube.Resource
	// Action is Deleted, Kept, or Unchanged where there is nothing to say.
	Action event.Action
	Reason string
	// HandedOver says that the object is no longer the owner's, though it keeps its mark.
	HandedOver bool

	reportedAs string
	// staysOnRecord lets a later run delete the object.
	staysOnRecord bool
	// keepsData says that it is part of an uninstall that leaves the data.
	keepsData bool
	live      *unstructured.Unstructured
	// claims are the volume claims that a StatefulSet leaves behind.
	claims []corev1.PersistentVolumeClaim
}

// Event describes the removal.
func (r Removal) Event() event.Event {
	return event.Event{Component: r.Component, Object: cmp.Or(r.reportedAs, r.String()), Action: r.Action, Detail: r.Reason}
}

// PruneOptions say what must outlive a prune.
type PruneOptions struct {
	// Referenced are objects that the owner refers to. One that is on record is handed over to whoever made the reference.
	Referenced map[ID]bool
	// Needed has the objects that others need, each with the reason to give for keeping it.
	Needed map[ID]string
	// DeleteData selects the objects that are deleted even though they hold data. It may be nil.
	DeleteData func(ID) bool
	// Uninstall says that the whole installation goes, which more resource policies protect from than an upgrade.
	Uninstall bool
}

// PlanPrune decides from the live objects what becomes of each entry. The result is in Helm's order for deleting.
func (e *Engine) PlanPrune(ctx context.Context, unwanted []Entry, options PruneOptions) ([]Removal, error) {
	if len(unwanted) == 0 {
		return nil, nil
	}
	ancestors, err := e.ancestorsOfProtected(ctx, options)
	if err != nil {
		return nil, err
	}
	removals := make([]Removal, len(unwanted))
	err = kube.EachIndex(ctx, len(unwanted), func(ctx context.Context, i int) (err error) {
		removals[i], err = e.planRemoval(ctx, unwanted[i], options, ancestors)
		return err
	})
	slices.SortStableFunc(removals, func(a, b Removal) int { return a.rank() - b.rank() })
	return removals, err
}

// rank is -1 for a custom resource, which goes first, while its controller still runs.
func (id ID) rank() int {
	if id.isCustom() {
		return -1
	}
	return slices.Index(releaseutil.UninstallOrder, id.Kind)
}

// NeedsController reports whether an object is of a kind that is deleted before all of Kubernetes' usual ones.
func (id ID) NeedsController() bool { return id.rank() < 0 }

func (e *Engine) planRemoval(ctx context.Context, entry Entry, options PruneOptions, ancestors map[types.UID]ID) (Removal, error) {
	r := Removal{Entry: entry, Action: event.Unchanged, reportedAs: e.owner.Describe(entry)}
	r.Resource, _ = e.apis.AnyVersion(entry.kind())
	live, err := e.Get(ctx, entry)
	if live == nil {
		// While an aggregated API is down, its objects only seem to be gone.
		r.staysOnRecord = slices.Contains(e.apis.Unreachable, entry.Group)
		return r, err
	}
	r.live = live
	deleteData := options.DeleteData != nil && options.DeleteData(entry.ID)
	r.keepsData = options.Uninstall && !deleteData
	r = e.owner.judge(r, options, ancestors, deleteData)

	if r.Action == event.Deleted && r.IsShared() {
		r.Reason, err = e.whyStillInUse(ctx, r)
	} else if r.Action == event.Deleted {
		r.claims, err = e.claimsOf(ctx, r)
		if len(r.claims) > 0 && len(r.Claims) == 0 && !deleteData {
			r.Reason = "it owns volume claims"
		}
	}
	if r.Action == event.Deleted && r.Reason != "" {
		r.Action = event.Kept
		r.staysOnRecord = true
	}
	if r.Retained && r.staysOnRecord && !deleteData {
		r.Action = event.Unchanged // That it is kept was said when it was first kept.
	}
	return r, err
}

// judge decides all that can be decided from the object itself.
func (o Owner) judge(r Removal, options PruneOptions, ancestors map[types.UID]ID, deleteData bool) Removal {
	r.Action = event.Kept
	switch {
	case r.Found:
		r.Reason = "it was there before the installation"
		return r
	case !o.mayDelete(r.Entry, r.live):
		r.Reason = "someone else has made or replaced it"
		return r
	case options.Referenced[r.ID]:
		r.Reason = "the installation refers to it, and no longer owns it"
		r.HandedOver = true
		return r
	}

	protected, ownsProtected := ancestors[r.live.GetUID()]
	switch {
	case options.Needed[r.ID] != "":
		r.Reason = options.Needed[r.ID]
	case ownsProtected:
		r.Reason = fmt.Sprintf("it owns %s, which is referred to and would be deleted with it", protected)
	case r.isNamespace() && r.Name == o.Namespace:
		r.Reason = "it holds what the installation refers to"
	case !deleteData:
		r.Reason = whyItHoldsData(r, options.Uninstall)
	}
	r.staysOnRecord = r.Reason != ""
	if !r.staysOnRecord {
		r.Action = event.Deleted
	}
	return r
}

func whyItHoldsData(r Removal, isUninstall bool) string {
	policy := manifest.PolicyOf(r.live.Object)
	role := roleOf(r.live)
	switch {
	case r.HoldsData():
		return "it holds data"
	case policy.OutlivesUpgrade:
		return "its resource policy is keep"
	case isUninstall && (policy.OutlivesUninstall || r.HasPolicy):
		return "it has a resource policy"
	case r.Unrecorded && role == "" && ToolOf(r.live) != "" && !r.Is("batch", "Job"):
		return ToolOf(r.live) + " has applied it, and may have been told to keep it"
	case !r.IsSecret() || role == names.Recipe:
		return ""
	case r.Unrecorded && !IsSynced(r.live):
		return "it was not on record, and may hold the only copy of a value"
	}
	if writer := OtherWriter(r.live); writer != "" {
		return "it has keys that " + writer + " wrote"
	}
	return ""
}

// ancestorsOfProtected returns the objects whose deletion would have the garbage collector delete a protected one.
func (e *Engine) ancestorsOfProtected(ctx context.Context, options PruneOptions) (map[types.UID]ID, error) {
	var protected []ID
	for id := range options.Referenced {
		protected = append(protected, id)
	}
	for id := range options.Needed {
		protected = append(protected, id)
	}
	protected = slices.DeleteFunc(protected, func(id ID) bool { return id.Namespace != e.owner.Namespace || id.Name == "" })
	slices.SortFunc(protected, CompareIDs)

	found := make([][]types.UID, len(protected))
	err := kube.EachIndex(ctx, len(protected), func(ctx context.Context, i int) (err error) {
		found[i], err = e.ancestorsOf(ctx, protected[i])
		return err
	})
	ancestors := map[types.UID]ID{}
	for i, uids := range found {
		for _, uid := range uids {
			ancestors[uid] = protected[i]
		}
	}
	return ancestors, err
}

func (e *Engine) ancestorsOf(ctx context.Context, id ID) ([]types.UID, error) {
	var ancestors []types.UID
	for queue := []ID{id}; len(queue) > 0; queue = queue[1:] {
		live, err := e.Get(ctx, Entry{ID: queue[0]})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if live == nil {
			continue
		}
		for _, ref := range live.GetOwnerReferences() {
			if !slices.Contains(ancestors, ref.UID) {
				ancestors = append(ancestors, ref.UID)
				group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
				queue = append(queue, ID{Group: group, Kind: ref.Kind, Namespace: id.Namespace, Name: ref.Name})
			}
		}
	}
	return ancestors, nil
}

// whyStillInUse is empty for a CRD or a Namespace that would take nothing with it.
func (e *Engine) whyStillInUse(ctx context.Context, r Removal) (string, error) {
	if r.isNamespace() {
		holds, err := e.holdsAnything(ctx, r.Name)
		if holds {
			return "it still holds objects", err
		}
		return "", err
	}
	for _, version := range manifest.Maps(r.live.Object, "spec", "versions") {
		if version["served"] != true {
			continue
		}
		for kind, resource := range resourcesDefinedBy(r.live) {
			if kind.Version != version["name"] {
				continue
			}
			objects, err := e.listMetadata(ctx, resource, "")
			if err == nil && len(objects) == 0 {
				return "", nil
			}
			if err == nil {
				return "others have objects of its kind", nil
			}
		}
	}
	return "the objects of its kind cannot be listed", ctx.Err()
}

func roleOf(live *unstructured.Unstructured) names.Role {
	return names.Role(labelOf(live, names.RoleLabel))
}

// IsSynced is true of a Secret that Lanyard makes from others, and does not apply. It has labels, and no owner mark.
func IsSynced(live *unstructured.Unstructured) bool {
	return IDOf(live).IsSecret() && slices.Contains([]names.Role{names.Derived, names.Store, names.Rotation}, roleOf(live))
}
