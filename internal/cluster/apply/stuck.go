package apply

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/event"
)

// A stuckPod holds up a StatefulSet's rolling update. The controller waits for every pod to be ready before it replaces one,
// so a pod that a faulty template keeps from getting ready outlasts the correction of that template.
type stuckPod struct {
	*corev1.Pod
	// isSuperseded says that the pod's template is not even the last one that was rolled out in full.
	isSuperseded bool
}

// DeletingStuckPods returns an Engine whose Wait deletes the unready pods that an abandoned update of a StatefulSet has left.
func (e *Engine) DeletingStuckPods() *Engine {
	deleting := *e
	deleting.deletesStuckPods = true
	return &deleting
}

// stuckPodsOf returns none for an object that is no StatefulSet, and where the pods cannot be listed.
func (e *Engine) stuckPodsOf(ctx context.Context, live *unstructured.Unstructured) []stuckPod {
	if live == nil || !IDOf(live).Is("apps", "StatefulSet") {
		return nil
	}
	var set appsv1.StatefulSet
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &set); err != nil || !isRollingOut(&set) {
		return nil
	}
	outdated := fmt.Sprintf("%s,%s!=%s", metav1.FormatLabelSelector(set.Spec.Selector), appsv1.StatefulSetRevisionLabel, set.Status.UpdateRevision)
	list, err := e.clients.Typed.CoreV1().Pods(set.Namespace).List(ctx, metav1.ListOptions{LabelSelector: outdated})
	if err != nil {
		return nil
	}
	return stuckAmong(&set, list.Items)
}

// isRollingOut reports whether the controller has seen the present spec, and has pods left to replace.
func isRollingOut(set *appsv1.StatefulSet) bool {
	return set.DeletionTimestamp == nil &&
		set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		set.Status.ObservedGeneration == set.Generation &&
		set.Status.UpdateRevision != "" &&
		set.Status.UpdatedReplicas < set.Status.Replicas
}

// stuckAmong judges the pods of a StatefulSet that is rolling out.
func stuckAmong(set *appsv1.StatefulSet, pods []corev1.Pod) []stuckPod {
	var stuck []stuckPod
	for i, pod := range pods {
		revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
		isOutdated := revision != "" && revision != set.Status.UpdateRevision && isInUpdate(set, pod.Name)
		if isOutdated && metav1.IsControlledBy(&pod, set) && pod.DeletionTimestamp == nil && !podIsReady(pod) {
			stuck = append(stuck, stuckPod{Pod: &pods[i], isSuperseded: revision != set.Status.CurrentRevision})
		}
	}
	return stuck
}

// isInUpdate is false of a pod below the partition, which is meant to keep its template.
func isInUpdate(set *appsv1.StatefulSet, pod string) bool {
	first := 0
	if set.Spec.Ordinals != nil {
		first = int(set.Spec.Ordinals.Start)
	}
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil && update.Partition != nil {
		first += int(*update.Partition)
	}
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod, set.Name+"-"))
	return err == nil && ordinal >= first
}

// adviceOn is empty if no pod is stuck.
func adviceOn(stuck []stuckPod) string {
	if len(stuck) == 0 {
		return ""
	}
	// A superseded pod is named first, as one with the last complete template may only be starting.
	pod := stuck[max(slices.IndexFunc(stuck, func(p stuckPod) bool { return p.isSuperseded }), 0)]
	return fmt.Sprintf("pod %s has an earlier template, and Kubernetes waits for it to be ready before replacing it; "+
		"if it stays unready, run `kubectl -n %s delete pod %[1]s`", pod.Name, pod.Namespace)
}

// deleteStuckPods deletes a pod only if it is still as it was judged. Where that fails, Reason gives the command for it.
func (e *Engine) deleteStuckPods(ctx context.Context, awaited ChangeSet) {
	for _, c := range awaited {
		for _, pod := range e.stuckPodsOf(ctx, c.Live) {
			if !pod.isSuperseded {
				continue
			}
			options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}}
			if err := e.clients.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); err != nil {
				continue
			}
			e.notify(event.Event{
				Component: c.Component,
				Object:    "Pod/" + pod.Name,
				Action:    event.Deleted,
				Detail:    "it was not ready, and kept " + c.String() + " from rolling back",
			})
		}
	}
}
