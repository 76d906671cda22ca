package agent

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// loadWait is how long a round waits for watches that have yet to list. One that is forbidden never will.
const loadWait = 10 * time.Second

// A leader is the agent for as long as it holds its Lease. Nothing of it outlives that.
type leader struct {
	*agent
	events record.EventRecorder
	view   *view
	// queue has one item, the namespace.
	queue workqueue.TypedRateLimitingInterface[string]
	burst burst
	// memories are by installation.
	memories map[string]*memory
}

// work makes a round over the namespace after each burst of changes, until ctx ends.
func (a *agent) work(ctx context.Context) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: a.Typed.CoreV1().Events(a.namespace)})

	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, time.Minute)
	l := &leader{
		agent:    a,
		events:   broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "lanyard-agent"}),
		queue:    workqueue.NewTypedRateLimitingQueue(backoff),
		memories: map[string]*memory{},
	}
	l.view = newView(a, l.noteChange)
	context.AfterFunc(ctx, l.queue.ShutDown)

	l.queue.Add(a.namespace)
	for {
		item, shutDown := l.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		since, wait := l.burst.take(time.Now())
		if wait > 0 {
			l.queue.AddAfter(item, wait)
		} else if succeeded := l.round(ctx, since); succeeded {
			l.queue.Forget(item)
		} else {
			l.queue.AddRateLimited(item)
		}
		l.queue.Done(item)
	}
}

func (l *leader) noteChange() {
	l.burst.note(time.Now())
	l.queue.AddAfter(l.namespace, quiet)
}

// wakeAt makes sure that there is a round at that time, unless it is zero.
func (l *leader) wakeAt(at time.Time) {
	if !at.IsZero() {
		l.queue.AddAfter(l.namespace, time.Until(at))
	}
}

// round serves each installation, and reports whether all went well. It makes no request unless something has changed.
// since is when the changes began that it is for, or zero.
func (l *leader) round(ctx context.Context, since time.Time) (succeeded bool) {
	seen := l.load(ctx)
	found := seen.installations()
	for name := range l.memories {
		if _, exists := found[name]; !exists {
			delete(l.memories, name)
			l.metrics.forget(name)
		}
	}
	succeeded = true
	for _, name := range manifest.SortedKeys(found) {
		if expiry := seen.locks[names.LockName(name)].expiry; time.Now().Before(expiry) {
			// An apply restarts what it must itself, together with its other changes. The lock's release brings the next round.
			l.wakeAt(expiry)
			continue
		}
		if reconciled := l.reconcile(ctx, name, found[name], seen, since); !reconciled {
			succeeded = false
		}
	}
	l.wakeAt(l.logins.Renew(ctx))
	l.metrics.noteCertificates(seen.secrets)
	l.metrics.credentials.seen.Store(seen)
	return succeeded
}

// load brings the watches in line with what is in view, which may bring more into view.
func (l *leader) load(ctx context.Context) *snapshot {
	deadline := time.Now().Add(loadWait)
	for {
		l.view.cover(ctx, subjectsOf(l.view.snapshot(), l.role))
		seen := l.view.snapshot()
		isComplete := seen.loading == 0 && l.view.covers(subjectsOf(seen, l.role))
		if isComplete || time.Now().After(deadline) || ctx.Err() != nil {
			return seen
		}
		sleep(ctx, 50*time.Millisecond)
	}
}
