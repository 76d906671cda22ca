// Package rotation keeps an installation's Secrets and pods up to date with its credentials.
//
// A Pass follows the recipes that a render left in the cluster, keeps generated and chart-made values, restarts the
// workloads whose values have changed, and publishes connections. apply, sync, rotate, status and the agent all run one.
//
// A pass compares state and counts no events. So it can be repeated, and one that has nothing to do writes nothing.
package rotation

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

// A Pass is one pass over one installation. Client, Namespace and Installation are required.
// A step that has no input is left out.
type Pass struct {
	Client       kubernetes.Interface
	Namespace    string
	Installation string
	// DryRun reports what would change, and writes nothing.
	DryRun bool

	// Recipes are the Secrets that hold the recipes to follow.
	Recipes []*corev1.Secret
	// Workloads are restarted if their values have changed, unless Rollout is set.
	// Their pod templates also tell which values have to fit in an environment variable.
	Workloads []Workload
	// Neighbours are the installation's other workloads, if Workloads has only some. A restart may have to wait for one.
	Neighbours []Workload
	// Stores are copied from and published to. Without them, the copies stay as they are.
	Stores *Stores
	// Logins, if set, serve the stores that the pass reads from the cluster, and outlast it.
	Logins *store.Logins
	// Provision creates or recovers the vaults that Stores describe. Only an operator's command sets it, never the agent.
	Provision bool

	// ChartMade has the values that charts made in a render, by Secret and key. Those that a Secret lacks are stored.
	ChartMade map[string]map[string]config.Sensitive
	// Existing has values that are in use already, by generated or chart-made Secret and key.
	// They take the place of new values, and of older ones that those Secrets hold.
	Existing map[string]map[string][]byte
	// MayGenerate says that the caller has made sure that no new value replaces one that data depends on.
	// Without it, a value is not generated again where the ledger is lost and a workload has run with it.
	MayGenerate bool
	// Awaited names the Secrets that the caller, a hook or a controller has yet to write.
	// It is no problem that a workload reads one of them and does not find it.
	Awaited map[string]bool
	// Rotate says which values to generate anew first.
	Rotate Rotation
	// RotatesWhenDue also generates anew the values whose time has come. It needs all of the installation's recipes.
	RotatesWhenDue bool
	// By is recorded as who has rotated a generated value.
	By string
	// Retry says when a rotation Job that has failed is run again.
	Retry Retry
	// Force, in an apply, accepts another value of an immutable field. Outside one, it makes the restarts that are held for
	// `onRotate: manual`, or for a workload that has not become ready again.
	Force bool
	// Apply is set in the pass of an apply, and in its preview.
	Apply *Apply

	// BeforeDerive runs once the ChartMade and Existing values are stored, and before any recipe is followed.
	BeforeDerive func(ctx context.Context) error
	// Rollout runs in place of the restart of Workloads, and only if every Secret was written.
	// Connections are published only if it succeeds. What it is told, as written or by restart, is not in Run's Report again.
	Rollout func(ctx context.Context, written Report, restart Restart) error

	// Cached, if set, is read in place of the API server. It returns nil for a Secret that does not exist.
	Cached func(name string) (*corev1.Secret, error)
	// CachedAccount is the same for service accounts.
	CachedAccount func(name string) (*corev1.ServiceAccount, error)
	// Now defaults to time.Now.
	Now func() time.Time

	// unlocked says that the pass should have the installation's lock, and may not take it.
	unlocked bool
}

// A Rotation names values to generate anew.
type Rotation struct {
	// Field is a generated field, as config.NAME.
	Field string
	// Force lets Field be an immutable one, and draws its value whatever would keep that from its consumers.
	Force bool
	// ChartMadeSecret is one of the Secrets in ChartMade, all of whose values are replaced.
	ChartMadeSecret string
}

// An Apply is what a pass has to know of the apply that runs it. Such a pass waits for rotation Jobs,
// and leaves the order of restarts to its Rollout.
type Apply struct {
	// Staged are the Secrets of inline fields, by name, that must not change before their rotation Jobs have succeeded.
	Staged map[string]Staged
	// Late names the Secrets that appear during the Rollout. What is derived from one waits for it, and for the next Restart.
	Late []string
	// Patience bounds the wait for the Jobs, and Progress is told of it. A preview needs neither.
	Patience time.Duration
	Progress func(event.Event)
}

// A Staged is a Secret as it is, and as Write will leave it.
type Staged struct {
	Before, After *corev1.Secret
	Write         func(ctx context.Context) error
}

// Restart derives afresh what the workloads read, and restarts those whose values have changed. It is safe for concurrent use.
type Restart func(ctx context.Context, workloads []Workload) Report

// Run makes the pass. The Report says what was done, also beside an error.
// The error is that of BeforeDerive or Rollout, or else the Report's Problems. One problem holds back only what depends on it.
func (p Pass) Run(ctx context.Context) (Report, error) {
	s := newSyncer(p)
	err := s.run(ctx)
	if err == nil {
		err = s.report.Problems.Err()
	}
	return s.report, err
}

// StoreValuesInUse makes only the first step of the pass: it stores the edited, ChartMade and Existing values.
func (p Pass) StoreValuesInUse(ctx context.Context) (Report, error) {
	s := newSyncer(p)
	s.storeValuesInUse(ctx, s.parse(s.Recipes))
	return s.report, s.report.Problems.Err()
}

// run is the order of the steps.
func (s *syncer) run(ctx context.Context) error {
	recipes := s.parse(s.Recipes)
	s.noteLate(recipes)
	if err := s.rebuildLostLedger(ctx, recipes); err != nil {
		s.fail(nil, err)
		return nil
	}
	if stored := s.storeValuesInUse(ctx, recipes); !stored && s.Rollout != nil {
		return nil // Following the recipes now could generate a value in place of one that is in use.
	}
	if s.Provision && s.Stores != nil {
		s.report.add(s.Stores.Provision(ctx, s.DryRun))
	}
	if s.BeforeDerive != nil {
		if err := s.BeforeDerive(ctx); err != nil {
			return err
		}
	}
	if mayGoOn := s.rotate(ctx, recipes); !mayGoOn {
		return nil
	}

	s.follow(ctx, recipes)
	s.handOver(ctx, recipes)
	if s.Rollout != nil {
		s.fillPullCopies(ctx, recipes)
	}

	switch {
	case s.Rollout == nil:
		s.deliver(ctx, recipes)
	case len(s.report.Problems) > 0:
		return nil
	default:
		if err := s.rollOut(ctx, recipes); err != nil {
			return err
		}
	}

	// Publishing comes last, so that others learn of a connection once it works.
	s.publish(ctx)
	return nil
}

// deliver brings the values to the objects that hold them, and to the pods.
func (s *syncer) deliver(ctx context.Context, recipes []*recipe.Recipe) {
	custom := s.customWorkloads(ctx, recipes)
	s.expose(ctx, recipes)
	s.restart(ctx, slices.Concat(s.Workloads, custom))
}

// storeValuesInUse stores the edited, ChartMade and Existing values, and reports whether all of them were stored.
func (s *syncer) storeValuesInUse(ctx context.Context, recipes []*recipe.Recipe) bool {
	failures := slices.Concat(s.storeEdits(ctx, recipes), s.storeChartMade(ctx), s.storeExisting(ctx, recipes))
	s.report.Problems.Append(failures...)
	return len(failures) == 0
}
