// Package history is what the cluster remembers of an installation: its revisions, and the inventory of its objects.
//
// The state is one Secret. Each revision's Application and plain config are in further Secrets, named by their digests.
// Every type here that has JSON tags is a stored format. None holds a credential.
//
// Any of these Secrets may be lost, may be older than the objects, or may have been copied from another namespace.
package history

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// maxRevisions bounds the history.
const maxRevisions = 10

// State is the record of one installation.
type State struct {
	// Namespace is where the state was written. The first release left it out.
	Namespace string `json:"namespace,omitempty"`
	// Revisions are oldest first.
	Revisions []Record `json:"revisions"`
	// Inventory is where to look for what may be pruned.
	Inventory []apply.Entry `json:"inventory"`
	// References are the Secrets and accounts that the installation uses and does not own.
	References []apply.ID `json:"references,omitempty"`
	// HandedOver are objects that still bear the installation's mark, and have become the operator's.
	HandedOver []apply.ID `json:"handedOver,omitempty"`
	// Informers are objects of others whose readiness counts in the status. Nothing ever writes or deletes them.
	Informers []apply.Entry `json:"informers,omitempty"`
	// Components has the digest of each component as it was last installed in full, or else Unfinished.
	Components map[string]string `json:"components,omitempty"`
	// Releases has what each component was last rendered as. The first release left it out.
	Releases map[string]Release `json:"releases,omitempty"`
	// Fingerprints has, by Secret and key, an HMAC under Salt of the value that was last rendered for it.
	Fingerprints map[string]map[string]string `json:"given,omitempty"`
	Salt         string                       `json:"salt"`

	// Version is the resourceVersion of the Secret that the state was read from. It is empty if there is none.
	Version string `json:"-"`
}

// Unfinished stands for the digest of a component that is installed, and whose objects may be of any version.
const Unfinished = "unfinished"

// A Release is the record of one component.
type Release struct {
	render.Release
	// HookValues is an HMAC under Salt of the values that its upgrade hooks read, as those were when the hooks last ran.
	HookValues string `json:"hookValues,omitempty"`
	// Proved is an HMAC under Salt of the input and the values for which its proof was last made.
	Proved string `json:"proved,omitempty"`
	Notes  string `json:"notes,omitempty"`
}

// RevisionOf returns the revision that a component was last rendered with. The first release rendered each as an install.
func (s *State) RevisionOf(component string) int { return max(s.Releases[component].Revision, 1) }

func newState() *State {
	return &State{
		Salt:         rand.Text(),
		Components:   map[string]string{},
		Releases:     map[string]Release{},
		Fingerprints: map[string]map[string]string{},
	}
}

// A Revision is one apply, rollback or uninstall.
type Revision struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	By     string    `json:"by,omitempty"`
	// Operation is install, upgrade, rollback or uninstall.
	Operation string `json:"operation"`
	// Restores is the revision that a rollback went back to.
	Restores int `json:"restores,omitempty"`
	// Outcome is pending, succeeded, failed or interrupted.
	Outcome     string `json:"outcome"`
	Application string `json:"application"`
	Version     string `json:"version"`
	// Changed names the fields and other settings that differ from the revision before.
	Changed []string `json:"changed,omitempty"`
	// Floor is the latest version so far that allows no rollback. No earlier version may follow this revision.
	Floor string `json:"floor,omitempty"`
	// Reason is the error of a revision that has failed, and Logs are those of its failed hooks. Both are redacted.
	Reason string `json:"reason,omitempty"`
	Logs   []Log  `json:"logs,omitempty"`
}

// A Log is the end of what one container has printed, less the installation's values.
type Log struct {
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	Text      string `json:"text"`
	// Truncated says that the container printed more than Text.
	Truncated bool `json:"truncated,omitempty"`
	// Error says why the log could not be read.
	Error string `json:"error,omitempty"`
}

// The operations of a Revision.
const (
	Install   = "install"
	Upgrade   = "upgrade"
	Rollback  = "rollback"
	Uninstall = "uninstall"
)

// The outcomes of a Revision.
const (
	Pending     = "pending"
	Succeeded   = "succeeded"
	Failed      = "failed"
	Interrupted = "interrupted"
)

