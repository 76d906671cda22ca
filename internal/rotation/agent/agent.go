// Package agent runs sync whenever a Secret, a recipe or a workload changes.
//
// Its watches only tell it where to look. Before it writes, it reads the API
// server afresh and compares state, so a missed event, a stale cache or a second agent does no harm.
package agent

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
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
	if err != nil {
		return err
	}
	if role != "" {
		a.lease = role
	}
	a.metrics.ready.Store(true)
	return a.lead(ctx, func(ctx context.Context) { a.work(ctx, role) })
}

// lead gives the Lease up only after work has returned.
func (a *agent) lead(ctx context.Context, work func(context.Context)) error {
	election := kube.Lease{
		Client: a.Typed.CoordinationV1().Leases(a.namespace), Name: a.lease, Holder: kube.NewHolder("agent"), Patience: 1e6 * time.Hour,
		Waiting: func(holder string) { a.log.Info("standing by", "leader", holder) },
	}
	err := election.Hold(ctx, func(ctx context.Context) error {
		a.log.Info("leading", "namespace", a.namespace)
		a.metrics.leader.Set(1)
		work(logr.NewContext(ctx, logr.Discard()))
		return ctx.Err()
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
