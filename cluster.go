package lanyard

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
	"github.com/lanyard-dev/lanyard/render"
)

type (
	// Options vary Apply, Rollback and Uninstall: NoWait, NoHooks, Atomic, Timeout, By and Progress.
	Options = release.Options
	// An Event is one step of an operation: a Component, an Object, an Action and a Detail.
	Event = event.Event
	// An Action is created, updated, recreated, deleted, kept, restarted, ran, waiting or ready.
	Action = event.Action
	// An Outcome is what an operation did: its Revision, Changes, Stale workloads and Warnings.
	Outcome = release.Outcome
	// Notes are the Text of the NOTES.txt of a Component's chart, with no credential in it.
	Notes = release.Notes
	// A Diff is the Changes that an apply would make, with the Grants of service accounts and Warnings.
	Diff = release.Diff
	// A Change is an Event with a Unified diff, in which no Secret's value shows.
	Change = release.Change
	// A Revision is one entry of the history. One that has failed has its Reason, and the Logs of its failed hooks.
	Revision = history.Revision
	// A Status is the latest Revision, and the health of its Objects and Credentials.
	Status = release.Status
	// An ObjectStatus says whether an Object is Ready, and describes any Drift.
	ObjectStatus = release.ObjectStatus
	// A CredentialStatus is a render.Credential, with when it Expires and which workloads are Stale.
	CredentialStatus = release.CredentialStatus
	// A FailedJob is a credential's rotation Job that has failed, with its redacted Logs.
	FailedJob = release.FailedJob
)

// ErrNotInstalled is in the error of an operation that needs an installation's record, and finds none.
var ErrNotInstalled = release.ErrNotInstalled

// A Cluster is a connection to an API server. It is safe for concurrent use.
type Cluster struct {
	clients     *kube.Clients
	permissions Permissions
	// expected is set in a Preview.
	expected desired.Expected
}

// Permissions are Adopt, to take over a Helm release, and Force, to replace an immutable field's value or to go on where the proof fails.
// IgnoreUpgradePath and SkipChecks set the vendor's rules aside.
type Permissions = release.Permissions

// WithPermissions returns a Cluster whose Preflight, Diff, Apply and Rollback have those permissions.
func (c *Cluster) WithPermissions(permissions Permissions) *Cluster {
	return &Cluster{clients: c.clients, permissions: permissions, expected: c.expected}
}

// Connect prepares a connection. It makes no request.
func Connect(config *rest.Config) (*Cluster, error) {
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{clients: clients}, nil
}

func (c *Cluster) release(target Target) release.Release {
	owner := apply.Owner{Namespace: target.Namespace, Name: target.Name}
	return release.Release{Clients: c.clients, Owner: owner, Permissions: c.permissions, Logins: &store.Logins{}}
}

// preview is release for the verbs that write nothing. No other may count on what is not there yet.
func (c *Cluster) preview(installation *Installation) release.Release {
	r := c.release(installation.Target())
	r.Expected = c.expected
	return r
}

// Find fills in a target's name, if it has none. The namespace must then have the history of exactly one installation.
func (c *Cluster) Find(ctx context.Context, target Target) (Target, error) {
	if target.Name != "" {
		return target, nil
	}
	owners, err := history.Installations(ctx, c.clients, target.Namespace)
	if err != nil {
		return target, err
	}
	if len(owners) == 0 {
		return target, c.noState(ctx, target.Namespace)
	}
	var found []string
	for _, owner := range owners {
		found = append(found, owner.Name)
	}
	if len(found) != 1 {
		return target, notOneInstallation(target.Namespace, found)
	}
	return Target{Namespace: target.Namespace, Name: found[0]}, nil
}

// Preflight makes every check that Apply makes before its first write. It only reads and makes dry runs,
// but for the Jobs of the Application's checks, which it runs and removes.
func (c *Cluster) Preflight(ctx context.Context, installation *Installation) (warnings config.Problems, err error) {
	if err := installation.source.Verify(ctx); err != nil {
		return nil, err
	}
	return c.preview(installation).Preflight(ctx, installation.input)
}

