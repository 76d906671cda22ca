// Package apply changes objects in a cluster by server-side apply. It knows nothing of charts' values or of credentials.
//
// An [Engine] has a file for each verb. Each takes its input as arguments and returns what it found or did:
//
//	Resolve   rendered content         -> Objects
//	Read      Objects                  -> the live objects
//	Diff      Objects, live objects    -> a ChangeSet to carry out
//	Apply     a ChangeSet              -> the ChangeSet that was written
//	RunHooks  a ChangeSet of hooks     -> the ChangeSet that was written
//	Wait      a ChangeSet              -> an error if it does not become ready
//	Sweep     nothing                  -> Entries for all that bears the Owner's mark
//	PlanPrune Entries                  -> Removals to carry out
//	Delete    Removals                 -> the Entries that remain
//
// What server-side apply refuses and Helm lets through is created or patched instead. The table in rules.go lists it.
//
// Whether an object may be changed or deleted is decided from the live object, by its owner mark.
// An Inventory says where to look, and saves dry runs. It is never taken as proof.
package apply

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
)

// An Engine works on the objects of one Owner. It is safe for concurrent use.
type Engine struct {
	// FilterOutput, if set, is given what a pod has printed into an Event, and returns what may be quoted of it.
	FilterOutput func(ctx context.Context, pod *corev1.Pod, output string) string

	clients *kube.Clients
	apis    *kube.APIs
	owner   Owner
	notify  func(event.Event)
	// writing has a slot for each write that may be under way, however many calls run side by side.
	writing *semaphore.Weighted
	// deletesStuckPods is set by DeletingStuckPods.
	deletesStuckPods bool
}

// New returns an Engine that tells notify of each step as it happens.
func New(clients *kube.Clients, apis *kube.APIs, owner Owner, notify func(event.Event)) *Engine {
	return &Engine{
		clients: clients,
		apis:    apis,
		owner:   owner,
		notify:  notify,
		writing: semaphore.NewWeighted(kube.ParallelRequests),
	}
}

func (e *Engine) client(resource kube.Resource, namespace string) dynamic.ResourceInterface {
	all := e.clients.Dynamic.Resource(resource.GroupVersionResource)
	if !resource.Namespaced {
		return all
	}
	return all.Namespace(namespace)
}

// get returns nil for an object that does not exist.
func (e *Engine) get(ctx context.Context, resource kube.Resource, id ID) (*unstructured.Unstructured, error) {
	live, err := kube.FetchOne(ctx, func() (*unstructured.Unstructured, error) {
		return e.client(resource, id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	return live, nil
}
