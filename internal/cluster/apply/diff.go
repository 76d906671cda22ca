package apply

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// DiffOptions are what Diff needs besides the objects.
type DiffOptions struct {
	// Live is what Read returned.
	Live      Live
	Inventory Inventory
	// Installed has the components that have been installed in full at some time.
	Installed map[string]bool
	// Adopter, if set, may take over objects that are not the owner's.
	Adopter Adopter
	// Earlier, if set, gives the renderings from which an object may last have been applied.
	// It is called only for an object that a restore has left without Lanyard's field manager,
	// and where it matters whether an autoscaled workload's rendered replicas have changed.
	Earlier func(ID) []*unstructured.Unstructured
}

// An Adopter takes over the objects of another installer.
type Adopter interface {
	MayAdopt(ctx context.Context, o Object, live *unstructured.Unstructured) bool
	// DroppedKeys are the keys of the live object's data that an apply will remove once it is adopted.
	DroppedKeys(o Object, live *unstructured.Unstructured) []string
}

// Diff decides what applying each object would do, by reading and by dry runs.
// The problems are why some object cannot be applied. An error means that Diff could not go on.
func (e *Engine) Diff(ctx context.Context, objects []Object, options DiffOptions) (ChangeSet, problem.List, error) {
	changes := make(ChangeSet, len(objects))
	faults := make([]error, len(objects))
	changingCRDs := map[string]bool{}
	scalers := e.findAutoscalers(ctx, objects, options.Inventory)
	// CRDs go first, since a dry run of an object says nothing while its CRD is about to change.
	for _, shared := range []bool{true, false} {
		err := kube.EachIndex(ctx, len(objects), func(ctx context.Context, i int) error {
			if o := objects[i]; o.IsShared() == shared {
				c := Change{Object: o, Action: event.Unchanged, Live: options.Live[o.ID], Owned: true}
				c.crdChanges = changingCRDs[o.Resource.Resource+"."+o.Group]
				changes[i], faults[i] = e.diffAndWarn(ctx, c, options, scalers)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, nil, err
		}
		for _, change := range changes {
			if change.isCRD() && change.Action != event.Unchanged {
				changingCRDs[change.Name] = true
			}
		}
	}
	var problems problem.List
	for _, fault := range faults {
		problems.AddError(problem.Position{}, "", fault)
	}
	return changes, problems, nil
}

// diffAndWarn adds to a change what its write will not achieve.
func (e *Engine) diffAndWarn(ctx context.Context, c Change, options DiffOptions, scalers autoscalers) (Change, error) {
	ctx, heard := kube.CollectWarnings(ctx)
	c, err := e.diff(ctx, c, options, scalers)
	if err != nil || c.Action == event.Unchanged {
		return c, err
	}
	if c.Action == event.Created {
		c.growths, c.Warnings, err = e.planGrowth(ctx, c.Object)
	}
	c.Warnings.Append(c.ignoredReplicas()...)
	c.Warnings.Append(c.staysHeadless()...)
	if !c.crdChanges {
		c.Warnings.Append(unknownFields(c.Object, heard.Texts())...)
	}
	return c, err
}

func (e *Engine) diff(ctx context.Context, c Change, options DiffOptions, scalers autoscalers) (Change, error) {
	o := c.Object
	recorded := options.Inventory[o.ID]
	if err := e.findUnlisted(ctx, &c); err != nil {
		return c, err
	}
	if c.Live == nil && c.hasRunAndGone(recorded, options.Installed[o.Component]) {
		return c, nil
	}
	if c.Live == nil && !o.IsHook() {
		// One dry run checks the object, and tells whether it exists without the owner's label.
		merged, err := e.dryRun(ctx, c)
		wouldBeCreated := apierrors.IsNotFound(err) || err == nil && merged.GetResourceVersion() == ""
		if !wouldBeCreated && o.Desired.GetName() != "" {
			live, getErr := e.get(ctx, o.Resource, o.ID)
			if getErr != nil {
				return c, getErr
			}
			c.Live = live
		}
		if c.Live == nil {
			c.Action = event.Created
			return c, explainDryRun(c, err)
		}
	}
	if c.Live == nil {
		return c, nil
	}
	if err := e.decideOwnership(ctx, &c, recorded, options.Adopter); err != nil {
		return c, err
	}
	if o.IsHook() || c.LeftAlone != "" || e.isKnownUnchanged(c, recorded) {
		return c, nil
	}
	return e.diffExisting(ctx, c, options, scalers)
}

// findUnlisted reads the objects for which no dry run will tell whether they exist.
func (e *Engine) findUnlisted(ctx context.Context, c *Change) (err error) {
	if c.Live != nil || c.Desired.GetName() == "" || !c.IsShared() && !c.IsHook() {
		return nil
	}
	if _, served := e.apis.AnyVersion(c.Desired.GroupVersionKind()); served {
		c.Live, err = e.get(ctx, c.Resource, c.ID)
	}
	return err
}

// hasRunAndGone is true of an unchanged Job that has cleaned up after itself.
func (c Change) hasRunAndGone(recorded Entry, isInstalled bool) bool {
	cleansUp := manifest.Get[any](c.Desired.Object, "spec", "ttlSecondsAfterFinished") != nil
	return c.isJob() && cleansUp && isInstalled && recorded.Digest == c.Digest
}

// isKnownUnchanged saves the dry run where both the rendered and the live object are as they were after the last apply.
func (e *Engine) isKnownUnchanged(c Change, recorded Entry) bool {
	if recorded.Digest != c.Digest || !recorded.IsAsRecorded(c.Live) || e.lacksBookkeeping(c) {
		return false
	}
	// A caller may leave a Secret's values out of its digest.
	for key, value := range dataOf(c.Desired) {
		if c.IsSecret() && dataOf(c.Live)[key] != value {
			return false
		}
	}
	return c.Live.GetDeletionTimestamp() == nil && !c.Replace && !hasFailed(c.Live)
}

func (e *Engine) lacksBookkeeping(c Change) bool {
	hasMark := annotationOf(c.Live, names.OwnerAnnotation) == e.owner.Mark(c.ID)
	hasFingerprints := annotationOf(c.Live, names.FingerprintsAnnotation) == annotationOf(c.Desired, names.FingerprintsAnnotation)
	return c.Owned && !hasMark || !hasFingerprints
}

// decideOwnership fails for a live object that is someone else's and may not be adopted.
func (e *Engine) decideOwnership(ctx context.Context, c *Change, recorded Entry, adopter Adopter) error {
	if c.IsShared() {
		c.Owned = !recorded.Found && recorded.Kind != "" && e.owner.mayDelete(recorded, c.Live)
		if marked, found := MarkedOwner(c.Kind, c.Live); found {
			c.Owned = marked == e.owner
		}
		isOthers := !c.Owned && recorded.Digest == "" && (adopter == nil || !adopter.MayAdopt(ctx, c.Object, c.Live))
		if c.isCRD() {
			c.LeftAlone = whyLeftAlone(c.Desired, c.Live, isOthers)
		}
		return nil
	}
	_, isMarked := MarkedOwner(c.Kind, c.Live)
	if e.owner.mayChange(c.ID, recorded, c.Live) || c.Claimed && !isMarked {
		return nil
	}
	c.Adopted = adopter != nil && adopter.MayAdopt(ctx, c.Object, c.Live)
	if c.Adopted {
		return nil
	}
	return e.notOwned(*c)
}

// HelmReleaseAnnotation names the Helm release that an object belongs to.
const HelmReleaseAnnotation = "meta.helm.sh/release-name"

func (e *Engine) notOwned(c Change) error {
	rename := "have the component use another name"
	if roleOf(c.Desired) == names.PullCopy {
		rename = "give the original pull Secret another name, or take that namespace off copyPullSecretsTo"
	}
	whose, remedy := "is not this installation's", "take it over with --adopt, or "+rename
	marked, isMarked := MarkedOwner(c.Kind, c.Live)
	labelled := labelOf(c.Live, names.InstallationLabel)
	release := annotationOf(c.Live, HelmReleaseAnnotation)
	switch {
	case isMarked:
		whose = fmt.Sprintf("belongs to another installation, named %s, in namespace %s", marked.Name, marked.Namespace)
		remedy = rename + "; or, if that installation no longer exists, take it over with --adopt"
	case labelled == e.owner.Name:
		whose = "belongs to another installation, named " + labelled + ", as far as can be told"
		remedy = rename + "; or, if it is this installation's, take it over with --adopt"
	case labelled != "":
		whose, remedy = "belongs to another installation, named "+labelled, rename
	case roleOf(c.Desired) != "":
		remedy = "Lanyard needs that name for an object of its own, and adopts none for that: delete this one if nothing needs it"
	case release != "":
		whose = "belongs to the Helm release " + release
		remedy = "take the release over with --adopt, by a component of that name or releaseName"
	case c.Is("", "PersistentVolumeClaim"):
		remedy = "if it has the application's data, as after a restore from a snapshot, take it over with --adopt"
	}
	where := ""
	if c.Namespace != "" && c.Namespace != e.owner.Namespace {
		where = " in namespace " + c.Namespace
	}
	return problem.New(problem.Position{}, "", fmt.Sprintf("%s exists already%s, and %s", c.ID, where, whose), remedy)
}

func (e *Engine) diffExisting(ctx context.Context, c Change, options DiffOptions, scalers autoscalers) (Change, error) {
	recorded := options.Inventory[c.ID]
	isNewRendering := recorded.Digest != "" && recorded.Digest != c.Digest
	isRestored := c.WasRestored()
	if isRestored && options.Earlier != nil {
		c.earlier = options.Earlier(c.ID)
	}

	var err error
	c.scaledBy, err = scalers.of(c, func() []*unstructured.Unstructured {
		if !isNewRendering || options.Earlier == nil {
			return nil
		}
		return options.Earlier(c.ID)
	})
	if err != nil {
		return c, err
	}

	switch {
	case c.Adopted && c.isJob():
		return c, nil // It has run. Changing it would run it again.
	case c.Adopted:
		c.Merged, err = e.dryRunAsSoleManager(ctx, c, options.Adopter.DroppedKeys(c.Object, c.Live))
	case isRestored && isNewRendering:
		c.Merged, err = e.dryRunAsSoleManager(ctx, c, nil)
	default:
		c.Merged, err = e.dryRun(ctx, c)
	}

	isLeaving := c.Live.GetDeletionTimestamp() != nil && !c.HoldsData()
	mustRunAgain := c.isJob() && (isImmutable(err) || hasFailed(c.Live))
	switch {
	case isLeaving || mustRunAgain || c.Replace:
		c.Action = event.Recreated
	case err != nil || c.Adopted || isNewRendering || !reflect.DeepEqual(Content(c.Live), Content(c.Merged)):
		c.Action = event.Updated
	default:
		c.NeedsRepair = isRestored || isHalfPatched(c.Live) || e.lacksBookkeeping(c)
	}
	return c, explainDryRun(c, err)
}
