package release

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/render"
)

// The types in this file are a stored format. None holds a credential.
const stateVersion = 1

// maxRevisions bounds the history.
const maxRevisions = 10

// state is all that the cluster remembers of an installation.
type state struct {
	// Revisions are oldest first.
	Revisions []revision `json:"revisions"`
	// Inventory is what may be pruned.
	Inventory []entry `json:"inventory"`
	// Components has the digest of each component as it was last installed in full.
	Components map[string]string `json:"components,omitempty"`
	// Given has, by Secret and key, an HMAC under Salt of the value that was last rendered for it.
	Given map[string]map[string]string `json:"given,omitempty"`
	Salt  string                       `json:"salt"`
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
}

const (
	opInstall   = "install"
	opUpgrade   = "upgrade"
	opRollback  = "rollback"
	opUninstall = "uninstall"

	pending     = "pending"
	succeeded   = "succeeded"
	failed      = "failed"
	interrupted = "interrupted"
)

type revision struct {
	Revision
	// Archive is the Application with its files and charts, and Config a storedConfig.
	Archive blob `json:"archive"`
	Config  blob `json:"config"`
}

// storedConfig is the Installation of one revision.
type storedConfig struct {
	// Installation is its JSON, less its config.
	Installation string              `json:"installation"`
	Snapshot     render.Snapshot     `json:"snapshot"`
	PatchFiles   map[string][]byte   `json:"patchFiles,omitempty"`
	Credentials  []render.Credential `json:"credentials"`
	ChartMade    []render.ChartMade  `json:"chartMade,omitempty"`
}

// An id names an object in any version of its API.
type id struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (i id) String() string { return i.Kind + "/" + i.Name }

func (i id) is(group, kind string) bool { return i.Group == group && i.Kind == kind }

func (i id) isSecret() bool { return i.is("", "Secret") }

func (i id) isCRD() bool { return i.is("apiextensions.k8s.io", "CustomResourceDefinition") }

func (i id) isJob() bool { return i.is("batch", "Job") }

// isShared is true of what installations use together, and none of them owns.
func (i id) isShared() bool { return i.isCRD() || i.is("", "Namespace") }

// holdsData is true of what only `uninstall --delete-data` removes.
func (i id) holdsData() bool {
	return i.isShared() || i.is("", "PersistentVolumeClaim") || i.is("", "PersistentVolume")
}

// An entry is one object on record.
type entry struct {
	id
	Version string `json:"version"`
	// UID is empty from just before the object is created until that is recorded.
	UID       types.UID `json:"uid,omitempty"`
	Component string    `json:"component,omitempty"`
	Hook      bool      `json:"hook,omitempty"`
	// Digest is of the object as it was applied, less a Secret's values; Fields is of the fields that Lanyard then owned.
	Digest string `json:"digest,omitempty"`
	Fields string `json:"fields,omitempty"`
	// Found says that a shared object was there before Lanyard applied it.
	Found bool `json:"found,omitempty"`
	// Retained says that it is no longer rendered, and was kept for its data.
	Retained bool `json:"retained,omitempty"`
	// Claims are the names of a StatefulSet's volume claims, up to their ordinals.
	Claims []string `json:"claims,omitempty"`
}

func (e entry) kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: e.Group, Version: e.Version, Kind: e.Kind}
}

// latest returns nil if there is no revision.
func (s *state) latest() *revision {
	if len(s.Revisions) == 0 {
		return nil
	}
	return &s.Revisions[len(s.Revisions)-1]
}

func (s *state) isInstalled() bool {
	last := s.latest()
	return last != nil && (last.Operation != opUninstall || last.Outcome != succeeded)
}

// add starts a revision. The last one that succeeded is never dropped, as a rollback may need it.
func (s *state) add(next revision) {
	next.Number, next.Time, next.Outcome = 1, time.Now().UTC().Truncate(time.Second), pending
	if last := s.latest(); last != nil {
		if next.Number = last.Number + 1; last.Outcome == pending {
			last.Outcome = interrupted
		}
	}
	for len(s.Revisions) >= maxRevisions {
		oldest := 0
		if !slices.ContainsFunc(s.Revisions[1:], revision.canBeRestored) && s.Revisions[0].canBeRestored() {
			oldest = 1
		}
		s.Revisions = slices.Delete(s.Revisions, oldest, oldest+1)
	}
	s.Revisions = append(s.Revisions, next)
}

func (r revision) canBeRestored() bool { return r.Outcome == succeeded && r.Operation != opUninstall }