// A Record is a Revision, and where its Content is stored.
type Record struct {
	Revision
	Archive blob `json:"archive"`
	Config  blob `json:"config"`
	// Outdated marks an uninstall that removed the objects of a later revision than its content, which the state had lost.
	Outdated bool `json:"outdated,omitempty"`
}

// CanBeRestored is true of an install, an upgrade or a rollback that succeeded.
func (r Record) CanBeRestored() bool { return r.Outcome == Succeeded && r.Operation != Uninstall }

// Holds reports whether the revision was made from that content.
func (r Record) Holds(content *Content) bool {
	return r.Archive == blobOf(content.archive) && r.Config == blobOf(content.packedConfig)
}

// Latest returns nil if there is no revision.
func (s *State) Latest() *Record {
	if len(s.Revisions) == 0 {
		return nil
	}
	return &s.Revisions[len(s.Revisions)-1]
}

// LatestNumber is 0 if there is no revision.
func (s *State) LatestNumber() int {
	if latest := s.Latest(); latest != nil {
		return latest.Number
	}
	return 0
}

// IsInstalled is false before the first revision, and after an uninstall that succeeded.
func (s *State) IsInstalled() bool {
	latest := s.Latest()
	return latest != nil && (latest.Operation != Uninstall || latest.Outcome != Succeeded)
}

// Begin adds a pending revision. Its number is above newestSeen, the highest that a live object
// shows, so that no number is used twice after a record was lost.
func (s *State) Begin(next Record, newestSeen int) {
	next.Number = max(s.LatestNumber(), newestSeen) + 1
	next.Time = time.Now().UTC().Truncate(time.Second)
	next.Outcome = Pending
	if latest := s.Latest(); latest != nil && latest.Outcome == Pending {
		latest.Outcome = Interrupted
	}
	for len(s.Revisions) >= maxRevisions {
		oldest := 0
		// The last revision that succeeded is never dropped, as a rollback may need it.
		if s.Revisions[0].CanBeRestored() && !slices.ContainsFunc(s.Revisions[1:], Record.CanBeRestored) {
			oldest = 1
		}
		s.Revisions = slices.Delete(s.Revisions, oldest, oldest+1)
	}
	s.Revisions = append(s.Revisions, next)
}

// RollbackTarget returns the revision of that number. Number 0 means the last one that succeeded before the latest.
func (s *State) RollbackTarget(number int) (Record, error) {
	var kept []string
	for i, r := range slices.Backward(s.Revisions) {
		if r.Operation == Uninstall {
			continue
		}
		isEarlierSuccess := i < len(s.Revisions)-1 && r.CanBeRestored()
		if r.Number == number || number == 0 && isEarlierSuccess {
			return r, nil
		}
		kept = append(kept, strconv.Itoa(r.Number))
	}
	if number == 0 {
		return Record{}, problem.New(problem.Position{}, "", "no earlier revision succeeded", "see `lanyard history`, and name a revision")
	}
	message := fmt.Sprintf("there is no revision %d to go back to", number)
	return Record{}, problem.New(problem.Position{}, "", message, "those that are kept: "+strings.Join(kept, ", "))
}

// moveTo makes a state that was copied from another namespace describe the copy.
// What the original has outside its namespace was not copied, and stays the original's.
func (s *State) moveTo(namespace string) {
	original := s.Namespace
	s.Namespace = namespace
	s.Inventory = slices.DeleteFunc(s.Inventory, func(e apply.Entry) bool { return e.Namespace != original })
	for i := range s.Inventory {
		s.Inventory[i].Namespace = namespace
		s.Inventory[i].UID = ""
	}
	for i, informer := range s.Informers {
		if informer.Namespace == original {
			s.Informers[i].Namespace = namespace
		}
	}
	for _, ids := range [][]apply.ID{s.References, s.HandedOver} {
		for i := range ids {
			ids[i].Namespace = namespace
		}
	}
}

// likeliestNamespace is where most of the inventory is, unless some of it is in the given namespace.
func (s *State) likeliestNamespace(given string) string {
	counts := map[string]int{}
	likeliest := given
	for _, e := range s.Inventory {
		counts[e.Namespace]++
		if e.Namespace != "" && counts[e.Namespace] > counts[likeliest] {
			likeliest = e.Namespace
		}
	}
	if counts[given] > 0 {
		return given
	}
	return likeliest
}
