package release

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// observe reads each object's live state, and decides what applying it would do.
func (p *plan) observe(ctx context.Context) error {
	if err := p.listLive(ctx); apierrors.IsForbidden(err) {
		if p.checkRights(ctx); len(p.problems) > 0 {
			return p.problems
		}
		return err
	} else if err != nil {
		return err
	}
	if err := p.settleSecrets(ctx); err != nil {
		return err
	}
	faults := make([]error, len(p.objects))
	// CRDs go first, since whether one changes decides what a dry run of its objects means.
	for _, shared := range []bool{true, false} {
		var turn []int
		for i, o := range p.objects {
			if o.isShared() == shared && o.role() != names.Inline {
				turn = append(turn, i)
			}
		}
		err := each(ctx, turn, func(ctx context.Context, i int) error {
			faults[i] = p.decide(ctx, p.objects[i])
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	for _, fault := range faults {
		p.problems.AddError(problem.Position{}, "", fault)
	}
	return nil
}

// listLive makes one request for each kind and namespace, where one for each object would be slow.
func (p *plan) listLive(ctx context.Context) error {
	type collection struct {
		kube.Resource
		namespace string
	}
	groups := map[collection][]*object{}
	for _, o := range p.objects {
		if _, served := p.apis.Resources[o.desired.GroupVersionKind()]; served && !o.isShared() {
			groups[collection{o.resource, o.Namespace}] = append(groups[collection{o.resource, o.Namespace}], o)
		}
	}
	selector := fmt.Sprintf("%s,%s notin (%s,%s)", names.Selector(p.Name, ""), names.RoleLabel, names.History, names.State)
	return each(ctx, slices.Collect(maps.Values(groups)), func(ctx context.Context, group []*object) error {
		list, err := fetch(ctx, func() (*unstructured.UnstructuredList, error) {
			return group[0].client.List(ctx, metav1.ListOptions{LabelSelector: selector})
		})
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", group[0].resource.Resource, err)
		}
		byName := map[string]*unstructured.Unstructured{}
		for i := range list.Items {
			byName[list.Items[i].GetName()] = &list.Items[i]
		}
		for _, o := range group {
			o.live = byName[o.Name]
		}
		return nil
	})
}

func (p *plan) decide(ctx context.Context, o *object) (err error) {
	before := p.recorded[o.id]
	if _, served := p.apis.AnyVersion(o.desired.GroupVersionKind()); served && o.live == nil && (o.isShared() || o.isHook()) && o.desired.GetName() != "" {
		if o.live, err = o.get(ctx); err != nil {
			return err
		}
	}
	switch {
	case o.isHook():
		return p.checkOwner(o)
	case o.live != nil && before.Digest == o.digest && before.UID == o.live.GetUID() && before.Fields == ownedFields(o.live) && o.live.GetDeletionTimestamp() == nil:
		return nil
	case o.live == nil && o.isJob() && before.Digest == o.digest && p.state.Components[o.component] != "" && manifest.Get[any](o.desired.Object, "spec", "ttlSecondsAfterFinished") != nil:
		return nil // It has run, and has cleaned up after itself.
	}
	var dryRunErr error
	o.merged, dryRunErr = o.apply(ctx, metav1.DryRunAll)
	// The list left out objects that are not this installation's. A dry run that would create has no resourceVersion.
	if o.live == nil && !apierrors.IsNotFound(dryRunErr) && (dryRunErr != nil || o.merged.GetResourceVersion() != "") {
		if o.live, err = o.get(ctx); err != nil {
			return err
		}
	}
	if err := p.checkOwner(o); err != nil {
		return err
	}
	if o.adopted {
		if o.merged, dryRunErr = o.previewAdoption(ctx); o.isJob() {
			return nil // It has run. Changing it would run it again.
		}
	}
	if o.action = actionFor(o, before, dryRunErr); o.action == Created {
		o.merged = nil // There is nothing to compare it with, and it is several times the size of the object.
	}
	return p.judgeDryRun(o, dryRunErr)
}

func actionFor(o *object, before entry, dryRunErr error) Action {
	switch {
	case o.live == nil:
		return Created
	case o.live.GetDeletionTimestamp() != nil && !o.holdsData(), o.isJob() && (isImmutable(dryRunErr) || hasFailed(o.live)):
		return Recreated
	case dryRunErr != nil || before.Digest != o.digest || !reflect.DeepEqual(settled(o.live), settled(o.merged)):
		return Updated
	}
	return unchanged
}

func isImmutable(err error) bool {
	return apierrors.IsInvalid(err) && (strings.Contains(err.Error(), "immutable") || strings.Contains(err.Error(), "updates to") || strings.Contains(err.Error(), "may not change"))
}

// judgeDryRun passes over the failures that come only from this apply's earlier steps not having run.
func (p *plan) judgeDryRun(o *object, err error) error {
	switch {
	case err == nil, o.action == Recreated, apierrors.IsNotFound(err), p.definitionChanges(o):
		return nil
	case apierrors.IsForbidden(err) && (strings.Contains(err.Error(), "not found") || strings.Contains(err.Error(), "was found")):
		return nil // A binding's role, a pod's account or its priority class.
	case apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook"):
		return nil // This apply may be what repairs it.
	case isImmutable(err):
		return problem.New(problem.Position{}, "", err.Error(), "nothing was changed: set that back, or "+o.howToDelete())
	case strings.Contains(err.Error(), "may not be specified when `value` is not empty"):
		return problem.New(problem.Position{}, "", err.Error(), "someone has set that variable by hand: remove it with `kubectl set env "+o.String()+" NAME-`")
	case o.component != "" && (apierrors.IsInvalid(err) || strings.Contains(err.Error(), "typed patch object")):
		return problem.New(problem.Position{}, "component "+o.component, err.Error(), "correct the component's values, or the object with a patch")
	}
	return err
}

func (o *object) howToDelete() string {
	if o.holdsData() || o.isSecret() {
		return "save what it holds before you delete it, as that is lost with it"
	}
	return "delete it, so that it is created anew"
}

func (p *plan) definitionChanges(o *object) bool {
	return slices.ContainsFunc(p.objects, func(crd *object) bool {
		return crd.isCRD() && crd.Name == o.resource.Resource+"."+o.Group && crd.action != unchanged
	})
}

func (p *plan) checkOwner(o *object) error {
	if o.live == nil || o.isShared() {
		return nil
	}
	owner := o.live.GetLabels()[names.InstallationLabel]
	// An installation of the same name in another namespace has the same label.
	elsewhere := o.Namespace != p.Namespace && p.recorded[o.id].Kind == "" && ownedFields(o.live) != ""
	if owner == p.Name && !elsewhere || owner == "" && p.recorded[o.id].UID == o.live.GetUID() {
		return nil
	}
	if o.adopted = o.role() == "" && p.mayAdopt(o.live); o.adopted {
		return nil
	}
	whose, remedy := "is not this installation's", "take it over with --adopt, or have the component use another name"
	if owner != "" {
		whose, remedy = "belongs to another installation, named "+owner, "have the component use another name"
	} else if release := o.live.GetAnnotations()[helmReleaseName]; release != "" {
		whose, remedy = "belongs to the Helm release "+release, "take the release over with --adopt, by a component of that name or releaseName"
	}
	return problem.New(problem.Position{}, "", fmt.Sprintf("%s exists already, and %s", o.id, whose), remedy)
}

// settled returns an object without what changes by itself, and without the annotation in which kubectl keeps values.
func settled(u *unstructured.Unstructured) manifest.Map {
	if u == nil {
		return nil
	}
	content := u.DeepCopy().Object
	delete(content, "status")
	metadata := manifest.Ensure(content, "metadata")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		delete(metadata, field)
	}
	annotations := manifest.Get[manifest.Map](metadata, "annotations")
	maps.DeleteFunc(annotations, func(key string, _ any) bool {
		return strings.HasSuffix(key, "/last-applied-configuration") || key == "kapp.k14s.io/original" || key == "deployment.kubernetes.io/revision" || key == "lanyard.dev/stamp"
	})
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	return content
}
