package apply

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

// Claims lists the volume claims of a namespace. It returns none to a user who may not list them.
func Claims(ctx context.Context, clients *kube.Clients, namespace string) ([]corev1.PersistentVolumeClaim, error) {
	list, err := kube.Fetch(ctx, func() (*corev1.PersistentVolumeClaimList, error) {
		return clients.Typed.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the volume claims in namespace %s: %w", namespace, err)
	}
	return list.Items, nil
}

// IsClaimOf reports whether a claim's name is one of a StatefulSet's ClaimPrefixes and an ordinal.
func IsClaimOf(prefixes []string, claim string) bool {
	prefix := strings.TrimRight(claim, "0123456789")
	return prefix != claim && slices.Contains(prefixes, prefix)
}

// claimsOf returns the volume claims that a StatefulSet has made, or that a custom resource owns.
func (e *Engine) claimsOf(ctx context.Context, r Removal) ([]corev1.PersistentVolumeClaim, error) {
	mayOwnClaims := r.isCustom() && r.Namespace != ""
	if len(r.Claims) == 0 && !mayOwnClaims {
		return nil, nil
	}
	claims, err := Claims(ctx, e.clients, r.Namespace)
	return slices.DeleteFunc(claims, func(claim corev1.PersistentVolumeClaim) bool {
		isOwned := slices.ContainsFunc(claim.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == r.live.GetUID() })
		return !isOwned && !IsClaimOf(r.Claims, claim.Name)
	}), err
}

// spareClaims keeps a StatefulSet's retention policy from deleting its volumes with it.
func (e *Engine) spareClaims(ctx context.Context, r Removal) error {
	if manifest.Get[string](r.live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete" {
		return nil
	}
	retain := []byte(`{"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}}`)
	disown := fmt.Appendf(nil, `{"metadata": {"ownerReferences": [{"$patch": "delete", "uid": %q}]}}`, r.live.GetUID())
	claims := e.clients.Typed.CoreV1().PersistentVolumeClaims(r.Namespace)
	disownClaims := func() error {
		for _, claim := range r.claims {
			if _, err := claims.Patch(ctx, claim.Name, types.StrategicMergePatchType, disown, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
		return nil
	}
	return kube.Retry(ctx, func() error {
		// The claims go first: once the policy is changed, a run after a kill would no longer see to them.
		if err := disownClaims(); err != nil {
			return err
		}
		if _, err := e.client(r.Resource, r.Namespace).Patch(ctx, r.Name, types.MergePatchType, retain, metav1.PatchOptions{}); err != nil {
			return err
		}
		// Until the policy was changed, the StatefulSet's controller may have made itself their owner again.
		return disownClaims()
	})
}

// claimEntries puts a deleted StatefulSet's claims on record by UID, so that its data can be deleted later.
func (r Removal) claimEntries() []Entry {
	var entries []Entry
	for _, claim := range r.claims {
		entries = append(entries, Entry{
			ID:        ID{Kind: "PersistentVolumeClaim", Namespace: r.Namespace, Name: claim.Name},
			Version:   "v1",
			UID:       claim.UID,
			Component: r.Component,
			Retained:  true,
		})
	}
	return entries
}
