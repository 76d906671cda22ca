package agent

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// storeRetry is the longest wait after a failure. It is not shorter, since a store that never answers holds up all other work.
const storeRetry = 30 * time.Second

// A storeMemory says when to ask the stores, which cannot be watched.
type storeMemory struct {
	// stores keep their connections from one poll to the next.
	stores *rotation.Stores
	// versions are the storeVersions as of the last poll.
	versions string
	nextPoll time.Time
	// problems are those of the last poll.
	problems problem.List
}

// storeVersions returns a text that changes with any Secret that is copied or published.
// It is empty if the installation has no use for stores.
func storeVersions(installation string, recipes []*corev1.Secret, seen *snapshot) string {
	var secrets []string
	for _, stored := range recipes {
		if rotation.UsesStores(stored) {
			secrets = append(secrets, stored.Name)
			secrets = append(secrets, secretsOf(stored)...)
		}
	}
	if len(secrets) > 0 {
		slices.Sort(secrets)
		return seen.versions(secrets)
	}
	if rotation.HasPublished(seen.secrets[rotation.LedgerName(installation)]) {
		return "only to unpublish"
	}
	return ""
}

func (m storeMemory) isDue(versions string, now time.Time) bool {
	return versions != "" && (versions != m.versions || !now.Before(m.nextPoll))
}

// afterPoll returns the memory of a poll. stores is nil if their settings could not be read.
func afterPoll(stores *rotation.Stores, versions string, problems problem.List, now time.Time) storeMemory {
	wait := time.Hour
	if stores != nil {
		for _, s := range stores.Stores {
			wait = min(wait, storespec.RefreshInterval(s))
		}
	}
	if len(problems) > 0 {
		stores = nil // They remember which of them were down.
		wait = min(wait, storeRetry)
	}
	return storeMemory{stores: stores, versions: versions, nextPoll: now.Add(wait), problems: slices.Clone(problems)}
}
