package agent

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// storeRetry is the longest wait after a failure. It is not shorter, since a store that never answers holds up the one worker.
const storeRetry = 30 * time.Second

// A storeMemory says when to ask the stores, which cannot be watched.
type storeMemory struct {
	// stores keep their logins from one poll to the next.
	stores *rotation.Stores
	// versions are those of the Secrets that bear on stores, as of the last poll.
	versions string
	next     time.Time
	problems problem.List
}

// openStores gives the syncer its stores if a poll is due or a connection has changed, and returns what to call after its restarts.
func (a *agent) openStores(ctx context.Context, m *memory, live *rotation.Pass, recipes []*corev1.Secret, seen *snapshot) (finish func(*rotation.Report)) {
	recipes = slices.DeleteFunc(slices.Clone(recipes), func(stored *corev1.Secret) bool { return !rotation.UsesStores(stored) })
	if len(recipes) == 0 && !rotation.HasPublished(seen.secrets[rotation.LedgerName(live.Installation)]) {
		m.stores = storeMemory{}
		return func(report *rotation.Report) {}
	}
	var secrets []string
	for _, stored := range recipes {
		secrets = append(append(secrets, stored.Name), secretsOf(stored)...)
	}
	versions := seen.versions(slices.Sorted(slices.Values(secrets)))
	if versions == m.stores.versions && time.Now().Before(m.stores.next) {
		return func(report *rotation.Report) {
			// They have not been looked at again, so they still hold, and are not announced twice.
			report.Problems.Append(m.stores.problems...)
			a.queue.AddAfter(a.namespace, time.Until(m.stores.next))
		}
	}
	for _, stored := range recipes {
		delete(m.followed, stored.Name)
	}
	live.Stores, live.Recipes = m.stores.stores, recipes
	var err error
	live.Stores, err = live.AppliedStores(ctx)
	return func(report *rotation.Report) {
		report.Problems.AddError(problem.Position{}, "", err)
		m.stores = rememberPoll(live, report.Problems, versions)
		a.queue.AddAfter(a.namespace, time.Until(m.stores.next))
	}
}

func rememberPoll(live *rotation.Pass, problems problem.List, versions string) storeMemory {
	m, wait := storeMemory{stores: live.Stores, versions: versions, problems: problems}, time.Hour
	if live.Stores != nil {
		for _, s := range live.Stores.Stores {
			wait = min(wait, storespec.RefreshInterval(s))
		}
	}
	if len(m.problems) > 0 {
		// The next poll logs in afresh.
		m.stores, wait = nil, min(wait, storeRetry)
	}
	m.next = time.Now().Add(wait)
	return m
}
