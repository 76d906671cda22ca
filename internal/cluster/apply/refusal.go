package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// The API server says why it refuses an object only in words, so these go by its text.

func says(err error, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(err.Error(), phrase) {
			return true
		}
	}
	return false
}

func isImmutable(err error) bool {
	if apierrors.IsForbidden(err) {
		return says(err, "can be resized")
	}
	// The decoder may name a field that is called immutable.
	return apierrors.IsInvalid(err) && !says(err, "cannot unmarshal") &&
		says(err, "immutable", "updates to", "may not change", "may not be changed", "cannot change", "can not be less than")
}

// briefly cuts off the comparison of two Go structs that follows some refusals.
func briefly(err error) error {
	if err == nil {
		return nil
	}
	if line, _, isLong := strings.Cut(err.Error(), "\n"); isLong {
		return errors.New(line)
	}
	return err
}

// explainDryRun adds a remedy to a refusal. It passes over those that come only from this apply's earlier steps not having run.
func explainDryRun(c Change, err error) error {
	switch {
	case err == nil, c.Action == event.Recreated, apierrors.IsNotFound(err), c.crdChanges:
		return nil
	case apierrors.IsForbidden(err) && says(err, "not found", "was found"):
		return nil // A binding's role, a pod's account or its priority class is yet to be made.
	case apierrors.IsInternalError(err) && says(err, "failed calling webhook"):
		return nil // This apply may be what repairs the webhook.
	case c.Live != nil && isImmutable(err):
		return explainImmutable(c, briefly(err))
	case c.Component != "" && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) && says(err, "cannot be handled as")):
		return problem.New(problem.Position{}, "component "+c.Component, err.Error(), "correct the component's values, or the object with a patch")
	}
	return err
}

// explainImmutable names the fields that cannot be changed in place, and the steps that get round them.
func explainImmutable(c Change, err error) error {
	const setBack = "nothing was changed: set that back, or "
	message := err.Error()
	deletion := "`" + c.deleteCommand() + "`"
	steps := "run " + deletion + " and apply again, which creates it anew"
	// For these two kinds the API server names only the spec.
	var fields []string
	switch {
	case c.Is("apps", "StatefulSet"):
		fields = c.changedFields("selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates")
		steps = statefulSetSteps(c, fields)
	case c.isClaim():
		fields = c.changedFields("storageClassName", "accessModes", "volumeMode", "volumeName", "selector", "dataSource", "resources")
		steps = claimSteps(c, err)
	case c.HoldsData() || c.IsSecret() || c.isCustom():
		steps = "save what it holds, as that is lost with it; then " + steps
	case c.Is("", "Service"):
		steps += "; it does not answer in between, and may get another address"
	case c.Is("apps", "Deployment") || c.Is("apps", "DaemonSet"):
		steps += "; its pods stop in between, and its volume claims stay"
	}
	switch {
	case len(fields) > 0 && c.isClaim():
		message += " (this changes " + strings.Join(fields, ", ") + ")"
	case len(fields) > 0:
		message = fmt.Sprintf("%s: the API server does not change an immutable field in place: %s", c.ID, strings.Join(fields, ", "))
	}
	return problem.New(problem.Position{}, "", message, setBack+steps)
}

// staysHeadless warns of a change that the API server neither makes nor refuses: it puts a Service's old clusterIP back.
func (c Change) staysHeadless() problem.List {
	if !c.Is("", "Service") || c.Merged == nil {
		return nil
	}
	isHeadless := func(u *unstructured.Unstructured) bool {
		addresses := manifest.Get[[]any](u.Object, "spec", "clusterIPs")
		return manifest.Get[string](u.Object, "spec", "clusterIP") == "None" || slices.Contains(addresses, "None")
	}
	if isHeadless(c.Desired) || !isHeadless(c.Merged) {
		return nil
	}
	const message = "it stays headless, since spec.clusterIP cannot be changed in place"
	return problem.List{c.warning(message, "to give it an address, run `"+c.deleteCommand()+"` and apply again")}
}

