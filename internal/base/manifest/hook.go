package manifest

import (
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
)

// HookEvents returns the events in the value of a helm.sh/hook annotation, or nil for an ordinary object.
func HookEvents(annotation string) []release.HookEvent {
	var events []release.HookEvent
	for event := range strings.SplitSeq(annotation, ",") {
		event = strings.ToLower(strings.TrimSpace(event))
		if event == "test-success" {
			event = release.HookTest.String() // Helm 3 still accepts Helm 2's name.
		}
		// Helm 2 marked CRDs with crd-install; they are ordinary objects here.
		if event != "" && event != "crd-install" {
			events = append(events, release.HookEvent(event))
		}
	}
	return events
}

// IsHook reports whether the object is a Helm hook.
func (o *Object) IsHook() bool { return len(HookEvents(o.Annotation(release.HookAnnotation))) > 0 }

// RunsOn reports whether the object is an ordinary one, or a hook for one of these operations, such as "install".
func (o *Object) RunsOn(operations ...string) bool {
	events := HookEvents(o.Annotation(release.HookAnnotation))
	return len(events) == 0 || slices.ContainsFunc(events, func(event release.HookEvent) bool {
		operation := strings.TrimPrefix(strings.TrimPrefix(string(event), "pre-"), "post-")
		if operation == string(event) && event != release.HookTest {
			return false // Helm skips a hook that it does not know.
		}
		return slices.Contains(operations, operation)
	})
}
