package agent

import (
	"sync"
	"time"
)

const (
	// quiet is how long after a change the agent waits for more, so that keys changed together give one rollout.
	quiet = 500 * time.Millisecond
	// longestWait keeps a stream of changes from holding a rotation back.
	longestWait = 1200 * time.Millisecond
)

// A burst is the changes that no pass has seen yet. It is safe for concurrent use.
type burst struct {
	mutex       sync.Mutex
	first, last time.Time
}

func (b *burst) note(now time.Time) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.first.IsZero() {
		b.first = now
	}
	b.last = now
}

// take returns how much longer to wait for the burst to end. Once it has ended, take forgets it and returns when it began.
func (b *burst) take(now time.Time) (began time.Time, wait time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	wait = min(b.last.Add(quiet).Sub(now), b.first.Add(longestWait).Sub(now))
	if wait > 0 {
		return time.Time{}, wait
	}
	began = b.first
	b.first = time.Time{}
	b.last = time.Time{}
	return began, 0
}
