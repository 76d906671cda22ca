package agent

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

const (
	// quiet is how long after a change the agent waits for more, so that keys changed together give one rollout.
	quiet = 500 * time.Millisecond
	// longestWait keeps a stream of changes from holding a rotation back.
	longestWait = 1200 * time.Millisecond
	// loadWait is how long one pass waits for watches that have yet to list. One that is forbidden never will.
	loadWait = 10 * time.Second
)

// A burst is the changes that no pass has seen yet.
type burst struct{ first, last time.Time }

func (a *agent) noteChange() {
	a.mutex.Lock()
	if a.burst.last = time.Now(); a.burst.first.IsZero() {
		a.burst.first = a.burst.last
	}
	a.mutex.Unlock()
	a.queue.AddAfter(a.namespace, quiet)
}

// takeBurst returns when the burst began, or else how much longer to wait for its end.
func (a *agent) takeBurst() (since time.Time, wait time.Duration) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if wait = min(time.Until(a.burst.last.Add(quiet)), time.Until(a.burst.first.Add(longestWait))); wait > 0 {
		return since, wait
	}
	since, a.burst = a.burst.first, burst{}
	return since, 0
}

// work has one item in its queue, the namespace. A pass over it costs no request unless something is to be written.
func (a *agent) work(ctx context.Context, role string) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: a.Typed.CoreV1().Events(a.namespace)})
	a.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "lanyard-agent"})
	a.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Second, time.Minute))
	defer context.AfterFunc(ctx, a.queue.ShutDown)()
	a.view = &view{client: a.Watching, namespace: a.namespace, log: a.log, changed: a.noteChange, opening: make(chan struct{}, 8), watches: map[subject]*watch{}}
	for a.queue.Add(a.namespace); ; {
		item, shutDown := a.queue.Get()
		if shutDown {
			return
		}
		if since, wait := a.takeBurst(); wait > 0 {
			a.queue.AddAfter(item, wait)
		} else if a.pass(ctx, role, since) {
			a.queue.Forget(item)
		} else {
			a.queue.AddRateLimited(item)
		}
		a.queue.Done(item)
	}
}

// pass reports whether all went well.
func (a *agent) pass(ctx context.Context, role string, since time.Time) (ok bool) {
	seen := a.load(ctx, role)
	found := seen.installations()
	ok = true
	for name := range a.memories {
		if found[name] == nil {
			delete(a.memories, name)
			a.metrics.forget(name)
		}
	}
	for _, name := range manifest.SortedKeys(found) {
		if until := time.Until(seen.leases[names.LockName(name)].until); until > 0 {
			// An apply restarts what it must itself, together with its other changes.
			a.queue.AddAfter(a.namespace, until)
			continue
		}
		ok = a.reconcile(ctx, name, *found[name], seen, since) && ok
	}
	a.metrics.noteCertificates(seen.secrets)
	return ok
}

// load brings the watches in line with what is in view, which may bring more into view.
func (a *agent) load(ctx context.Context, role string) *snapshot {
	for deadline := time.Now().Add(loadWait); ; time.Sleep(50 * time.Millisecond) {
		a.view.cover(ctx, subjectsOf(a.view.snapshot(), role))
		seen := a.view.snapshot()
		if seen.loading == 0 && a.view.covers(subjectsOf(seen, role)) || time.Now().After(deadline) || ctx.Err() != nil {
			return seen
		}
	}
}

func subjectsOf(seen *snapshot, role string) map[subject]bool {
	if role != "" {
		return subjectsInRole(seen, role)
	}
	subjects := map[subject]bool{
		{resource: "secrets", selector: names.Selector("", names.Recipe)}: true,
		{resource: "leases", selector: names.Selector("", names.Lock)}:    true,
	}
	for _, kind := range rotation.WorkloadKinds() {
		subjects[subject{resource: rotation.WorkloadResource(kind), selector: names.Selector("", "")}] = true
	}
	watchSecret := func(name string) { subjects[subject{resource: "secrets", name: name}] = true }
	for installation, parts := range seen.installations() {
		watchSecret(rotation.LedgerName(installation))
		for _, stored := range parts.Recipes {
			for _, name := range secretsOf(stored) {
				watchSecret(name)
			}
		}
		for _, w := range parts.Workloads {
			for _, consumed := range w.Consumed {
				watchSecret(consumed.Secret)
			}
		}
	}
	return subjects
}

func subjectsInRole(seen *snapshot, role string) map[subject]bool {
	subjects := map[subject]bool{{resource: "roles", name: role}: true}
	if seen.role == nil {
		return subjects
	}
	for _, rule := range seen.role.Rules {
		for _, name := range rule.ResourceNames {
			if slices.Contains(rule.Verbs, "watch") && len(rule.Resources) == 1 {
				subjects[subject{resource: rule.Resources[0], name: name}] = true
			}
		}
	}
	return subjects
}

// secretsOf returns a recipe's target, then its sources. It is empty for a broken recipe, which sync reports.
func secretsOf(stored *corev1.Secret) []string {
	r, err := recipe.FromSecret(stored)
	if err != nil {
		return nil
	}
	secrets := []string{r.Target.Name}
	for _, source := range r.Sources() {
		secrets = append(secrets, source.Secret)
	}
	return secrets
}

func (s *snapshot) installations() map[string]*rotation.Parts {
	var recipes []*corev1.Secret
	for _, secret := range s.secrets {
		if secret != nil && secret.Labels[names.RoleLabel] == string(names.Recipe) {
			recipes = append(recipes, secret)
		}
	}
	found := rotation.ByInstallation(recipes, s.workloads)
	delete(found, "")
	return found
}
