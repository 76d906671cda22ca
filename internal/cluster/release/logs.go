package release

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// A TestLog is the end of what one container of a test, a hook or a check has printed.
type TestLog = history.Log

const (
	// mostPods bounds the pods of one Job whose logs are read. The latest count.
	mostPods = 10
	// mostLines and mostBytesRead bound what is fetched of a log, and mostBytesShown what is kept of that.
	mostLines      = 1000
	mostBytesRead  = 4 << 20
	mostBytesShown = 64 << 10
	// longestUnknownPiece is the length from which the redactor knows a part of a value.
	longestUnknownPiece = 16
)

// logsOf returns the redacted logs of a Pod's or a Job's containers, also after an interrupt.
func (op operation) logsOf(ctx context.Context, hook apply.Change, known secretsInLogs) []TestLog {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpPatience)
	defer cancel()
	redactor := &op.journal.redactor

	pods, err := op.podsOfHook(ctx, hook)
	if err != nil {
		return []TestLog{{Error: redactor.Text(err.Error())}}
	}
	var logs []TestLog
	for _, pod := range pods {
		for _, container := range startedContainers(pod) {
			text, err := op.readLog(ctx, pod, container)
			log := TestLog{Pod: pod.Name, Container: container, Text: text}
			if err != nil {
				log.Error = err.Error()
			}
			logs = append(logs, log)
		}
	}
	if len(logs) == 0 {
		return nil
	}
	// The values are read again after the logs, since one may have been rotated while the test ran.
	// That has a time of its own, as a slow log may have used up the other.
	rereading, stopRereading := context.WithTimeout(context.WithoutCancel(ctx), windUpPatience)
	defer stopRereading()
	hide := op.logFilter(rereading, known)
	for i := range logs {
		logs[i].Text, logs[i].Truncated = excerpt(logs[i].Text, hide)
		logs[i].Error = redactor.Text(logs[i].Error)
	}
	return logs
}

// podsOfHook returns a Pod itself, or a Job's pods, oldest first. It goes by UID, so it returns no one else's.
func (op operation) podsOfHook(ctx context.Context, hook apply.Change) ([]corev1.Pod, error) {
	var options metav1.ListOptions
	switch {
	case hook.Is("", "Pod"):
		options.FieldSelector = "metadata.name=" + hook.Name
	case hook.Is("batch", "Job"):
		selector := labels.Set{}
		for label, value := range manifest.Get[manifest.Map](hook.Live.Object, "spec", "selector", "matchLabels") {
			selector[label] = fmt.Sprint(value)
		}
		options.LabelSelector = selector.String()
	default:
		return nil, nil
	}
	list, err := kube.Fetch(ctx, func() (*corev1.PodList, error) {
		return op.Clients.Typed.CoreV1().Pods(hook.Namespace).List(ctx, options)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list its pods: %w", err)
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.UID != hook.Live.GetUID() && !metav1.IsControlledBy(&pod, hook.Live)
	})
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return pods[max(len(pods)-mostPods, 0):], nil
}

// startedContainers names those that can have a log, with the init containers first.
func startedContainers(pod corev1.Pod) []string {
	var started []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		hasNeverRun := func(status corev1.ContainerStatus) bool {
			return status.Name == c.Name && status.State.Waiting != nil && status.LastTerminationState.Terminated == nil
		}
		if !slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), hasNeverRun) {
			started = append(started, c.Name)
		}
	}
	return started
}

// readLog asks for one line more than is shown, which tells whether there were more. Beside an error it returns no text,
// since a broken read may end within a value.
func (op operation) readLog(ctx context.Context, pod corev1.Pod, container string) (string, error) {
	options := &corev1.PodLogOptions{Container: container, TailLines: new(int64(mostLines + 1))}
	stream, err := op.Clients.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = stream.Close() }()
	text, err := io.ReadAll(io.LimitReader(stream, mostBytesRead))
	if err != nil {
		return "", err
	}
	return string(text), nil
}

// excerpt returns the end of a log. It redacts before it cuts, since the redactor does not know a short piece of a value.
func excerpt(log string, hide func(string) string) (text string, truncated bool) {
	text = hide(log)
	if len(log) >= mostBytesRead {
		// The read itself has cut the log, and may have left such a piece at its end.
		text = text[:max(len(text)-longestUnknownPiece, 0)]
		truncated = true
	}
	if strings.Count(log, "\n") > mostLines {
		_, text, _ = strings.Cut(text, "\n")
		truncated = true
	}
	if len(text) > mostBytesShown {
		text = text[len(text)-mostBytesShown:]
		truncated = true
	}
	return strings.ToValidUTF8(text, "\uFFFD"), truncated
}
