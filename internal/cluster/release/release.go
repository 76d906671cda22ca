// Package release installs a render on a cluster: preflight, diff, apply, status, history, rollback and uninstall.
//
// Every operation first makes a plan, by reading only. Each write that follows
// can be repeated, and objects are on record before they are created, so that
// the next apply completes one that was killed.
package release

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// A Site is one installation in one cluster.
type Site struct {
	*kube.Clients
	Namespace, Name string
	Permissions
}

// Permissions let an operation do what it would otherwise refuse.
type Permissions struct {
	// Adopt takes over objects that a Helm release of a component's name, or no one, owns.
	Adopt bool
	// Force goes on where an immutable field, or a value in use, would be replaced.
	Force bool
}

func (s Site) pass() rotation.Pass {
	return rotation.Pass{Client: s.Typed, Namespace: s.Namespace, Installation: s.Name}
}

// Options vary Apply, Rollback and Uninstall.
type Options struct {
	// NoWait does not wait for readiness. Hooks are waited for all the same, as in Helm.
	NoWait bool
	// NoHooks leaves out Helm hooks.
	NoHooks bool
	// Timeout is for each component that sets none of its own. The default is five minutes.
	Timeout time.Duration
	// By is recorded as who made the revision. The default is the user that the API server sees.
	By string
	// Progress, if set, is told of each step. Calls do not overlap.
	Progress func(Event)
}

const defaultTimeout = 5 * time.Minute

// An Event is one step of an operation. It holds no credential.
type Event struct {
	// Component is empty for Lanyard's own objects.
	Component string `json:"component,omitempty"`
	// Object is Kind/name.
	Object string `json:"object,omitempty"`
	Action Action `json:"action"`
	Detail string `json:"detail,omitempty"`
}

// An Action is what happens to an object.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Recreated Action = "recreated"
	Deleted   Action = "deleted"
	// Kept is an object that is no longer rendered, and is not deleted.
	Kept      Action = "kept"
	Restarted Action = "restarted"
	// Ran is a Helm hook.
	Ran Action = "ran"
	// Waiting and Ready are only ever progress.
	Waiting Action = "waiting"
	Ready   Action = "ready"

	unchanged Action = ""
)

// A journal passes events on, and keeps those that changed something.
type journal struct {
	mutex    sync.Mutex
	progress func(Event)
	changes  []Event
}

func (j *journal) note(event Event) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if event.Action != Waiting && event.Action != Ready {
		j.changes = append(j.changes, event)
	}
	if j.progress != nil {
		j.progress(event)
	}
}

// parallelRequests keeps an API server busy without flooding it.
const parallelRequests = 16

// each calls do for all items, several at once, and returns the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// fetch is kube.Retry for an operation with a result.
func fetch[T any](ctx context.Context, operation func() (T, error)) (result T, err error) {
	err = kube.Retry(ctx, func() (err error) {
		result, err = operation()
		return err
	})
	return result, err
}

// fetchOne returns nil, and no error, only on a definite NotFound.
func fetchOne[T any](ctx context.Context, get func() (*T, error)) (*T, error) {
	found, err := fetch(ctx, get)
	if kube.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return found, nil
}
