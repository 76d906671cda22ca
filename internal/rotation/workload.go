package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	// stampAnnotation, on a workload, records the values that its pods were started with.
	stampAnnotation = "lanyard.dev/stamp"
	// rotationAnnotation, on its pod template, changes to restart them.
	rotationAnnotation = "lanyard.dev/rotation"
	// rotationManager owns both, so that no apply takes them for drift.
	rotationManager = "lanyard-rotation"
)

// A Workload is the little that restarts need to know of a Deployment, StatefulSet or DaemonSet.
type Workload struct {
	Kind, Name, Installation string
	UID                      types.UID
	Consumed                 []names.Consumed
	// Fresh says that its pod template has just been changed, so that its pods start with the present values anyway.
	Fresh bool

	version  string
	stamp    stamp
	rotation string
	// templateWritten is when its pod template last changed.
	templateWritten time.Time
	// availableSince is set for a Deployment that has pods and has never been stamped.
	availableSince   time.Time
	paused, onDelete bool
	// hasOldPods says that some pods are not of the present template.
	hasOldPods bool
}

// A stamp is the content of stampAnnotation.
type stamp struct {
	// KeyID tells when the HMAC key has been lost, which says nothing about the values.
	KeyID string `json:"keyID"`
	// Values has an HMAC for each secret/key, or "" for one that did not exist yet.
	Values map[string]string `json:"values"`
	// RestartedFor are the fields that the last restart was for.
	RestartedFor []string `json:"restartedFor,omitempty"`
}

func (w Workload) String() string { return w.Kind + "/" + w.Name }

// SameAs reports whether two versions of a workload differ only in ways that have no bearing on restarts.
func (w Workload) SameAs(other Workload) bool {
	w.version, w.hasOldPods = other.version, w.hasOldPods && w.onDelete
	other.hasOldPods = other.hasOldPods && other.onDelete
	return reflect.DeepEqual(w, other)
}

// WorkloadKinds are the kinds that are restarted. Jobs are not: their templates cannot change.
func WorkloadKinds() []string { return []string{"Deployment", "StatefulSet", "DaemonSet"} }

// WorkloadResource returns the API's name for one of WorkloadKinds.
func WorkloadResource(kind string) string { return strings.ToLower(kind) + "s" }

// NewWorkload summarises a *Deployment, *StatefulSet or *DaemonSet.
func NewWorkload(object runtime.Object) Workload {
	var (
		w        Workload
		template *corev1.PodTemplateSpec
	)
	switch o := object.(type) {
	case *appsv1.Deployment:
		w, template = Workload{Kind: "Deployment", paused: o.Spec.Paused}, &o.Spec.Template
		for _, c := range o.Status.Conditions {
			if c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionTrue && o.Status.AvailableReplicas > 0 && o.Annotations[stampAnnotation] == "" {
				w.availableSince = c.LastTransitionTime.Time
			}
		}
	case *appsv1.StatefulSet:
		w, template = Workload{Kind: "StatefulSet", onDelete: o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType}, &o.Spec.Template
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Partition != nil && *rolling.Partition > 0 {
			w.onDelete = true // The pods below the partition are not replaced either.
		}
		w.hasOldPods = o.Status.ObservedGeneration < o.Generation || o.Status.UpdatedReplicas < o.Status.Replicas
	case *appsv1.DaemonSet:
		w, template = Workload{Kind: "DaemonSet", onDelete: o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType}, &o.Spec.Template
		w.hasOldPods = o.Status.ObservedGeneration < o.Generation || o.Status.UpdatedNumberScheduled < o.Status.CurrentNumberScheduled
	}
	metadata := object.(metav1.Object)
	w.Name, w.version, w.Installation = metadata.GetName(), metadata.GetResourceVersion(), metadata.GetLabels()[names.InstallationLabel]
	w.UID, w.rotation = metadata.GetUID(), template.Annotations[rotationAnnotation]
	// Annotations that do not parse count as absent.
	_ = json.Unmarshal([]byte(metadata.GetAnnotations()[names.RestartOnAnnotation]), &w.Consumed)
	_ = json.Unmarshal([]byte(metadata.GetAnnotations()[stampAnnotation]), &w.stamp)
	w.templateWritten = lastWrite(metadata, "spec", "template")
	return w
}

// lastWrite returns the latest time at which the field at path may have been written.
func lastWrite(o metav1.Object, path ...string) time.Time {
	last := o.GetCreationTimestamp().Time
	for _, entry := range kube.Managers(o, path...) {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

func workloadRequest(request *rest.Request, namespace, kind string) *rest.Request {
	return request.Namespace(namespace).Resource(WorkloadResource(kind))
}

// ListWorkloads returns the workloads of one installation, or of all if its name is empty.
func ListWorkloads(ctx context.Context, client kubernetes.Interface, namespace, installation string) ([]Workload, error) {
	var workloads []Workload
	for _, kind := range WorkloadKinds() {
		var list runtime.Object
		err := kube.Retry(ctx, func() (err error) {
			list, err = workloadRequest(client.AppsV1().RESTClient().Get(), namespace, kind).
				VersionedParams(&metav1.ListOptions{LabelSelector: names.Selector(installation, "")}, scheme.ParameterCodec).Do(ctx).Get()
			return err
		})
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				workloads = append(workloads, NewWorkload(item))
				return nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("cannot list %ss: %w", kind, err)
		}
	}
	return workloads, nil
}

// ListRecipes returns the stored recipes of one installation, or of all if its name is empty.
func ListRecipes(ctx context.Context, client kubernetes.Interface, namespace, installation string) (recipes []*corev1.Secret, err error) {
	var list *corev1.SecretList
	err = kube.Retry(ctx, func() (err error) {
		list, err = client.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: names.Selector(installation, names.Recipe)})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list recipes: %w", err)
	}
	for i := range list.Items {
		recipes = append(recipes, &list.Items[i])
	}
	return recipes, nil
}

// Parts are what one installation has in the cluster for sync to work on.
type Parts struct {
	Recipes   []*corev1.Secret
	Workloads []Workload
}

// ByInstallation sorts a namespace's recipes and workloads by the installation's name.
func ByInstallation(recipes []*corev1.Secret, workloads []Workload) map[string]*Parts {
	found := map[string]*Parts{}
	of := func(installation string) *Parts {
		if found[installation] == nil {
			found[installation] = &Parts{}
		}
		return found[installation]
	}
	for _, secret := range recipes {
		parts := of(secret.Labels[names.InstallationLabel])
		parts.Recipes = append(parts.Recipes, secret)
	}
	for _, w := range workloads {
		parts := of(w.Installation)
		parts.Workloads = append(parts.Workloads, w)
	}
	return found
}
