package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// reconcile runs a pass over the parts of an installation that may need one, and reports whether all went well.
func (l *leader) reconcile(ctx context.Context, installation string, parts rotation.Parts, seen *snapshot, since time.Time) bool {
	if l.memories[installation] == nil {
		l.memories[installation] = &memory{}
	}
	m := l.memories[installation]
	pass := rotation.Pass{Client: l.Typed, Namespace: l.namespace, Installation: installation, By: "the agent", Retry: rotation.RetryLater}

	fromCache := pass
	fromCache.DryRun = true
	fromCache.Cached = seen.secret
	fromCache.CachedAccount = seen.account
	fromCache.Workloads = parts.Workloads
	preview, _ := fromCache.Run(ctx) // A workload that has a problem is looked at again below.

	work := m.plan(installation, parts, preview, seen, time.Now())
	pass.Recipes = work.recipes
	pass.Workloads = work.workloads
	pass.Neighbours = parts.Workloads
	pass.RotatesWhenDue = work.isWhole
	pass.Logins = &l.logins
	report, stores, err := l.run(ctx, pass, work, preview, seen)

	var held *kube.HeldError
	if errors.As(err, &held) {
		l.log.Info("waiting", "installation", installation, "holder", held.Holder)
		return false
	}
	if ctx.Err() != nil {
		return false
	}
	report.Problems.AddError(problem.Position{}, "", err)
	m.remember(work, report, stores, time.Now())
	l.wakeAt(m.renewAt)
	l.wakeAt(m.unwatchedAt)
	l.wakeAt(preview.LookAgainAt)
	l.wakeAt(report.LookAgainAt)
	l.wakeAt(m.stores.nextPoll)

	// What the pass did not look at again still holds.
	if !work.pollsStores {
		report.Problems.Append(m.stores.problems...)
	}
	for _, stale := range preview.Stale {
		if !slices.ContainsFunc(work.workloads, func(w rotation.Workload) bool { return w.String() == stale.Object }) {
			report.Stale = append(report.Stale, stale)
		}
	}
	l.announce(installation, m, report, parts.Workloads, since)
	return len(report.Problems) == 0
}

// run runs the pass against the API server, under the installation's lock if it writes. It also returns the stores that it used.
func (l *leader) run(
	ctx context.Context, pass rotation.Pass, work plan, preview rotation.Report, seen *snapshot,
) (rotation.Report, *rotation.Stores, error) {
	lock := kube.InstallationLock(l.Typed, l.namespace, pass.Installation, "agent", nil)
	lock.Holder = l.identity
	lock.Patience = 0 // Other installations would have to wait too.
	lock.ExpiredVersion = seen.locks[lock.Name].version

	var storesErr error
	loadStores := func(ctx context.Context) {
		if work.pollsStores {
			pass.Stores, storesErr = pass.AppliedStores(ctx)
		}
	}
	// The workloads need no second read, as the patch of one that has changed conflicts.
	reread := func(ctx context.Context) (rotation.Pass, error) {
		var err error
		if pass.Recipes, err = l.rereadRecipes(ctx, work.recipes); err != nil {
			return pass, err
		}
		loadStores(ctx)
		return pass, nil
	}

	var (
		report rotation.Report
		err    error
	)
	pass.Stores = work.stores
	if preview.Writes() && !work.hasGuards {
		report, err = rotation.RunLocked(ctx, lock, reread)
	} else {
		loadStores(ctx)
		report, err = pass.RunIfNeeded(ctx, lock, reread)
	}
	report.Problems.AddError(problem.Position{}, "", storesErr)
	return report, pass.Stores, err
}

// rereadRecipes returns the recipes as they are now, without those that are gone. The agent's Role allows no list of them.
func (l *leader) rereadRecipes(ctx context.Context, cached []*corev1.Secret) ([]*corev1.Secret, error) {
	var (
		mutex   sync.Mutex
		recipes []*corev1.Secret
	)
	err := kube.Each(ctx, cached, func(ctx context.Context, old *corev1.Secret) error {
		live, err := l.Secret(ctx, l.namespace, old.Name)
		if live != nil && live.Labels[names.InstallationLabel] == old.Labels[names.InstallationLabel] {
			mutex.Lock()
			defer mutex.Unlock()
			recipes = append(recipes, live)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the recipes: %w", err)
	}
	return recipes, nil
}