func (c Change) deleteCommand() string {
	kind := strings.ToLower(c.Kind)
	if c.isCustom() {
		kind += "." + c.Group
	}
	if c.Namespace == "" {
		return fmt.Sprintf("kubectl delete %s %s", kind, c.Name)
	}
	return fmt.Sprintf("kubectl -n %s delete %s %s", c.Namespace, kind, c.Name)
}

// statefulSetSteps always orphans, since a retention policy could have a plain delete take the claims too.
func statefulSetSteps(c Change, fields []string) string {
	steps := "run `" + c.deleteCommand() + " --cascade=orphan`"
	keepsClaims := slices.Equal(ClaimPrefixes(c.Desired), ClaimPrefixes(c.Live))
	keepsPods := keepsClaims && !slices.ContainsFunc(fields, func(field string) bool {
		return strings.HasPrefix(field, "spec.selector") || field == "spec.serviceName"
	})
	if keepsPods {
		steps += " and apply again\n  its pods keep running, and its volume claims stay"
	} else {
		var selector metav1.LabelSelector
		content := manifest.Get[manifest.Map](c.Live.Object, "spec", "selector")
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, &selector) // The API server has checked it.
		steps += fmt.Sprintf(", then `kubectl -n %s delete pods -l '%s'`, and apply again", c.Namespace, metav1.FormatLabelSelector(&selector))
		steps += "\n  its pods stop in between, and its volume claims stay"
	}
	if slices.ContainsFunc(fields, func(field string) bool { return strings.HasSuffix(field, ".storage") }) {
		steps += "\n  that apply enlarges each smaller claim whose storage class allows it, and warns of any other; no claim shrinks"
	}
	if !keepsClaims {
		steps += "\n  a claim template with a new name starts with an empty volume"
	}
	if c.scaledBy != "" {
		steps += "\n  it starts again from the rendered number of replicas, so set that to the number that runs now"
	}
	return steps
}

func claimSteps(c Change, err error) string {
	const move = "have the component use a claim of another name, and copy the data from this one, which is kept"
	switch {
	case manifest.Get[string](c.Live.Object, "spec", "volumeName") == "":
		return "run `" + c.deleteCommand() + "` and apply again; it has no volume yet, so no data is lost"
	case says(err, "can be resized"):
		return "set allowVolumeExpansion in its storage class if the driver supports that, or " + move
	}
	return move
}

// changedFields returns the paths at which the rendering differs from the live object, within some fields of the spec.
func (c Change) changedFields(names ...string) []string {
	var paths []string
	owned := ownershipOf(c.Live).field("spec")
	for _, name := range names {
		path := manifest.Path{"spec", name}
		rendered := manifest.Get[any](c.Desired.Object, path...)
		live := manifest.Get[any](c.Live.Object, path...)
		isDropped := isEmpty(rendered) && !isEmpty(live) && owned.own.field(name) != nil && !c.Adopted
		if isDropped || name == "selector" && rendered != nil && asText(rendered) != asText(live) {
			paths = append(paths, path.String())
		} else {
			paths = append(paths, differences(rendered, live, path)...)
		}
	}
	return paths
}

// differences passes over what only the live value has, which are mostly defaults.
func differences(rendered, live any, path manifest.Path) []string {
	var paths []string
	switch rendered := rendered.(type) {
	case manifest.Map:
		for _, key := range manifest.SortedKeys(rendered) {
			paths = append(paths, differences(rendered[key], manifest.Get[any](live, key), path.Key(key))...)
		}
		return paths
	case []any:
		items := manifest.Get[[]any](live)
		if len(items) != len(rendered) {
			return []string{path.String()}
		}
		for i, item := range rendered {
			paths = append(paths, differences(item, items[i], path.Item(i, manifest.Get[any](item, "metadata")))...)
		}
		return paths
	}
	wanted, isQuantity := quantityOf(rendered)
	held, _ := quantityOf(live)
	if isEmpty(rendered) || rendered == live || isQuantity && path.FromEnd(0) == "storage" && wanted.Equal(held) {
		return nil
	}
	return []string{path.String()}
}
