// Package gitops suits a render to the tool that will apply it: Flux, Argo CD or Helm.
//
// Those tools have other notions of order, of hooks and of deletion than `lanyard apply`. Each has a file here,
// whose function takes the finished objects and returns what that tool needs to reach the same end.
package gitops

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Input is a finished render. Its objects are changed in place.
type Input struct {
	Objects []*manifest.Object
	// Components are in an order that suits their DependsOn.
	Components []Component
	// Awaited names the Secrets that appear only once Lanyard's own objects are there.
	Awaited []string
	// IsUpgrade says that the installation exists already.
	IsUpgrade bool
}

// A Component is one that is enabled.
type Component struct {
	Name      string
	DependsOn []string
	// Reads names the credentials' Secrets that it needs, and Makes those that appear once it runs.
	Reads, Makes []string
}

// Output is what the tool is given.
type Output struct {
	Objects  []*manifest.Object
	Warnings problem.List
}

// Namespace returns the object for an installation's namespace, which neither Flux nor Argo CD makes unasked.
func Namespace(name string) *manifest.Object {
	return &manifest.Object{Content: manifest.Map{"apiVersion": "v1", "kind": "Namespace", "metadata": manifest.Map{"name": name}}}
}

func parseFully(objects []*manifest.Object) error {
	for _, o := range objects {
		if err := o.ParseFully(); err != nil {
			return err
		}
	}
	return nil
}

func annotate(o *manifest.Object, key, value string) {
	manifest.Ensure(o.Content, "metadata", "annotations")[key] = value
}

// runsOnce is true of what does its work when it is created, and cannot be changed afterwards.
func runsOnce(o *manifest.Object) bool {
	return o.Is("Pod") || o.Group() == "batch" && o.Kind() == "Job"
}

// keepWhenFinished keeps Kubernetes from deleting a Job, which a tool that heals drift would then run again, for ever.
func keepWhenFinished(o *manifest.Object) {
	if runsOnce(o) {
		delete(manifest.Get[manifest.Map](o.Content, "spec"), "ttlSecondsAfterFinished")
	}
}

func eventsOf(o *manifest.Object) []release.HookEvent {
	return manifest.HookEvents(o.Annotation(release.HookAnnotation))
}

func hasEvent(o *manifest.Object, events ...release.HookEvent) bool {
	return slices.ContainsFunc(eventsOf(o), func(event release.HookEvent) bool { return slices.Contains(events, event) })
}

// setEvents with none makes an ordinary object of a hook.
func setEvents(o *manifest.Object, events []release.HookEvent) {
	if len(events) == 0 {
		isOfHook := func(key string, _ any) bool { return strings.HasPrefix(key, release.HookAnnotation) }
		maps.DeleteFunc(manifest.Get[manifest.Map](o.Content, "metadata", "annotations"), isOfHook)
		return
	}
	var words []string
	for _, event := range slices.Compact(slices.Sorted(slices.Values(events))) {
		words = append(words, event.String())
	}
	annotate(o, release.HookAnnotation, strings.Join(words, ","))
}

func clone(o *manifest.Object) (*manifest.Object, error) {
	content, err := o.Wire()
	if err != nil {
		return nil, err
	}
	copied := &manifest.Object{Component: o.Component, Source: o.Source}
	return copied, copied.SetWire(content)
}

// componentDigests returns a short digest of each component's objects. It changes where Helm would see an upgrade.
func componentDigests(objects []*manifest.Object) (map[string]string, error) {
	digests := map[string]string{}
	for _, o := range objects {
		text, err := o.YAML()
		if err != nil {
			return nil, err
		}
		digests[o.Component] = shortDigest(digests[o.Component] + string(text))
	}
	return digests, nil
}

func shortDigest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
