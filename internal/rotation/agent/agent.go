// Package agent runs sync whenever a Secret, a recipe or a workload changes.
//
// Its watches only tell it where to look. Before it writes, it reads the API
// server afresh and compares state, so a missed event, a stale cache or a second agent does no harm.
package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycoordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Options vary the agent.
type Options struct {
	// Listener, if set, serves /healthz, /readyz and /metrics. The agent closes it.
	Listener net.Listener
	// Logger, if set, is told what is done. It is given no credential.
	Logger *slog.Logger
}

type agent struct {
	*kube.Clients
	namespace string
	log       *slog.Logger
	metrics   *metrics
	events    record.EventRecorder
	// lease is that of the election among agents.
	lease string

	view  *view
	queue workqueue.TypedRateLimitingInterface[string]

	mutex sync.Mutex
	burst burst
	// memories belong to the one worker, by installation.
	memories map[string]*memory
}

// Run serves a namespace until ctx ends, or until it loses its Lease.
func Run(ctx context.Context, clients *kube.Clients, namespace string, options Options) error {
	a := &agent{
		Clients: clients, namespace: namespace, log: options.Logger, metrics: newMetrics(), lease: "lanyard-agent",
		memories: map[string]*memory{},
	}
	if a.log == nil {
		a.log = slog.New(slog.DiscardHandler)
	}
	if options.Listener != nil {
		defer a.metrics.serve(options.Listener)()
	}
	role, err := a.findRole(ctx)
	if role != "" {
		a.lease = role
	}
	if err == nil {
		err = a.createLease(ctx)
	}
	if err != nil {
		return err
	}
	a.metrics.ready.Store(true)
	return a.lead(ctx, func(ctx context.Context) { a.work(ctx, role) })
}

// createLease applies, since a Role that names the Lease does not allow the POST of leader election.
func (a *agent) createLease(ctx context.Context) error {
	leases := a.Typed.CoordinationV1().Leases(a.namespace)
	err := kube.Retry(ctx, func() error {
		_, err := leases.Get(ctx, a.lease, metav1.GetOptions{})
		if kube.IsAbsent(err) {
			_, err = leases.Apply(ctx, applycoordinationv1.Lease(a.lease, a.namespace), metav1.ApplyOptions{FieldManager: names.FieldManager})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot create the agent's Lease: %w", err)
	}
	return nil
}

// lead gives the Lease up only after work has returned.
func (a *agent) lead(ctx context.Context, work func(context.Context)) error {
	host, _ := os.Hostname() // It only tells people who leads.
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: a.lease}, Client: a.Typed.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "-" + rand.Text()[:8]},
	}
	waiting := func(holder string) { a.log.Info("standing by", "leader", holder) }
	err := kube.Holding(ctx, lock, 2*time.Second, waiting, func(ctx context.Context) error {
		a.log.Info("leading", "namespace", a.namespace)
		a.metrics.leader.Set(1)
		work(kube.Quiet(ctx))
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
