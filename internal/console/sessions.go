package console

import (
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"
)

const (
	sessionLifetime = 8 * time.Hour
	sessionIdleTime = 30 * time.Minute
	maxSessions     = 1000
)

// A session is one login of a browser.
type session struct {
	// name is what the user gave at the login, for the history.
	name      string
	csrfToken string
	opened    time.Time
	// used is the time of the user's last activity.
	used time.Time
}

// sessions are kept by the digest of their ids, so that the time a look-up takes says nothing of an id.
type sessions struct {
	now   func() time.Time
	mutex sync.Mutex
	byID  map[[sha256.Size]byte]*session
}

func newSessions(now func() time.Time) *sessions {
	return &sessions{now: now, byID: map[[sha256.Size]byte]*session{}}
}

func (s *sessions) open(name string) (id string, opened *session) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.byID) >= maxSessions {
		s.dropLeastRecent()
	}
	id = rand.Text()
	opened = &session{name: name, csrfToken: rand.Text(), opened: s.now(), used: s.now()}
	s.byID[sha256.Sum256([]byte(id))] = opened
	return id, opened
}

func (s *sessions) dropLeastRecent() {
	var oldest [sha256.Size]byte
	for key, candidate := range s.byID {
		if s.byID[oldest] == nil || candidate.used.Before(s.byID[oldest].used) {
			oldest = key
		}
	}
	delete(s.byID, oldest)
}

// find returns nil for a session that has expired. Only a request that is the user's own activity resets the idle time.
func (s *sessions) find(id string, isActivity bool) *session {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found := s.byID[sha256.Sum256([]byte(id))]
	now := s.now()
	if found == nil || now.Sub(found.opened) >= sessionLifetime || now.Sub(found.used) >= sessionIdleTime {
		return nil
	}
	if isActivity {
		found.used = now
	}
	return found
}

func (s *sessions) close(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byID, sha256.Sum256([]byte(id)))
}
