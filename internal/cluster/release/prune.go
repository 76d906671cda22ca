package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/releaseutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// A retirement is what becomes of an object that is on record and is no longer wanted.
type retirement struct {
	entry
	resource kube.Resource
	live     *unstructured.Unstructured
	// action is Deleted, Kept, or unchanged where there is nothing to say.
	action Action
	reason string
	// stays says that it remains on record, for `uninstall --delete-data`.
	stays bool
	// claims are the volume claims that go with it.
	claims []corev1.PersistentVolumeClaim
}

// wanted returns the records of all that the plan puts in the cluster, or leaves there.
func (p *plan) wanted() map[id]entry {
	wanted := map[id]entry{}
	for _, r := range p.parsedRecipes() {
		if target := p.secretID(r.Target.Name); r.Generate == nil {
			wanted[target] = entry{id: target, Version: "v1"}
		}
	}
	for _, c := range p.result.Credentials {
		// After a rollback an inline Secret is not rendered, and is still the installation's.
		if before, recorded := p.recorded[p.secretID(c.Secret)]; recorded && c.Source.IsInline() {
			wanted[before.id] = before
		}
	}
	for _, o := range p.objects {
		// Where a hook and an ordinary object share a name, the ordinary one is recorded.
		if _, taken := wanted[o.id]; o.desired.GetName() != "" && (!taken || !o.isHook()) {
			wanted[o.id] = o.entry(p.recorded[o.id])
		}
	}
	return wanted
}

func (p *plan) planPrune(ctx context.Context) (err error) {
	referenced := map[id]bool{}
	needed := p.needs()
	for name := range needed.keys {
		referenced[p.secretID(name)] = true
	}
	for name := range needed.accounts {
		referenced[id{"", "ServiceAccount", p.Namespace, name}] = true
	}
	for _, c := range p.result.Credentials {
		referenced[p.secretID(c.Secret)] = true
		// An ExternalSecret would take its Secret with it.
		referenced[id{"external-secrets.io", "ExternalSecret", p.Namespace, c.Secret}] = true
	}
	wanted := p.wanted()
	unwanted := slices.DeleteFunc(slices.Clone(p.state.Inventory), func(e entry) bool { _, ok := wanted[e.id]; return ok })
	p.retired, err = p.retirements(ctx, p.apis, unwanted, referenced)
	return err
}

// retirements are in Helm's order for deleting.
func (s Site) retirements(ctx context.Context, apis *kube.APIs, unwanted []entry, referenced map[id]bool) ([]retirement, error) {
	retired := make([]retirement, len(unwanted))
	pointers := make([]*retirement, len(unwanted))
	for i, e := range unwanted {
		retired[i].entry, pointers[i] = e, &retired[i]
	}
	err := each(ctx, pointers, func(ctx context.Context, r *retirement) (err error) {
		var served bool
		if r.resource, served = apis.AnyVersion(r.kind()); served {
			if r.live, err = getObject(ctx, s.clientFor(r.resource, r.Namespace), r.id); err != nil {
				return err
			}
		}
		s.judge(r, referenced[r.id])
		r.stays = r.stays || slices.Contains(apis.Unreachable, r.Group)
		if r.claims, err = s.claimsOf(ctx, r); len(r.claims) > 0 && len(r.Claims) == 0 {
			r.action, r.reason, r.stays, r.claims = Kept, "it owns volume claims", true, nil
		}
		if r.Retained && r.stays && r.action == Kept {
			r.action = unchanged
		}
		return err
	})
	// Custom resources have no rank and go first, while their controllers still run.
	slices.SortStableFunc(retired, func(a, b retirement) int {
		return slices.Index(releaseutil.UninstallOrder, a.Kind) - slices.Index(releaseutil.UninstallOrder, b.Kind)
	})
	return retired, err
}

func (s Site) judge(r *retirement, referenced bool) {
	if r.live == nil {
		return
	}
	r.action = Kept
	switch writer := otherWriter(r.live); {
	case !s.isRecorded(r.entry, r.live):
		r.reason, r.live = "someone else has replaced it", nil
	case referenced:
		r.reason, r.live = "the installation refers to it, and no longer owns it", nil
	case r.holdsData():
		r.reason, r.stays = "it holds data", true
	case r.live.GetAnnotations()["helm.sh/resource-policy"] == "keep":
		r.reason, r.stays = "its resource policy is keep", true
	case r.isSecret() && writer != "":
		r.reason, r.stays = "it has keys that "+writer+" wrote", true
	default:
		r.action = Deleted
	}
}

// isRecorded goes by the label only for an object whose creation a killed apply could not record.
func (s Site) isRecorded(e entry, live *unstructured.Unstructured) bool {
	// Sync makes a derived Secret again after someone has deleted it.
	if e.UID != "" && live.GetLabels()[names.RoleLabel] != string(names.Derived) {
		return e.UID == live.GetUID()
	}
	return live.GetLabels()[names.InstallationLabel] == s.Name || e.isShared() && ownedFields(live) != ""
}

// otherWriter names someone who has written a key of a Secret that Lanyard has not.
func otherWriter(live *unstructured.Unstructured) string {
	for _, key := range manifest.SortedKeys(manifest.Get[manifest.Map](live.Object, "data")) {
		managers := kube.Managers(live, "data", key)
		if !slices.ContainsFunc(managers, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == names.FieldManager }) {
			return cmp.Or(kube.OtherManager(live, names.FieldManager, "data", key), "someone else")
		}
	}
	return ""
}

// retire carries the retirements out, and returns what remains on record.
func (s Site) retire(ctx context.Context, retired []retirement, j *journal) (remaining []entry, err error) {
	for _, r := range retired {
		if r.action == Deleted && err == nil {
			if err = s.spareClaims(ctx, r); err == nil {
				err = remove(ctx, s.clientFor(r.resource, r.Namespace), r.Name, r.live.GetUID())
			}
			if remaining = append(remaining, r.claimEntries()...); err != nil {
				err = fmt.Errorf("cannot delete %s: %w", r.id, err)
			}
		}
		if err == nil && r.action != unchanged {
			j.note(Event{Component: r.Component, Object: r.String(), Action: r.action, Detail: r.reason})
		}
		if r.Retained = r.Retained || err == nil; r.stays || err != nil {
			remaining = append(remaining, r.entry)
		}
	}
	return remaining, err
}

func replaceEntries(inventory map[id]entry, retired []retirement, remaining []entry) {
	for _, r := range retired {
		delete(inventory, r.id)
	}
	for _, e := range remaining {
		inventory[e.id] = e
	}
}
