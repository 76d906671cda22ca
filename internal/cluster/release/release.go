// Package release holds the verbs that work on an installation in a cluster:
// preflight, diff, apply, status, test, history, rollback and uninstall. Each has a file, and is a short sequence of steps.
//
// A verb that writes first makes a plan, by reading only. It then takes the installation's lock, and records
// what it intends before it acts. Each write can be repeated, so the next command completes one that was killed.
package release

import (
	"cmp"
	"context"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
	"github.com/lanyard-dev/lanyard/render"
)

// A Release is one installation in one cluster.
type Release struct {
	Clients *kube.Clients
	apply.Owner
	Permissions Permissions
	// Expected is what a preflight or a diff takes to be in the cluster as well.
	Expected desired.Expected
	// Logins, if set, spare a plan that is made again a second login to a store.
	Logins *store.Logins
	// isUndoing leaves out the proof: going back to what ran a moment ago must not be stopped by it.
	isUndoing bool
}

// Permissions let an operation do what it would otherwise refuse.
type Permissions struct {
	// Adopt takes over objects that a Helm release of a component's name, or no one, owns.
	Adopt bool
	// Force goes on where an immutable field, or a value in use, would be replaced, and where the proof finds a difference.
	Force bool
	// IgnoreUpgradePath goes on where the Application's upgrade forbids the change of version. Force does not.
	IgnoreUpgradePath bool
	// SkipChecks leaves out the Application's checks.
	SkipChecks bool
}

// Options vary Apply, Rollback and Uninstall.
type Options struct {
	// NoWait does not wait for readiness. Hooks are waited for all the same, as in Helm.
	NoWait bool
	// NoHooks leaves out Helm hooks.
	NoHooks bool
	// Atomic has Apply undo a revision that fails: an upgrade is rolled back, and a first install is uninstalled with its data kept.
	// That also happens when the context is cancelled, so Apply may return up to a Timeout for each component later.
	// It cannot be combined with NoWait. The other operations ignore it.
	Atomic bool
	// Timeout is for each component that sets none of its own. The default is five minutes.
	Timeout time.Duration
	// By is recorded as who made the revision. The default is the user that the API server sees.
	By string
	// Progress, if set, is told of each step. Calls do not overlap.
	Progress func(event.Event)
}

const defaultTimeout = 5 * time.Minute

// timeoutOf bounds each wait for a component. The zero Component stands for Lanyard's own objects.
func (o Options) timeoutOf(c render.Component) time.Duration {
	return cmp.Or(c.Timeout, o.Timeout, defaultTimeout)
}

// An Outcome is what an operation did. Beside an error, it is what was done before that.
type Outcome struct {
	// Revision is the present one. NewRevision says that this operation made it.
	Revision    int              `json:"revision"`
	NewRevision bool             `json:"newRevision"`
	Changes     []event.Event    `json:"changes"`
	Stale       []rotation.Stale `json:"stale,omitempty"`
	Warnings    problem.List     `json:"warnings,omitempty"`
	// Notes are those of the charts, after an apply or a rollback that succeeded.
	Notes []Notes `json:"notes,omitempty"`
	// Logs are the redacted ends of the logs of the hooks that have failed the operation.
	Logs []TestLog `json:"logs,omitempty"`
	// Undone says that an atomic apply has failed, and that Revision is the rollback or the uninstall that undid it.
	Undone bool `json:"undone,omitempty"`
}

func (r Release) records() history.Store {
	return history.Store{Clients: r.Clients, Owner: r.Owner}
}

func (r Release) pass() rotation.Pass {
	return rotation.Pass{Client: r.Clients.Typed, Namespace: r.Namespace, Installation: r.Name}
}

// An operation is one run of a verb, with the tools that its steps share. It holds no result of theirs.
type operation struct {
	Release
	apis    *kube.APIs
	engine  *apply.Engine
	journal *journal
	// rendersTests has the operation's renders include the test hooks.
	rendersTests bool
}

// start asks the cluster which APIs it serves.
func (r Release) start(ctx context.Context, j *journal) (operation, error) {
	apis, err := r.Clients.Discover(ctx)
	if err != nil {
		return operation{}, err
	}
	// The engine makes requests, and so has to know what is really served.
	engine := apply.New(r.Clients, apis, r.Owner, j.note)
	engine.FilterOutput = r.withoutSecretsOf
	return operation{Release: r, apis: r.Expected.Extend(apis), engine: engine, journal: j}, nil
}

// cluster is what charts are told.
func (op operation) cluster() render.Cluster { return Describe(op.Clients, op.apis) }

// Describe returns what charts are told of a cluster.
func Describe(clients *kube.Clients, apis *kube.APIs) render.Cluster {
	return render.Cluster{
		KubeVersion: apis.KubeVersion,
		APIVersions: apis.Versions,
		Complete:    true,
		Lookup:      kube.Finder{Clients: clients, APIs: apis}.Find,
	}
}

// locked runs work under the installation's lock, and tells work whether it had to wait for another holder.
func (r Release) locked(ctx context.Context, verb string, j *journal, work func(ctx context.Context, waited bool) error) error {
	waited := false
	lock := kube.InstallationLock(r.Clients.Typed, r.Namespace, r.Name, verb, func(waiting event.Event) {
		waited = true
		j.note(waiting)
	})
	return lock.Hold(ctx, func(ctx context.Context) error { return work(ctx, waited) })
}

// author returns who is recorded as having made a revision. It is empty if the API server does not tell.
func (r Release) author(ctx context.Context, options Options) string {
	if options.By != "" {
		return options.By
	}
	return r.Clients.WhoAmI(ctx)
}
