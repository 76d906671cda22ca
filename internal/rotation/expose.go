package rotation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// expose copies the values of derived Secrets into the objects that exposeIn names.
func (s *syncer) expose(ctx context.Context, recipes []*recipe.Recipe) {
	for _, r := range recipes {
		if r.ExposeIn == nil || s.behind[r.Target.Name] {
			continue
		}
		if err := kube.Retry(ctx, func() error { return s.exposeIn(ctx, r) }); err != nil {
			s.fail(recipe.Fields(r.Sources()), fmt.Errorf("it cannot be written into %s: %w", r.Exposed(s.Installation), err))
		}
	}
}

// exposeIn passes over an object that does not exist yet, or that does not ask for the recipe's values.
// An apply or a GitOps tool may be about to write it, and a recipe alone gives no leave to change an object.
func (s *syncer) exposeIn(ctx context.Context, r *recipe.Recipe) error {
	derived, err := s.own(ctx, r.Target.Name, names.Derived)
	if derived == nil {
		return err
	}
	if r.FillsPullCopy(s.Installation) && !isDockerConfig(derived.Data[corev1.DockerConfigJsonKey]) {
		return withRemedy(errors.New("it is not a docker config"), "the key "+corev1.DockerConfigJsonKey+" must hold JSON")
	}
	object := r.ExposeIn
	endpoint, err := kube.FindEndpoint(ctx, s.Client, object.APIVersion, object.Kind, object.Namespace, object.Name)
	if endpoint == nil {
		return err
	}
	live, err := endpoint.Get(ctx)
	if live == nil {
		return cmp.Or(err, s.lostPullCopy(r, "it does not exist"))
	}
	list := exposure.Of(live.Object)
	// Installations share CRDs, so those have no label.
	isOwn := live.GetLabels()[names.InstallationLabel] == s.Installation || live.GetKind() == "CustomResourceDefinition"
	if !isOwn || list.Namespace != s.Namespace || list.Secret != r.Target.Name {
		return s.lostPullCopy(r, "someone has replaced it, or changed its marks")
	}

	patch, change, err := patchFor(live, list, r, derived.Data)
	if err != nil || len(patch) == 0 {
		return err
	}
	change.Object = r.Exposed(s.Installation)
	if manifest.Get[bool](live.Object, "immutable") {
		return withRemedy(errors.New("it is immutable"), "delete it, and apply the installation again")
	}
	if !s.DryRun {
		if err := writeExposed(ctx, endpoint, live, patch); err != nil {
			return err
		}
	}
	s.report.Changes = append(s.report.Changes, change)
	if patch["spec"] != nil && slices.ContainsFunc(list.Places, exposure.Place.IsInPodTemplate) {
		s.noteNewTemplate(*object)
	}
	return nil
}

// noteNewTemplate spares a workload a restart, since a change to its pod template has replaced its pods.
func (s *syncer) noteNewTemplate(object recipe.Object) {
	s.Workloads = slices.Clone(s.Workloads)
	for i, w := range s.Workloads {
		if w.String() == object.String() && object.Namespace == s.Namespace {
			s.Workloads[i].Fresh = true
		}
	}
}

// patchFor returns a merge patch for the places that lack their present values. It is empty if there is none.
func patchFor(live *unstructured.Unstructured, list exposure.List, r *recipe.Recipe, values map[string][]byte) (manifest.Map, Change, error) {
	patch := manifest.Map{}
	change := Change{Action: event.Updated}
	content := live.Object
	for _, place := range list.Places {
		value, isDerived := values[place.Key]
		present, isThere := place.Get(content)
		if !isDerived || r.Keys[place.Key] == nil || isThere && bytes.Equal(present, value) {
			continue
		}
		if isThere && r.ExposeIn.APIVersion == "batch/v1" && r.ExposeIn.Kind == "Job" && place.IsInPodTemplate() {
			continue // A Job has run with its value, and its template cannot change.
		}
		if !place.Base64 && !utf8.Valid(value) {
			return nil, change, withRemedy(fmt.Errorf("%s holds only text, and the value is not valid UTF-8", place), "store it as text")
		}
		var err error
		if content, err = place.With(content, value); err != nil {
			return nil, change, withRemedy(fmt.Errorf("%s: %w", place, err), "apply the installation again")
		}
		place.AddToPatch(patch, content)
		change.Keys = append(change.Keys, place.String())
		change.Fields = sortedSet(append(change.Fields, recipe.Fields(r.Keys[place.Key])...))
	}
	return patch, change, nil
}

// writeExposed patches the object if it is still as it was read. A patch takes the fields from whoever has applied them,
// and a later apply could then not remove them. So if that was Lanyard, it gets them back.
// After a kill between the two writes, the next apply finds names.PatchManager, and does that.
func writeExposed(ctx context.Context, endpoint *kube.Endpoint, live *unstructured.Unstructured, patch manifest.Map) error {
	written, err := endpoint.Patch(ctx, live.GetResourceVersion(), patch, names.PatchManager)
	if err != nil {
		return kube.DiscreetAboutSecret(err)
	}
	isApply := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == names.FieldManager }
	isPatch := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == names.PatchManager }
	before := live.GetManagedFields()
	if !slices.ContainsFunc(before, isApply) || slices.ContainsFunc(before, isPatch) {
		return nil
	}
	// A controller may have answered the patch already. The next apply then repairs the record.
	_, err = endpoint.Patch(ctx, written.GetResourceVersion(), manifest.Map{"metadata": manifest.Map{"managedFields": before}}, names.PatchManager)
	if apierrors.IsConflict(err) {
		return nil
	}
	return kube.DiscreetAboutSecret(err)
}
