// Package adopt takes over objects that Helm, kubectl or an installation that no longer exists has left in a cluster.
package adopt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

const helmNamespaceAnnotation = "meta.helm.sh/release-namespace"

// An Adopter takes objects over for one installation. It is an apply.Adopter.
type Adopter struct {
	Clients *kube.Clients
	Owner   apply.Owner
	Desired *desired.State
}

// MayAdopt is false for the object of another installation that exists, and for that of a Helm release that no component is named after.
func (a Adopter) MayAdopt(ctx context.Context, o apply.Object, live *unstructured.Unstructured) bool {
	if marked, found := apply.MarkedOwner(o.Kind, live); found {
		state, err := history.Store{Clients: a.Clients, Owner: marked}.Load(ctx)
		return err == nil && !state.IsInstalled()
	}
	if live.GetLabels()[names.InstallationLabel] == a.Owner.Name {
		return true
	}
	return desired.RoleOf(o) == "" && a.isAdoptable(live)
}

func (a Adopter) isAdoptable(live metav1.Object) bool {
	if live.GetLabels()[names.InstallationLabel] != "" {
		return false
	}
	release := live.GetAnnotations()[apply.HelmReleaseAnnotation]
	if release == "" {
		return true
	}
	hasReleaseName := func(c config.Component) bool {
		// A name that is an expression could be any.
		return cmp.Or(c.ReleaseName, c.Name) == release || strings.Contains(c.ReleaseName, "${{")
	}
	return live.GetAnnotations()[helmNamespaceAnnotation] == a.Owner.Namespace &&
		slices.ContainsFunc(a.Desired.Input.Application.Components, hasReleaseName)
}

// DroppedKeys are the keys that only the former installer wrote, and that are not rendered.
func (Adopter) DroppedKeys(o apply.Object, live *unstructured.Unstructured) []string {
	former := installers(live)
	var dropped []string
	for key := range manifest.Get[manifest.Map](live.Object, "data") {
		isOthers := slices.ContainsFunc(kube.Managers(live, "data", key), func(entry metav1.ManagedFieldsEntry) bool {
			return !former.Has(entry.Manager)
		})
		if !isOthers && manifest.Get[any](o.Desired.Object, "data", key) == nil {
			dropped = append(dropped, key)
		}
	}
	return dropped
}

// Secrets returns the existing Secrets that are to be derived from now on, as they will be once they are taken over.
func (a Adopter) Secrets(ctx context.Context, secrets *desired.Secrets) ([]*corev1.Secret, error) {
	var adopted []*corev1.Secret
	for _, id := range a.Desired.SyncedSecrets() {
		secret, err := secrets.Get(ctx, id.Name)
		if err != nil {
			return nil, err
		}
		if secret != nil && a.isAdoptable(secret) {
			labelled := secret.DeepCopy()
			metav1.SetMetaDataLabel(&labelled.ObjectMeta, names.InstallationLabel, a.Owner.Name)
			adopted = append(adopted, labelled)
		}
	}
	return adopted, nil
}

// TakeOver labels the Secrets and the adopted objects, and gives Lanyard their former installer's fields, so that an apply can remove them.
// It returns the changes with their objects as they then are. The values in use must be stored first, so that a kill cannot lose them.
func (a Adopter) TakeOver(ctx context.Context, changes apply.ChangeSet, secrets []*corev1.Secret) (apply.ChangeSet, error) {
	for _, secret := range secrets {
		client := a.Clients.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(a.Owner.Namespace)
		if _, err := a.takeOver(ctx, client, secret.Name, nil); err != nil {
			return changes, fmt.Errorf("cannot adopt Secret/%s: %w", secret.Name, kube.DiscreetAboutSecret(err))
		}
	}
	taken := slices.Clone(changes)
	var adopted []*apply.Change
	for i := range taken {
		if taken[i].Adopted {
			adopted = append(adopted, &taken[i])
		}
	}
	err := kube.Each(ctx, adopted, func(ctx context.Context, c *apply.Change) error {
		client := a.Clients.Dynamic.Resource(c.Resource.GroupVersionResource).Namespace(c.Namespace)
		live, err := a.takeOver(ctx, client, c.Name, c.Desired.Object)
		if err != nil {
			return fmt.Errorf("cannot adopt %w", c.Discreet(err))
		}
		c.Live = live
		return nil
	})
	return taken, err
}

func (a Adopter) takeOver(ctx context.Context, client dynamic.ResourceInterface, name string, content manifest.Map) (*unstructured.Unstructured, error) {
	return kube.Fetch(ctx, func() (*unstructured.Unstructured, error) {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if err := inheritFields(live, content); err != nil {
			return nil, err
		}
		patch, err := json.Marshal(manifest.Map{"metadata": manifest.Map{
			"resourceVersion": live.GetResourceVersion(),
			"managedFields":   live.GetManagedFields(),
			"labels":          manifest.Map{names.InstallationLabel: a.Owner.Name},
			"annotations":     manifest.Map{names.OwnerAnnotation: a.Owner.Mark(apply.IDOf(live))},
		}})
		if err != nil {
			return nil, err
		}
		return client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager})
	})
}
