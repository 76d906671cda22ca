package release

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
)

// An object is one that is rendered, with what the cluster has of it.
type object struct {
	id
	component string
	desired   *unstructured.Unstructured
	events    []helmrelease.HookEvent
	digest    string

	resource kube.Resource
	client   dynamic.ResourceInterface
	// live is nil if it does not exist. merged is what a dry run made of it.
	live, merged *unstructured.Unstructured
	action       Action
	// adopted says that live is someone else's, and is being taken over.
	adopted bool
}

func secrets() schema.GroupVersionResource { return corev1.SchemeGroupVersion.WithResource("secrets") }

func (o *object) isHook() bool { return len(o.events) > 0 }

func (o *object) role() names.Role {
	if o.component != "" {
		return ""
	}
	return names.Role(o.desired.GetLabels()[names.RoleLabel])
}

func (o *object) asManifest() *manifest.Object { return &manifest.Object{Content: o.desired.Object} }

func asSecret(u *unstructured.Unstructured) *corev1.Secret {
	if u == nil {
		return nil
	}
	secret := &corev1.Secret{}
	// Rendering has checked that the data is base64; other faults are the API server's to find.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, secret)
	return secret
}

func digestOf(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// contentDigest leaves out an inline Secret's values: a digest of them would let a reader of the state test guesses.
func (o *object) contentDigest() string {
	content := o.desired.Object
	if o.role() == names.Inline {
		content = maps.Clone(content)
		content["data"] = manifest.SortedKeys(manifest.Get[manifest.Map](content, "data"))
	}
	return digestOf(content)
}

// ownedFields changes whenever someone else changes or removes a field that Lanyard applied, as that takes it over.
func ownedFields(live metav1.Object) string {
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == names.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			return digestOf(json.RawMessage(entry.FieldsV1.GetRawBytes()))
		}
	}
	return ""
}

// dropRepeatedVariables keeps the last of each name, which is the one that counts.
// Helm lets a chart repeat one, and server-side apply does not.
func dropRepeatedVariables(o *manifest.Object) {
	for _, pod := range podspec.Pods(o) {
		for _, container := range pod.Containers() {
			env, last := manifest.Maps(container, "env"), map[string]int{}
			for i, entry := range env {
				last[manifest.Get[string](entry, "name")] = i
			}
			if len(last) < len(env) {
				var kept []manifest.Map
				for _, i := range slices.Sorted(maps.Values(last)) {
					kept = append(kept, env[i])
				}
				manifest.SetMaps(container, "env", kept)
			}
		}
	}
}

func (o *object) get(ctx context.Context) (*unstructured.Unstructured, error) {
	return getObject(ctx, o.client, o.id)
}

func getObject(ctx context.Context, client dynamic.ResourceInterface, of id) (*unstructured.Unstructured, error) {
	live, err := fetchOne(ctx, func() (*unstructured.Unstructured, error) { return client.Get(ctx, of.Name, metav1.GetOptions{}) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", of, err)
	}
	return live, nil
}

// apply forces conflicts: what the config says of a field holds. Credentials are not among those fields.
func (o *object) apply(ctx context.Context, dryRun ...string) (*unstructured.Unstructured, error) {
	applied, err := fetch(ctx, func() (*unstructured.Unstructured, error) {
		if o.desired.GetName() == "" {
			return o.client.Create(ctx, o.desired, metav1.CreateOptions{FieldManager: names.FieldManager, DryRun: dryRun})
		}
		return o.client.Apply(ctx, o.Name, o.desired, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true, DryRun: dryRun})
	})
	if err != nil {
		return nil, o.discreet(err)
	}
	return applied, nil
}

// discreet names the object in the error of a write, and leaves out what that quotes of it.
func (o *object) discreet(err error) error {
	switch {
	case err == nil:
		return nil
	case o.isSecret():
		return fmt.Errorf("%s: %w", o.id, kube.DiscreetAboutSecret(err))
	}
	return fmt.Errorf("%s: %w", o.id, kube.Discreet(err))
}

// outlastWait keeps a Job from being cleaned up before its result has been seen.
func outlastWait(job manifest.Map) {
	const leastSeconds = int64(30)
	if ttl, set := manifest.Get[any](job, "spec", "ttlSecondsAfterFinished").(int64); set {
		manifest.Ensure(job, "spec")["ttlSecondsAfterFinished"] = max(ttl, leastSeconds)
	}
}

// remove deletes the object with that UID, and no later one of its name.
func remove(ctx context.Context, client dynamic.ResourceInterface, name string, uid types.UID) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return kube.Retry(ctx, func() error {
		err := client.Delete(ctx, name, options)
		if apierrors.IsConflict(err) {
			if live, getErr := client.Get(ctx, name, metav1.GetOptions{}); kube.IsAbsent(getErr) || getErr == nil && live.GetUID() != uid {
				return nil
			}
		}
		if kube.IsAbsent(err) {
			return nil
		}
		return err
	})
}

func (s Site) clientFor(resource kube.Resource, namespace string) dynamic.ResourceInterface {
	if !resource.Namespaced {
		return s.Dynamic.Resource(resource.GroupVersionResource)
	}
	return s.Dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
}

// entry returns the object's record. before is its earlier one, if any.
func (o *object) entry(before entry) entry {
	e := entry{id: o.id, Version: o.desired.GroupVersionKind().Version, Component: o.component, Hook: o.isHook(), Found: before.Found, Claims: before.Claims}
	if o.live != nil {
		e.UID = o.live.GetUID()
		if o.isShared() && (before.Kind == "" || before.UID != "" && before.UID != e.UID) {
			e.Found = true
		}
	}
	if o.is("apps", "StatefulSet") {
		for _, template := range manifest.Maps(o.desired.Object, "spec", "volumeClaimTemplates") {
			if claim := manifest.Get[string](template, "metadata", "name") + "-" + o.Name + "-"; !slices.Contains(e.Claims, claim) {
				e.Claims = append(slices.Clip(e.Claims), claim)
			}
		}
	}
	return e
}
