package agent

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// A subject is what one watch covers: the object of a name, or those with a label.
// A Secret is watched by name, so that unrelated ones cost nothing and need no rights.
type subject struct{ resource, name, selector string }

// A view is the agent's cache of the namespace.
type view struct {
	client    kubernetes.Interface
	namespace string
	log       *slog.Logger
	// changed is told of each change that matters.
	changed func()
	// opening bounds how many watches start at once.
	opening chan struct{}

	mutex   sync.RWMutex
	watches map[subject]*watch
}

// A watch holds the objects of one subject. It keeps only the little that sync reads of an object.
type watch struct {
	*view
	stop    context.CancelFunc
	synced  bool
	objects map[string]any
}

// A heldLease is an apply's Lease, with its expiry by this machine's clock.
type heldLease struct{ until time.Time }

func summarise(object runtime.Object) any {
	switch o := object.(type) {
	case *corev1.Secret:
		// It would hold the values a second time.
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	case *coordinationv1.Lease:
		if o.Spec.HolderIdentity == nil || *o.Spec.HolderIdentity == "" || o.Spec.LeaseDurationSeconds == nil {
			return heldLease{}
		}
		return heldLease{time.Now().Add(time.Duration(*o.Spec.LeaseDurationSeconds) * time.Second)}
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
		return rotation.NewWorkload(o)
	}
	return object
}

func (w *watch) update(object runtime.Object) {
	name, summary := object.(metav1.Object).GetName(), summarise(object)
	w.mutex.Lock()
	before, _ := w.objects[name].(rotation.Workload)
	w.objects[name] = summary
	w.mutex.Unlock()
	if workload, ok := summary.(rotation.Workload); !ok || !workload.SameAs(before) {
		w.changed()
	}
}

func (w *watch) remove(object runtime.Object) {
	w.mutex.Lock()
	delete(w.objects, object.(metav1.Object).GetName())
	w.mutex.Unlock()
	w.changed()
}

func (w *watch) replace(objects []runtime.Object) {
	summaries := make(map[string]any, len(objects))
	for _, object := range objects {
		summaries[object.(metav1.Object).GetName()] = summarise(object)
	}
	w.mutex.Lock()
	w.objects, w.synced = summaries, true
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

// A snapshot is the view at one moment. Its objects are shared, and are never changed.
type snapshot struct {
	// secrets has nil for one that is known not to exist.
	secrets   map[string]*corev1.Secret
	workloads []rotation.Workload
	leases    map[string]heldLease
	role      *rbacv1.Role
	// loading counts the watches that have yet to list.
	loading int
}

func (v *view) snapshot() *snapshot {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	s := &snapshot{secrets: map[string]*corev1.Secret{}, leases: map[string]heldLease{}}
	for of, w := range v.watches {
		if !w.synced {
			s.loading++
		} else if _, known := s.secrets[of.name]; of.resource == "secrets" && of.name != "" && !known {
			s.secrets[of.name] = nil
		}
		for _, name := range slices.Sorted(maps.Keys(w.objects)) {
			switch o := w.objects[name].(type) {
			case *corev1.Secret:
				s.secrets[name] = o
			case rotation.Workload:
				s.workloads = append(s.workloads, o)
			case heldLease:
				s.leases[name] = o
			case *rbacv1.Role:
				s.role = o
			}
		}
	}
	return s
}

func (s *snapshot) secret(name string) (*corev1.Secret, error) {
	secret, known := s.secrets[name]
	if !known {
		return nil, errors.New("the agent is not watching it, or may not")
	}
	return secret, nil
}

func (v *view) covers(subjects map[subject]bool) bool {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	return maps.EqualFunc(v.watches, subjects, func(*watch, bool) bool { return true })
}
