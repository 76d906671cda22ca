package release

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// checkInputs gives a check's Job what it reads, as the apply would leave that, and changes none of it.
//
// A Secret that has the right values already is mounted by reference. Any other, such as that of a new
// inline value or of a URL that is derived, is supplied under another name for as long as the Job runs.
type checkInputs struct {
	plan  *plan
	check *desired.State
	// wantsValuesInUse gives a field with a pending rotation the value that its server still has.
	wantsValuesInUse bool

	// rotating has the fields that were read, and whose rotation Job has a new value to set.
	rotating map[string]bool
	// redactor knows the values that were read.
	redactor redact.Redactor
}

func (p *plan) newCheckInputs(check *desired.State) *checkInputs {
	return &checkInputs{plan: p, check: check, rotating: map[string]bool{}}
}

// A notYetError names something that a check needs, and that only the apply will bring.
type notYetError struct{ what string }

func (e notYetError) Error() string { return e.what + " does not exist until an apply has made it" }

func (in *checkInputs) job() apply.Object {
	isJob := func(o apply.Object) bool { return o.Component != "" && o.Is("batch", "Job") }
	return in.check.Objects[slices.IndexFunc(in.check.Objects, isJob)] // Rendering has made sure of it.
}

// supply returns the objects to create for the Job, and points the Job at them.
func (in *checkInputs) supply(ctx context.Context, job *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	object := &manifest.Object{Content: job.Object}
	keys := map[podspec.DataID][]string{}
	var references []podspec.Reference
	for _, pod := range podspec.Pods(object) {
		if err := in.checkAccountAndClaims(pod); err != nil {
			return nil, err
		}
		for _, read := range desired.Reads(pod) {
			keys[read.DataID] = append(keys[read.DataID], read.Key)
		}
		references = append(references, pod.References()...)
	}

	supplies := map[podspec.DataID]*unstructured.Unstructured{}
	var ordered []*unstructured.Unstructured
	for _, reference := range references {
		supply, isKnown := supplies[reference.DataID]
		if !isKnown {
			var err error
			if supply, err = in.supplyFor(ctx, reference, keys[reference.DataID]); err != nil {
				return nil, err
			}
			supplies[reference.DataID] = supply
			if supply != nil {
				renameForCheck(supply, fmt.Sprint(job.GetName(), "-", len(ordered)+1))
				ordered = append(ordered, supply)
			}
		}
		if supply != nil {
			reference.Rename(supply.GetName())
		}
	}
	return ordered, nil
}

// checkAccountAndClaims finds what cannot be supplied under another name: a cloud trusts an account by its name, and a claim has data.
func (in *checkInputs) checkAccountAndClaims(pod podspec.Pod) error {
	p := in.plan
	needed := []apply.ID{apply.AccountID(p.Namespace, pod.ServiceAccount())}
	for _, volume := range manifest.Maps(pod.Spec, "volumes") {
		claim := manifest.Get[string](volume, "persistentVolumeClaim", "claimName")
		needed = append(needed, apply.ID{Kind: "PersistentVolumeClaim", Namespace: p.Namespace, Name: claim})
	}
	for _, id := range needed {
		isNew := p.changes.Any(func(c apply.Change) bool { return c.ID == id && c.Live == nil })
		if isNew && id.Name != "default" {
			return notYetError{what: id.String()}
		}
	}
	return nil
}

// supplyFor returns nil where the Job can read the live object.
func (in *checkInputs) supplyFor(ctx context.Context, reference podspec.Reference, keys []string) (*unstructured.Unstructured, error) {
	p := in.plan
	if reference.Kind == podspec.ConfigMap {
		rendered := in.rendered(reference.DataID)
		if rendered == nil {
			return nil, nil
		}
		supply := rendered.DeepCopy()
		supply.SetAnnotations(nil)
		return supply, nil
	}

	wanted, err := in.secret(ctx, reference.Name)
	if err != nil {
		return nil, err
	}
	if wanted == nil {
		return nil, in.whyMissing(reference)
	}
	data := maps.Clone(wanted.Data)
	if len(keys) > 0 && !slices.Contains(keys, desired.WholeSecret) {
		maps.DeleteFunc(data, func(key string, _ []byte) bool { return !slices.Contains(keys, key) })
	}
	live, err := p.Clients.Secret(ctx, p.Namespace, reference.Name)
	if err != nil {
		return nil, err
	}
	isCurrent := live != nil
	for key, value := range data {
		in.hide(reference.Name, key, value)
		isCurrent = isCurrent && bytes.Equal(live.Data[key], value)
	}
	if isCurrent {
		return nil, nil
	}

	supply := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace},
		Data:       data,
	}
	if data[corev1.DockerConfigJsonKey] != nil {
		supply.Type = corev1.SecretTypeDockerConfigJson
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(supply)
	return &unstructured.Unstructured{Object: content}, err
}

// whyMissing is nil for a Secret that the pod starts without, and that nothing will make.
func (in *checkInputs) whyMissing(reference podspec.Reference) error {
	want := in.plan.desired
	switch {
	case want.Provided()[reference.Name]:
		if field := want.CredentialIn(reference.Name).Field; field != "" {
			return notYetError{what: "the value of " + field}
		}
		return notYetError{what: "Secret/" + reference.Name}
	case reference.Optional():
		return nil
	}
	return fmt.Errorf("its Job reads the Secret %q, which does not exist", reference.Name)
}

// rendered returns the check's own object of that name, or else a component's.
func (in *checkInputs) rendered(id podspec.DataID) *unstructured.Unstructured {
	for _, o := range slices.Concat(in.check.Objects, in.plan.desired.Objects) {
		if o.Component != "" && o.Is("", id.Kind) && o.Name == id.Name && o.Namespace == in.plan.Namespace {
			return o.Desired
		}
	}
	return nil
}
