package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/render"
)

// Uninstall removes what is on record. Data stays unless deleteData is set: volume claims,
// CRDs, generated and chart-made values, and the history. What is only referenced always stays.
func (s Site) Uninstall(ctx context.Context, deleteData bool, options Options) (*Outcome, error) {
	if _, err := s.existingState(ctx); err != nil {
		return nil, err
	}
	u := &removal{deployment: newDeployment(&plan{Site: s}, options), deleteData: deleteData}
	err := s.locked(ctx, "uninstall", u.journal, u.run)
	if err == nil {
		err = s.Typed.CoordinationV1().Leases(s.Namespace).Delete(ctx, names.LockName(s.Name), metav1.DeleteOptions{})
		if apierrors.IsForbidden(err) || kube.IsAbsent(err) {
			err = nil // A Lease that nobody holds does no harm.
		}
	}
	if u.state == nil {
		return nil, err
	}
	return u.outcome(), err
}

type removal struct {
	*deployment
	deleteData bool
	referenced map[id]bool
}

func (u *removal) run(ctx context.Context) error {
	if err := u.read(ctx); err != nil {
		return err
	}
	u.inventory = maps.Clone(u.recorded)
	if u.state.latest() == nil {
		return nil // Another uninstall came first.
	}
	if err := u.findReferenced(ctx); err != nil {
		return err
	}
	if u.state.isInstalled() {
		if err := u.removeObjects(ctx); err != nil {
			return err
		}
	}
	if u.deleteData {
		if err := u.unpublish(ctx); err != nil {
			return err
		}
		return u.removeData(ctx)
	}
	return nil
}

func (u *removal) findReferenced(ctx context.Context) error {
	stored, err := u.loadConfig(ctx, u.state.latest())
	if err != nil {
		return err
	}
	u.referenced = map[id]bool{}
	for _, c := range stored.Credentials {
		u.referenced[u.secretID(c.Secret)] = u.referenced[u.secretID(c.Secret)] || c.Source == config.SourceSecretRef
		u.referenced[id{"", "ServiceAccount", u.Namespace, c.ServiceAccount}] = c.Source == config.SourceServiceAccountRef
	}
	return nil
}

// renderHooks renders the latest revision again, for its delete hooks.
func (u *removal) renderHooks(ctx context.Context) (err error) {
	u.result = &render.Result{}
	if u.options.NoHooks {
		return nil
	}
	if u.input, err = u.restore(ctx, u.state.latest()); errors.Is(err, errHasFunctions) && len(u.input.Application.Components) == 0 {
		return nil
	}
	if err == nil || errors.Is(err, errHasFunctions) {
		err = u.render(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot render the delete hooks: %w\n  to uninstall without them, use --no-hooks", err)
	}
	u.warnings = nil
	return nil
}

func (u *removal) removeObjects(ctx context.Context) error {
	if err := u.renderHooks(ctx); err != nil {
		return err
	}
	next := *u.state.latest()
	next.Operation, next.Restores, next.Changed, next.By = opUninstall, 0, nil, cmp.Or(u.options.By, u.whoAmI(ctx))
	u.state.add(next)
	if _, err := u.saveState(ctx, u.state); err != nil {
		return err
	}
	u.revised = true
	err := u.runDeleteHooks(ctx, "pre-")
	if err == nil {
		// Once objects are gone, a hook that ran before could not run again.
		clear(u.state.Components)
		// Post-delete hooks may still need Lanyard's Secrets, and other hooks.
		err = u.retireWhere(ctx, func(e entry) bool { return e.Component != "" && !e.Hook })
	}
	if err == nil {
		err = u.runDeleteHooks(ctx, "post-")
	}
	if err == nil {
		err = u.retireWhere(ctx, func(entry) bool { return true })
	}
	u.state.Inventory = sortedEntries(u.inventory)
	return u.conclude(ctx, u.state, err)
}

func (u *removal) runDeleteHooks(ctx context.Context, phase string) error {
	for _, c := range slices.Backward(u.result.Components) {
		if phase == "pre-" && u.state.Components[c.Name] == "" {
			continue
		}
		for _, hook := range u.hooksFor(c.Name, helmrelease.HookEvent(phase+"delete")) {
			var err error
			if hook.live, err = hook.get(ctx); cmp.Or(err, u.checkOwner(hook)) != nil {
				return cmp.Or(err, u.checkOwner(hook))
			}
		}
		if err := u.runHooks(ctx, c, phase, "delete"); err != nil {
			return fmt.Errorf("component %s: %w\n  to uninstall without hooks, use --no-hooks", c.Name, err)
		}
	}
	return nil
}

func (u *removal) retireWhere(ctx context.Context, selects func(entry) bool) error {
	unwanted := slices.DeleteFunc(sortedEntries(u.inventory), func(e entry) bool { return !selects(e) })
	retired, err := u.retirements(ctx, u.apis, unwanted, u.referenced)
	if err != nil {
		return err
	}
	remaining, err := u.retire(ctx, retired, u.journal)
	replaceEntries(u.inventory, retired, remaining)
	return err
}

// removeData deletes the state last, so that an interrupted run can be repeated.
func (u *removal) removeData(ctx context.Context) error {
	retired, err := u.retirements(ctx, u.apis, sortedEntries(u.inventory), u.referenced)
	if err != nil {
		return err
	}
	for i := range retired {
		if err := u.judgeData(ctx, &retired[i]); err != nil {
			return err
		}
	}
	if _, err := u.retire(ctx, retired, u.journal); err != nil {
		return err
	}
	for _, role := range []names.Role{names.Generated, names.ChartMade, names.Ledger, names.Console, names.State, names.History} {
		err := u.deleteSecrets(ctx, role, func(name string) bool {
			deleted := !u.referenced[u.secretID(name)]
			if deleted && (role == names.Generated || role == names.ChartMade) {
				u.journal.note(Event{Object: "Secret/" + name, Action: Deleted})
			}
			return deleted
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// judgeData spares what would take other people's data with it.
func (u *removal) judgeData(ctx context.Context, r *retirement) error {
	if r.live == nil {
		return nil
	}
	r.action, r.reason = Kept, ""
	switch {
	case r.Found:
		r.reason = "it was there before the installation"
	case r.is("", "Namespace") && r.Name == u.Namespace:
		r.reason = "it holds what the installation refers to"
	case r.isCRD():
		inUse, err := u.isInUse(ctx, r.live)
		if err != nil || inUse {
			r.reason = "others have objects of its kind"
			return err
		}
		fallthrough
	default:
		r.action = Deleted
	}
	return nil
}

func (u *removal) isInUse(ctx context.Context, crd *unstructured.Unstructured) (bool, error) {
	resource, served := u.apis.AnyVersion(schema.GroupVersionKind{Group: manifest.Get[string](crd.Object, "spec", "group"), Kind: manifest.Get[string](crd.Object, "spec", "names", "kind")})
	if !served {
		return false, nil
	}
	list, err := fetch(ctx, func() (*metav1.PartialObjectMetadataList, error) {
		return u.Metadata.Resource(resource.GroupVersionResource).List(ctx, metav1.ListOptions{})
	})
	return err == nil && slices.ContainsFunc(list.Items, func(o metav1.PartialObjectMetadata) bool {
		return o.DeletionTimestamp == nil && (o.Labels[names.InstallationLabel] != u.Name || o.Namespace != u.Namespace)
	}), err
}
