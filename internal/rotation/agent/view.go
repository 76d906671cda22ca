package agent

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// parallelOpenings bounds how many watches start at once.
const parallelOpenings = 8

// A subject is what one watch covers: the object of a name, or those with a label.
// A Secret is watched by name, so that unrelated ones cost nothing and need no rights.
type subject struct{ resource, name, selector string }

// A view is the agent's cache of the namespace.
type view struct {
	client    kubernetes.Interface
	namespace string
	log       *slog.Logger
	// identity tells the agent's own hold on a lock from another's.
	identity string
	// changed is told of each change that matters.
	changed func()
	// opening has a slot for each watch that may be starting.
	opening chan struct{}

	// mutex guards watches, and the objects of each.
	mutex   sync.RWMutex
	watches map[subject]*watch
}

func newView(a *agent, changed func()) *view {
	return &view{
		client:    a.Watching,
		namespace: a.namespace,
		log:       a.log,
		identity:  a.identity,
		changed:   changed,
		opening:   make(chan struct{}, parallelOpenings),
		watches:   map[subject]*watch{},
	}
}

// A watch holds the objects of one subject.
type watch struct {
	*view
	stop context.CancelFunc
	// listed says that objects is complete.
	listed bool
	// objects are what summarise returns, by name.
	objects map[string]any
}

// A heldLock is an installation's lock that someone else holds. It is zero for a lock that is free, or the agent's own.
type heldLock struct {
	version string
	// expiry is by this machine's clock.
	expiry time.Time
}

// summarise keeps only the little that a pass reads of an object.
func (v *view) summarise(object runtime.Object) any {
	switch o := object.(type) {
	case *corev1.Secret:
		// The annotation would hold the values a second time.
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	case *coordinationv1.Lease:
		holder, duration := kube.HolderOf(o)
		if holder == "" || holder == v.identity {
			return heldLock{}
		}
		return heldLock{version: o.ResourceVersion, expiry: time.Now().Add(duration)}
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
		return rotation.NewWorkload(o)
	}
	return object
}

// matters reports whether a new summary of an object calls for a round. before is nil for a new object.
func matters(before, after any) bool {
	switch now := after.(type) {
	case rotation.Workload:
		old, _ := before.(rotation.Workload)
		return !now.SameAs(old)
	case heldLock:
		old, _ := before.(heldLock)
		return now.version != old.version
	}
	return true
}

func nameOf(object runtime.Object) string { return object.(metav1.Object).GetName() }

func (w *watch) update(object runtime.Object) {
	summary := w.summarise(object)
	w.mutex.Lock()
	before := w.objects[nameOf(object)]
	w.objects[nameOf(object)] = summary
	w.mutex.Unlock()
	if matters(before, summary) {
		w.changed()
	}
}

func (w *watch) remove(object runtime.Object) {
	w.mutex.Lock()
	delete(w.objects, nameOf(object))
	w.mutex.Unlock()
	w.changed()
}

func (w *watch) replace(objects []runtime.Object) {
	summaries := make(map[string]any, len(objects))
	for _, object := range objects {
		summaries[nameOf(object)] = w.summarise(object)
	}
	w.mutex.Lock()
	w.objects = summaries
	w.listed = true
	w.mutex.Unlock()
	w.changed()
}

// cover starts and stops watches until they are those of the subjects.
func (v *view) cover(ctx context.Context, subjects map[subject]bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for s, w := range v.watches {
		if !subjects[s] {
			w.stop()
			delete(v.watches, s)
		}
	}
	for s := range subjects {
		if v.watches[s] == nil {
			watching, stop := context.WithCancel(ctx)
			v.watches[s] = &watch{view: v, stop: stop, objects: map[string]any{}}
			go v.watches[s].run(watching, s)
		}
	}
}

func (v *view) covers(subjects map[subject]bool) bool {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	return maps.EqualFunc(v.watches, subjects, func(*watch, bool) bool { return true })
}
