package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Reason says what holds up an object's pods, or is empty where that cannot be told.
// It quotes Events, which may hold anything that a probe has printed.
// It fetches no log and no termination message.
func (e *Engine) Reason(ctx context.Context, live *unstructured.Unstructured) string {
	if live == nil || IDOf(live).IsSecret() {
		return ""
	}
	cause := e.cause(ctx, live)
	advice := adviceOn(e.stuckPodsOf(ctx, live))
	if cause != "" && advice != "" {
		return cause + "; " + advice
	}
	return cause + advice
}

// cause is what Kubernetes itself reports of an object or its pods.
func (e *Engine) cause(ctx context.Context, live *unstructured.Unstructured) string {
	if failure := trueCondition(live, "ReplicaFailure"); failure != nil {
		return manifest.Get[string](failure, "message")
	}
	pods := e.podsOf(ctx, live)
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || podIsReady(pod) {
			continue
		}
		if reason := cmp.Or(containerReason(pod, roleOf(live) != names.Check), e.lastWarning(ctx, &pod)); reason != "" {
			return "pod " + pod.Name + ": " + reason
		}
	}
	return e.lastWarning(ctx, live)
}

func podIsReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (e *Engine) podsOf(ctx context.Context, live *unstructured.Unstructured) []corev1.Pod {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + live.GetName(), Limit: 50}
	if !IDOf(live).Is("", "Pod") {
		var selector metav1.LabelSelector
		content := manifest.Get[manifest.Map](live.Object, "spec", "selector")
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &selector)
		if err != nil || selector.Size() == 0 {
			return nil
		}
		options.FieldSelector = ""
		options.LabelSelector = metav1.FormatLabelSelector(&selector)
	}
	list, err := e.clients.Typed.CoreV1().Pods(live.GetNamespace()).List(ctx, options)
	if err != nil {
		return nil
	}
	return list.Items
}

// containerReason points to the pod's log only if that stays. The pod of a check is deleted as soon as it has failed.
func containerReason(pod corev1.Pod, keepsLog bool) string {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Reason + ": " + c.Message
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := c.State.Waiting
		ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		switch {
		case c.Ready:
		case waiting != nil && !slices.Contains([]string{"ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting.Reason):
			return fmt.Sprintf("container %s: %s: %s", c.Name, waiting.Reason, waiting.Message)
		case ended != nil && ended.ExitCode != 0:
			reason := ended.Reason
			if c.RestartCount > 0 {
				reason += ", CrashLoopBackOff"
			}
			exit := fmt.Sprintf("container %s exited with code %d (%s)", c.Name, ended.ExitCode, reason)
			if keepsLog {
				exit += fmt.Sprintf("; see `kubectl logs -n %s %s -c %s`", pod.Namespace, pod.Name, c.Name)
			}
			return exit
		}
	}
	return ""
}

func (e *Engine) lastWarning(ctx context.Context, of metav1.Object) string {
	options := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(of.GetUID())}
	list, err := e.clients.Typed.CoreV1().Events(of.GetNamespace()).List(ctx, options)
	if err != nil || len(list.Items) == 0 {
		return ""
	}
	last := slices.MaxFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	message := last.Message
	if pod, isPod := of.(*corev1.Pod); isPod && quotesOutput(last) && e.FilterOutput != nil {
		message = e.FilterOutput(ctx, pod, message)
	}
	return last.Reason + ": " + strings.Join(strings.Fields(message), " ")
}

// quotesOutput reports whether the kubelet has put a probe's or a lifecycle hook's output into an Event.
func quotesOutput(event corev1.Event) bool {
	return slices.Contains([]string{"Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook"}, event.Reason)
}
