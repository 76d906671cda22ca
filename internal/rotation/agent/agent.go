// Package agent runs a rotation pass whenever a Secret, a recipe or a workload changes.
//
// Its watches only tell it where to look. Before it writes, it takes the installation's lock, reads the API server
// afresh and compares state. So a missed event, a stale cache or a second agent does no harm.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

const (
	// defaultElection names the Lease among agents that have no rendered Role.
	defaultElection = "lanyard-agent"
	// standByFor is a patience that does not run out.
	standByFor = 100 * 365 * 24 * time.Hour
	// retryEvery is the pause between attempts to reach the API server.
	retryEvery = time.Second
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
	// identity is how the agent appears in the Leases that it holds.
	identity string
	// role is the rendered Role that names what to watch. It is empty for an agent that may list Secrets.
	role string
	// logins outlast a loss of the Lease, so that a refused one is not tried again for that.
	logins store.Logins
}

// Run serves a namespace until ctx ends. It only fails if it lacks the rights to start.
func Run(ctx context.Context, clients *kube.Clients, namespace string, options Options) error {
	a := &agent{Clients: clients, namespace: namespace, log: options.Logger, metrics: newMetrics(), identity: kube.NewHolder("agent")}
	if a.log == nil {
		a.log = slog.New(slog.DiscardHandler)
	}
	if options.Listener != nil {
		stopServing := a.metrics.serve(options.Listener)
		defer stopServing()
	}
	// client-go would log by itself, and a library does not print.
	ctx = logr.NewContext(ctx, logr.Discard())

	var err error
	if a.role, err = a.findRole(ctx); err != nil {
		return err
	}
	a.metrics.ready.Store(true)
	return a.takeTurns(ctx)
}

// election names the Lease that the leading agent holds.
func (a *agent) election() string {
	if a.role != "" {
		return a.role
	}
	return defaultElection
}

// takeTurns works while the agent leads, and stands by while another does or the API server does not answer.
func (a *agent) takeTurns(ctx context.Context) error {
	election := kube.Lease{
		Client:   a.Typed.CoordinationV1().Leases(a.namespace),
		Name:     a.election(),
		Holder:   a.identity,
		Patience: standByFor,
		Waiting:  func(leader string) { a.log.Info("standing by", "leader", leader) },
	}
	for isFirstTry := true; ; isFirstTry = false {
		err := election.Hold(ctx, a.lead)
		if ctx.Err() != nil {
			return nil
		}
		if isFirstTry && apierrors.IsForbidden(err) {
			return err
		}
		a.log.Warn("standing by", "reason", standByReason(err))
		sleep(ctx, retryEvery)
	}
}

// lead works until ctx ends, as it does when the agent loses its Lease.
func (a *agent) lead(ctx context.Context) error {
	a.log.Info("leading", "namespace", a.namespace)
	a.metrics.leader.Set(1)
	defer a.metrics.leader.Set(0)
	defer a.metrics.credentials.seen.Store(nil)
	a.work(ctx)
	return ctx.Err()
}

func standByReason(err error) string {
	if errors.Is(err, kube.ErrLeaseLost) {
		return "its Lease could not be renewed"
	}
	return err.Error()
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