// Diff says what Apply would do. If preflight fails, it returns both the Diff and that error.
func (c *Cluster) Diff(ctx context.Context, installation *Installation) (*Diff, error) {
	return c.preview(installation).Diff(ctx, installation.input)
}

// Apply installs or upgrades. With nothing to change it writes nothing and makes no revision.
// If it fails part of the way, it returns an Outcome with the error, which says what had been done.
func (c *Cluster) Apply(ctx context.Context, installation *Installation, options Options) (*Outcome, error) {
	if err := installation.source.Verify(ctx); err != nil {
		return nil, err
	}
	return c.release(installation.Target()).Apply(ctx, installation.input, options)
}

// Status reports health, and each credential's source, expiry and stale consumers.
func (c *Cluster) Status(ctx context.Context, target Target) (*Status, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).Status(ctx)
}

// History returns the last ten revisions, oldest first.
func (c *Cluster) History(ctx context.Context, target Target) ([]Revision, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).History(ctx)
}

// Compare says how revision to differs from revision from, in its config and in the objects that it renders.
func (c *Cluster) Compare(ctx context.Context, target Target, from, to int) (*Diff, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).Compare(ctx, from, to)
}

// Rollback restores a revision's Application and plain config. Every credential keeps its present source and value.
// Revision 0 stands for the last one that succeeded before the present one.
func (c *Cluster) Rollback(ctx context.Context, target Target, revision int, options Options) (*Outcome, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).Rollback(ctx, revision, options)
}

// DiffRollback says what Rollback would do, and writes nothing. Like Diff, it may return both the Diff and what would stop it.
func (c *Cluster) DiffRollback(ctx context.Context, target Target, revision int) (*Diff, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).DiffRollback(ctx, revision)
}

// UninstallOptions vary Uninstall.
type UninstallOptions struct {
	Options
	// DeleteData also removes volume claims, CRDs, generated and chart-made values, and the history.
	DeleteData bool
}

// Uninstall removes the installation. The Secrets and accounts that it only refers to always stay.
func (c *Cluster) Uninstall(ctx context.Context, target Target, options UninstallOptions) (*Outcome, error) {
	target, err := c.Find(ctx, target)
	if err != nil {
		return nil, err
	}
	return c.release(target).Uninstall(ctx, options.DeleteData, options.Options)
}

// describe returns the version and the APIs that charts are told of: those that the caller has stated, or else the cluster's own.
func (c *Cluster) describe(ctx context.Context, stated render.Cluster) (render.Cluster, error) {
	if stated.KubeVersion != "" || len(stated.APIVersions) > 0 {
		return stated, nil
	}
	apis, err := c.clients.Discover(ctx)
	if err != nil {
		return stated, err
	}
	return release.Describe(c.clients, apis), nil
}

// noState is the error for a namespace in which no installation has a state.
func (c *Cluster) noState(ctx context.Context, namespace string) error {
	lost, err := history.WithRevisions(ctx, c.clients, namespace)
	if err != nil {
		return err
	}
	if len(lost) == 0 {
		return notOneInstallation(namespace, nil)
	}
	return fmt.Errorf("namespace %q has revisions of %s, but the state that lists them is lost\n  %s", namespace, strings.Join(lost, " and "),
		"restore the state's Secret; or apply the Installation, which finds its objects again and starts a new history")
}

// notOneInstallation is the error for a namespace that has no installation, or several.
func notOneInstallation(namespace string, installations []string) error {
	if len(installations) == 0 {
		return fmt.Errorf("namespace %q has no installation of Lanyard's", namespace)
	}
	return fmt.Errorf("namespace %q has several installations (%s): name one", namespace, strings.Join(installations, ", "))
}
