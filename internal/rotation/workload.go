package rotation

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

const (
	// rotationAnnotation, on a workload's pod template, changes to restart the pods.
	rotationAnnotation = "lanyard.dev/rotation"
	// rotationManager owns that annotation and the stamp, so that no apply takes them for drift.
	rotationManager = "lanyard-rotation"
)

// A Workload is the little that restarts need to know of a Deployment, a StatefulSet, a DaemonSet or a custom resource with pods.
type Workload struct {
	Kind         string
	Name         string
	Namespace    string
	Installation string
	UID          types.UID
	// Consumed are the keys that its pods read only when they start, and Accounts the credentials that they run as.
	Consumed []names.Consumed
	Accounts []names.RunsAs
	// Fresh says that its pod template has just been changed, so that new pods start without a restart.
	Fresh bool

	// customAPI is the apiVersion of a custom resource, and empty for any other workload.
	customAPI string
	turn      turn
	progress  progress
	// selector selects its pods. It is empty for a custom resource that has none.
	selector string

	version  string
	stamp    stamp
	rotation string
	// template is a digest of its pod template.
	template string
	// replaced is set where an apply has just changed its pod template.
	replaced *replacedTemplate
	// recipes has the digest of each derived Secret's recipe, as it was rendered with this version of the workload.
	recipes map[string]string
	// reads are the places where its pod template reads Secrets.
	reads []secretRead
	// startsWith, for a Fresh workload, has the Secrets as they were before its template was written.
	startsWith map[string]*corev1.Secret
	// templateWritten is when its pod template last changed.
	templateWritten time.Time
	// availableSince is set for a Deployment that has pods and has never been stamped.
	availableSince time.Time
	paused         bool
	// onDelete says that a change of its template does not replace all of its pods.
	onDelete bool
	// hasOldPods says that an onDelete workload has pods that are not of the present template.
	hasOldPods bool
}

// WorkloadKinds are the kinds that are restarted. Jobs are not: their templates cannot change.
func WorkloadKinds() []string { return []string{"Deployment", "StatefulSet", "DaemonSet"} }

// WorkloadResource returns the API's name for one of WorkloadKinds.
func WorkloadResource(kind string) string { return strings.ToLower(kind) + "s" }

// NewWorkload summarises a *Deployment, a *StatefulSet, a *DaemonSet, or a custom resource as *Unstructured.
func NewWorkload(object runtime.Object) Workload {
	switch o := object.(type) {
	case *appsv1.Deployment:
		w := summarise("Deployment", o, &o.Spec.Template, o.Spec.Selector)
		w.progress = progressOfDeployment(o)
		w.paused = o.Spec.Paused
		if o.Annotations[names.StampAnnotation] == "" {
			w.availableSince = availableSince(o.Status)
		}
		return w
	case *appsv1.StatefulSet:
		w := summarise("StatefulSet", o, &o.Spec.Template, o.Spec.Selector)
		w.progress = progressOfStatefulSet(o)
		rolling := o.Spec.UpdateStrategy.RollingUpdate
		hasPartition := rolling != nil && rolling.Partition != nil && *rolling.Partition > 0
		w.onDelete = o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType || hasPartition
		w.hasOldPods = w.onDelete && !isRolledOut(o)
		return w
	case *appsv1.DaemonSet:
		w := summarise("DaemonSet", o, &o.Spec.Template, o.Spec.Selector)
		w.progress = progressOfDaemonSet(o)
		w.onDelete = o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		w.hasOldPods = w.onDelete && !isRolledOut(o)
		return w
	case *unstructured.Unstructured:
		return summariseCustom(o)
	}
	return Workload{}
}

func summarise(kind string, metadata metav1.Object, template *corev1.PodTemplateSpec, selector *metav1.LabelSelector) Workload {
	w := Workload{
		Kind:            kind,
		Name:            metadata.GetName(),
		Namespace:       metadata.GetNamespace(),
		Installation:    metadata.GetLabels()[names.InstallationLabel],
		UID:             metadata.GetUID(),
		version:         metadata.GetResourceVersion(),
		rotation:        template.Annotations[rotationAnnotation],
		template:        digestOf(*template),
		reads:           secretReads(&template.Spec),
		templateWritten: kube.LastWrite(metadata, "spec", "template"),
	}
	// Annotations that do not parse count as absent.
	_ = json.Unmarshal([]byte(metadata.GetAnnotations()[names.RestartOnAnnotation]), &w.Consumed)
	_ = json.Unmarshal([]byte(metadata.GetAnnotations()[names.StampAnnotation]), &w.stamp)
	var rules names.RestartRules
	_ = json.Unmarshal([]byte(metadata.GetAnnotations()[names.RestartRulesAnnotation]), &rules)
	w.Consumed = append(w.Consumed, rules.Keys...)
	w.Accounts = rules.Accounts
	w.recipes = rules.Recipes
	w.turn = turnIn(rules)
	if selector != nil && selector.Size() > 0 {
		w.selector = metav1.FormatLabelSelector(selector)
	}
	return w
}

func (w Workload) isTracked() bool { return len(w.Consumed)+len(w.Accounts) > 0 }

// availableSince returns the zero time for a Deployment that has no available pod.
func availableSince(status appsv1.DeploymentStatus) time.Time {
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentAvailable && condition.Status == corev1.ConditionTrue && status.AvailableReplicas > 0 {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// Secrets names those that the workload's pods read.
func (w Workload) Secrets() []string {
	var secrets []string
	for _, read := range w.reads {
		secrets = append(secrets, read.secret)
	}
	return sortedSet(secrets)
}

func (w Workload) String() string { return w.Kind + "/" + w.Name }

// SameAs reports whether two versions of a workload differ only in ways that have no bearing on restarts.
func (w Workload) SameAs(other Workload) bool {
	w.version = other.version
	return reflect.DeepEqual(w, other)
}

// replacesItsPods reports whether all of the workload's pods are about to be replaced without a restart.
func (w Workload) replacesItsPods() bool { return w.Fresh && !w.paused && !w.onDelete }

// startsWithout reports whether a key has got another value since startsWith was read. present may be nil.
func (w Workload) startsWithout(present *corev1.Secret, key string) bool {
	if !hasKey(present, key) {
		return false
	}
	earlier, existed := dataOf(w.startsWith[present.Name])[key]
	return existed && !bytes.Equal(earlier, present.Data[key])
}

// hasRunWith reports whether the workload's stamp shows a value of the field.
func (w Workload) hasRunWith(field string) bool {
	return slices.ContainsFunc(w.Consumed, func(c names.Consumed) bool {
		return slices.Contains(c.Fields, field) && w.stamp.Values[keyID(c.Secret, c.Key)] != ""
	})
}

func (w Workload) consumes(secret, key string) bool {
	return slices.ContainsFunc(w.Consumed, func(c names.Consumed) bool { return c.Secret == secret && c.Key == key })
}

func workloadRequest(request *rest.Request, namespace, kind string) *rest.Request {
	return request.Namespace(namespace).Resource(WorkloadResource(kind))
}
