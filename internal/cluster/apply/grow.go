package apply

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A StatefulSet's templates shape only the claims that do not exist yet. One that is created over
// existing claims, which is the only way to change its templates, would run on the old size without a word.

// A growth is a claim that is smaller than its template.
type growth struct {
	claim corev1.PersistentVolumeClaim
	size  resource.Quantity
}

// planGrowth finds the claims to enlarge for a StatefulSet that is to be created, and warns of those that stay as they are.
func (e *Engine) planGrowth(ctx context.Context, o Object) (growths []growth, warnings problem.List, err error) {
	prefixes := ClaimPrefixes(o.Desired)
	if len(prefixes) == 0 {
		return nil, nil, nil
	}
	claims, err := Claims(ctx, e.clients, o.Namespace)
	for i, template := range manifest.Maps(o.Desired.Object, "spec", "volumeClaimTemplates") {
		size, _ := quantityOf(manifest.Get[any](template, "spec", "resources", "requests", "storage"))
		class := manifest.Get[string](template, "spec", "storageClassName")
		for _, claim := range claims {
			_, isRendered := MarkedOwner("PersistentVolumeClaim", &claim)
			if isRendered || !IsClaimOf(prefixes[i:i+1], claim.Name) {
				continue
			}
			if held := claim.Spec.StorageClassName; class != "" && held != nil && *held != class {
				message := fmt.Sprintf("its claim %s keeps the storage class %q, and only new claims get %q", claim.Name, *held, class)
				warnings.Append(o.warning(message, "to move the data, copy it to a new claim"))
			}
			held := claim.Spec.Resources.Requests.Storage()
			if held.Cmp(size) >= 0 {
				continue
			}
			g := growth{claim: claim, size: size}
			if refusal := e.grow(ctx, g, metav1.DryRunAll); refusal != nil {
				message := fmt.Sprintf("its claim %s stays at %s and does not grow to %s: %v", claim.Name, held, &size, refusal)
				remedy := fmt.Sprintf("once the claim is bound and its storage class has allowVolumeExpansion, run "+
					"`kubectl -n %s patch pvc %s -p '{\"spec\":{\"resources\":{\"requests\":{\"storage\":\"%s\"}}}}'`", o.Namespace, claim.Name, &size)
				warnings.Append(o.warning(message, remedy))
				continue
			}
			growths = append(growths, g)
		}
	}
	return growths, warnings, err
}

// growClaims comes before the StatefulSet is created. After a kill it is then still missing, and the next apply goes on.
func (e *Engine) growClaims(ctx context.Context, c Change) error {
	for _, g := range c.growths {
		id := ID{Kind: "PersistentVolumeClaim", Namespace: c.Namespace, Name: g.claim.Name}
		if err := e.grow(ctx, g); err != nil {
			return fmt.Errorf("cannot enlarge %s: %w", id, err)
		}
		e.notify(event.Event{Component: c.Component, Object: id.String(), Action: event.Updated, Detail: "it now asks for " + g.size.String()})
	}
	return nil
}

// grow holds only for the claim that was looked at, and for the size that it had.
func (e *Engine) grow(ctx context.Context, g growth, dryRun ...string) error {
	const storage = "/spec/resources/requests/storage"
	patch := asText([]manifest.Map{
		{"op": "test", "path": "/metadata/uid", "value": g.claim.UID},
		{"op": "test", "path": storage, "value": g.claim.Spec.Resources.Requests.Storage().String()},
		{"op": "replace", "path": storage, "value": g.size.String()},
	})
	claims := e.clients.Typed.CoreV1().PersistentVolumeClaims(g.claim.Namespace)
	return briefly(kube.Discreet(kube.Retry(ctx, func() error {
		_, err := claims.Patch(ctx, g.claim.Name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{DryRun: dryRun})
		return err
	})))
}

func quantityOf(value any) (resource.Quantity, bool) {
	quantity, err := resource.ParseQuantity(fmt.Sprint(value))
	return quantity, err == nil
}
