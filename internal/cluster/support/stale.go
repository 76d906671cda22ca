package support

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// A pod may have printed a value that no Secret has any more, and that so cannot be blanked. This file finds those pods.

// findLost finds the pods with a container that has run, and that reads a Secret or a key which is gone.
func (v *values) findLost(pods []pod) map[apply.ID]string {
	lost := map[apply.ID]string{}
	for _, p := range pods {
		for _, spec := range podspec.Pods(p.object) {
			for _, read := range desired.Reads(spec) {
				secret := v.secrets[apply.SecretID(p.Namespace, read.Name)]
				isThere := secret.Exists && (read.Key == desired.WholeSecret || slices.Contains(secret.Keys, read.Key))
				if read.Kind == podspec.Secret && !read.Optional && !isThere && !firstStart(p, read.Container).IsZero() {
					const reason = "the pod was started with a value that is gone from Secret %q, and so cannot be blanked"
					lost[podID(p.Namespace, p.Name)] = fmt.Sprintf(reason, read.Name)
				}
			}
		}
	}
	return lost
}

// firstStart is the start of the earliest run of a container that still has a log. It is zero if there is none.
func firstStart(p pod, container string) time.Time {
	for _, status := range statusesOf(p) {
		switch {
		case status.Name != container:
		case status.LastTerminationState.Terminated != nil:
			return latestOf(status.LastTerminationState.Terminated.StartedAt, p.CreationTimestamp)
		case status.State.Running != nil:
			return latestOf(status.State.Running.StartedAt, p.CreationTimestamp)
		case status.State.Terminated != nil:
			return latestOf(status.State.Terminated.StartedAt, p.CreationTimestamp)
		}
	}
	return time.Time{}
}

func latestOf(a, b metav1.Time) time.Time {
	return slices.MaxFunc([]time.Time{a.Time, b.Time}, time.Time.Compare)
}

// whyUnknown says why what a pod has printed cannot be made safe. It is empty if it can.
func (v *values) whyUnknown(namespace, pod string) string {
	if v.unreadable != "" {
		return v.unreadable
	}
	return v.lost[podID(namespace, pod)]
}

func (v *values) lacksAny() bool { return v.unreadable != "" || len(v.lost) > 0 }

// changedSince returns the Secrets that a pod reads, and that were written after the time which since gives for the container.
func (v *values) changedSince(p pod, since func(container string) time.Time) (secrets []string) {
	for _, spec := range podspec.Pods(p.object) {
		for _, read := range desired.Reads(spec) {
			start := since(read.Container)
			if read.Kind == podspec.Secret && !start.IsZero() && v.secrets[apply.SecretID(p.Namespace, read.Name)].Changed.After(start) {
				secrets = append(secrets, read.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

// staleSecrets are those that have changed since a log of the pod began. Nothing keeps the values that they had.
func (v *values) staleSecrets(p pod) []string {
	return v.changedSince(p, func(container string) time.Time { return firstStart(p, container) })
}

// addStale counts the pods that are older than a value which they read among the lost.
func (v *values) addStale(pods []pod) {
	const reason = "Secret %q has changed since the pod started, and its earlier value cannot be blanked; --stale-logs takes the log all the same"
	for _, p := range pods {
		id := podID(p.Namespace, p.Name)
		if stale := v.staleSecrets(p); len(stale) > 0 && v.lost[id] == "" {
			v.lost[id] = fmt.Sprintf(reason, stale[0])
		}
	}
}

// findUnchanged goes by a pod's creation, since its events outlive the logs of its earlier runs.
func (v *values) findUnchanged(pods []pod) map[string]bool {
	unchanged := map[string]bool{}
	for _, p := range pods {
		unchanged[string(p.UID)] = len(v.changedSince(p, func(string) time.Time { return p.CreationTimestamp.Time })) == 0
	}
	return unchanged
}

// staleWarnings names the pods whose logs were taken, though they are older than a value which they read.
func (v *values) staleWarnings(pods []pod) (warnings problem.List) {
	const message = "Secret %q has changed since pod %s started, and an earlier value that the pod has printed may not be blanked"
	for _, p := range pods {
		if v.whyUnknown(p.Namespace, p.Name) != "" {
			continue
		}
		for _, secret := range v.staleSecrets(p) {
			warnings.Add(problem.Position{}, "", fmt.Sprintf(message, secret, p.Name), "read the pod's logs in the bundle before you pass it on")
		}
	}
	return warnings
}
