package release

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// claimsOf returns the volume claims that a StatefulSet has made, or that a custom resource owns.
func (s Site) claimsOf(ctx context.Context, r *retirement) ([]corev1.PersistentVolumeClaim, error) {
	isCustom := strings.Contains(r.Group, ".") && !strings.HasSuffix(r.Group, ".k8s.io") && r.Namespace != ""
	if r.action != Deleted || len(r.Claims) == 0 && !isCustom {
		return nil, nil
	}
	list, err := fetch(ctx, func() (*corev1.PersistentVolumeClaimList, error) {
		return s.Typed.CoreV1().PersistentVolumeClaims(r.Namespace).List(ctx, metav1.ListOptions{})
	})
	if apierrors.IsForbidden(err) {
		return nil, nil // Then they are not recorded, and never deleted.
	} else if err != nil {
		return nil, fmt.Errorf("cannot list the volume claims of %s: %w", r.id, err)
	}
	return slices.DeleteFunc(list.Items, func(claim corev1.PersistentVolumeClaim) bool {
		return !slices.Contains(r.Claims, strings.TrimRight(claim.Name, "0123456789")) && !isOwnedBy(&claim, r.live.GetUID())
	}), nil
}

func isOwnedBy(o metav1.Object, owner types.UID) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner })
}

// spareClaims keeps a StatefulSet's retention policy from deleting its volumes with it.
func (s Site) spareClaims(ctx context.Context, r retirement) error {
	if manifest.Get[string](r.live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete" {
		return nil
	}
	return kube.Retry(ctx, func() error {
		retain := `{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}}`
		_, err := s.Typed.AppsV1().StatefulSets(r.Namespace).Patch(ctx, r.Name, types.MergePatchType, []byte(retain), metav1.PatchOptions{})
		disown := fmt.Sprintf(`{"metadata": {"ownerReferences": [{"$patch": "delete", "uid": %q}]}}`, r.live.GetUID())
		for _, claim := range r.claims {
			if err == nil {
				_, err = s.Typed.CoreV1().PersistentVolumeClaims(r.Namespace).Patch(ctx, claim.Name, types.StrategicMergePatchType, []byte(disown), metav1.PatchOptions{})
			}
		}
		return err
	})
}

// claimEntries puts a deleted StatefulSet's claims on record by UID, for `uninstall --delete-data`.
func (r retirement) claimEntries() (entries []entry) {
	for _, claim := range r.claims {
		entries = append(entries, entry{id: id{"", "PersistentVolumeClaim", r.Namespace, claim.Name}, Version: "v1", UID: claim.UID, Component: r.Component, Retained: true})
	}
	return entries
}
