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
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/kube"
	"github.com/lanyard-dev/lanyard/internal/manifest"
	"github.com/lanyard-dev/lanyard/internal/names"
	"github.com/lanyard-dev/lanyard/internal/problem"
)

const (
	helmManager          = "helm"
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
	patch := o.desired.DeepCopy().Object
	for key := range manifest.Get[manifest.Map](o.live.Object, "data") {
		if data := manifest.Ensure(patch, "data"); data[key] == nil && kube.OtherManager(o.live, helmManager, "data", key) == "" {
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

// planAdoption finds the Secrets that sync is to take over, and says what Helm leaves behind.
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
	releases := map[string]bool{}
	for _, o := range p.objects {
		if !o.adopted {
			continue
		}
		// It is installed, so its upgrade hooks run, and not its install hooks.
		p.state.Components[o.component] = cmp.Or(p.state.Components[o.component], "adopted")
		if release := o.live.GetAnnotations()[helmReleaseName]; release != "" {
			releases[release] = true
		}
	}
	for _, release := range manifest.SortedKeys(releases) {
		p.warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's revisions of release %s still hold its values, credentials included", release),
			fmt.Sprintf("once it is adopted, remove them with `kubectl -n %s delete secret -l owner=helm,name=%s`\ndo not run `helm uninstall`, which would delete the objects", p.Namespace, release))
	}
	return p.warnOfLeftovers(ctx, releases)
}

// warnOfLeftovers names a release's Secrets that are no longer rendered, as every key in them is now mounted from elsewhere.
func (p *plan) warnOfLeftovers(ctx context.Context, releases map[string]bool) error {
	if len(releases) == 0 {
		return nil
	}
	list, err := fetch(ctx, func() (*metav1.PartialObjectMetadataList, error) {
		return p.Metadata.Resource(secrets()).Namespace(p.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=Helm"})
	})
	if err != nil {
		return err
	}
	wanted := p.wanted()
	for _, secret := range list.Items {
		if _, rendered := wanted[p.secretID(secret.Name)]; !rendered && releases[secret.Annotations[helmReleaseName]] && p.credentialIn(secret.Name).Field == "" {
			p.warnings.Add(problem.Position{}, "", fmt.Sprintf("Helm's Secret %q is no longer needed, and keeps the values that it has", secret.Name), "delete it once the workloads have restarted")
		}
	}
	return nil
}

// takeOver comes after the values in use have been stored, so that a kill cannot lose them.
func (d *deployment) takeOver(ctx context.Context) error {
	for _, name := range d.adoptedSecrets {
		if _, err := d.migrate(ctx, d.Dynamic.Resource(secrets()).Namespace(d.Namespace), name); err != nil {
			return fmt.Errorf("cannot adopt Secret/%s: %w", name, kube.DiscreetAboutSecret(err))
		}
	}
	return each(ctx, d.selected(func(o *object) bool { return o.adopted }), func(ctx context.Context, o *object) (err error) {
		if o.live, err = d.migrate(ctx, o.client, o.Name); err != nil {
			return fmt.Errorf("cannot adopt %w", o.discreet(err))
		}
		if o.action == unchanged {
			d.recordAsApplied(o)
		}
		return nil
	})
}

// migrate labels an object, and makes Helm's fields Lanyard's, so that the next apply can remove them.
func (s Site) migrate(ctx context.Context, client dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
	return fetch(ctx, func() (*unstructured.Unstructured, error) {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		entries := live.GetManagedFields()
		for i, entry := range entries {
			// Helm 4 applies, and csaupgrade takes only updates.
			if entry.Manager == helmManager && entry.Subresource == "" {
				entries[i].Operation = metav1.ManagedFieldsOperationUpdate
			}
		}
		live.SetManagedFields(entries)
		if err := csaupgrade.UpgradeManagedFields(live, sets.New(helmManager, "kubectl-client-side-apply"), names.FieldManager); err != nil {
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
