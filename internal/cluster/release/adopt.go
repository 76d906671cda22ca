package release

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	helmReleaseName      = "meta.helm.sh/release-name"
	helmReleaseNamespace = "meta.helm.sh/release-namespace"
)

// mayAdopt is false for another installation's object, and for one of a Helm release that no component is named after.
func (p *plan) mayAdopt(live metav1.Object) bool {
	release, namespace := live.GetAnnotations()[helmReleaseName], live.GetAnnotations()[helmReleaseNamespace]
	return p.Adopt && live.GetLabels()[names.InstallationLabel] == "" && (release == "" || namespace == p.Namespace &&
		slices.ContainsFunc(p.input.Application.Components, func(c config.Component) bool {
			return cmp.Or(c.ReleaseName, c.Name) == release || strings.Contains(c.ReleaseName, "${{")
		}))
}

// previewAdoption stands in for the dry run of an apply, which would fail
// while Helm still owns a variable's value that is to become a valueFrom.
func (o *object) previewAdoption(ctx context.Context) (*unstructured.Unstructured, error) {
	patch, former := o.desired.DeepCopy().Object, installers(o.live)
	for key := range manifest.Get[manifest.Map](o.live.Object, "data") {
		isOthers := slices.ContainsFunc(kube.Managers(o.live, "data", key), func(entry metav1.ManagedFieldsEntry) bool { return !former.Has(entry.Manager) })
		if data := manifest.Ensure(patch, "data"); data[key] == nil && !isOthers {
			data[key] = nil
		}
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	merged, err := fetch(ctx, func() (*unstructured.Unstructured, error) {
		return o.client.Patch(ctx, o.Name, types.MergePatchType, body, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	})
	return merged, o.discreet(err)
}

// planAdoption finds the Secrets that sync is to take over.
func (p *plan) planAdoption(ctx context.Context) error {
	for _, r := range p.parsedRecipes() {
		secret, err := p.liveSecret(ctx, r.Target.Name)
		if err != nil {
			return err
		}
		if secret != nil && r.Generate == nil && p.mayAdopt(secret) {
			p.adoptedSecrets, p.secrets[secret.Name] = append(p.adoptedSecrets, secret.Name), secret.DeepCopy()
			metav1.SetMetaDataLabel(&p.secrets[secret.Name].ObjectMeta, names.InstallationLabel, p.Name)
		}
	}
	for _, o := range p.objects {
		if o.adopted {
			// It is installed, so its upgrade hooks run, and not its install hooks.
			p.state.Components[o.component] = cmp.Or(p.state.Components[o.component], "adopted")
		}
	}
	return p.adviseOnAdoption(ctx)
}

// takeOver comes after the values in use have been stored, so that a kill cannot lose them.
func (d *deployment) takeOver(ctx context.Context) error {
	for _, name := range d.adoptedSecrets {
		if _, err := d.migrate(ctx, d.Dynamic.Resource(secrets()).Namespace(d.Namespace), name, nil); err != nil {
			return fmt.Errorf("cannot adopt Secret/%s: %w", name, kube.DiscreetAboutSecret(err))
		}
	}
	return each(ctx, d.selected(func(o *object) bool { return o.adopted }), func(ctx context.Context, o *object) (err error) {
		if o.live, err = d.migrate(ctx, o.client, o.Name, o.desired.Object); err != nil {
			return fmt.Errorf("cannot adopt %w", o.discreet(err))
		}
		if o.action == unchanged {
			d.recordAsApplied(o)
		}
		return nil
	})
}

// migrate labels an object, and makes Helm's fields Lanyard's, so that the next apply can remove them.
func (s Site) migrate(ctx context.Context, client dynamic.ResourceInterface, name string, desired manifest.Map) (*unstructured.Unstructured, error) {
	return fetch(ctx, func() (*unstructured.Unstructured, error) {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if err := inheritFields(live, desired); err != nil {
			return nil, err
		}
		labels := map[string]string{names.InstallationLabel: s.Name}
		maps.Copy(labels, live.GetLabels())
		body, err := json.Marshal(manifest.Map{"metadata": manifest.Map{"resourceVersion": live.GetResourceVersion(), "managedFields": live.GetManagedFields(), "labels": labels}})
		if err != nil {
			return nil, err
		}
		return client.Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: names.FieldManager})
	})
}
