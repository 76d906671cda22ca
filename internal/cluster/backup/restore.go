package backup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// RestoreOptions vary Restore. One of Passphrase and Identity opens the backup.
type RestoreOptions struct {
	Passphrase config.Sensitive
	// Identity is the text of a file of age private keys.
	Identity config.Sensitive
	// Replace names Secrets that get the backup's content even though the cluster has, or shows, another.
	Replace []string
	// Progress, if set, is told of each step.
	Progress func(event.Event)
}

// Restored is what a restore did. Beside an error, it is what was done before that.
type Restored struct {
	Backup  Summary       `json:"backup"`
	Changes []event.Event `json:"changes"`
	// Kept are the Secrets that differ from the backup's, and stay as they are.
	Kept []string `json:"kept,omitempty"`
	// Withheld are lost Secrets that were not restored, because the cluster shows that another value is in use.
	Withheld []string     `json:"withheld,omitempty"`
	Warnings problem.List `json:"warnings,omitempty"`
}

// Restore puts back what the namespace lacks of a backup. The owner's name may be empty, since the backup has it.
func Restore(ctx context.Context, clients *kube.Clients, owner apply.Owner, r io.Reader, options RestoreOptions) (*Restored, error) {
	if len(validation.IsDNS1123Label(owner.Namespace)) > 0 {
		return nil, fmt.Errorf("%q is not a namespace's name\n  name the one to restore into", owner.Namespace)
	}
	d, err := open(r, options)
	if err != nil {
		return nil, fmt.Errorf("the backup cannot be read, and nothing was changed: %w", err)
	}
	if owner.Name != "" && owner.Name != d.Name {
		return nil, fmt.Errorf("the backup is of the installation %s, and not of %s\n  a restore can change the namespace, but not the name", d.Name, owner.Name)
	}
	owner.Name = d.Name
	run := &restoration{
		document: d,
		store:    history.Store{Clients: clients, Owner: owner, IsRestoring: true},
		options:  options,
		result:   &Restored{Backup: d.summary(), Changes: []event.Event{}},
	}
	if err := run.checkReplace(); err != nil {
		return nil, err
	}
	if d.History != nil {
		d.History.PrepareFor(owner.Namespace)
	}
	if err := run.createNamespace(ctx); err != nil {
		return nil, err
	}
	lock := kube.InstallationLock(clients.Typed, owner.Namespace, owner.Name, "restore", options.Progress)
	return run.result, lock.Hold(ctx, func(ctx context.Context) error {
		p, err := run.plan(ctx)
		if err != nil {
			return err
		}
		if err := run.carryOut(ctx, p); err != nil {
			return fmt.Errorf("%w\n  the restore has not finished: run it again", err)
		}
		run.result.Kept = p.kept
		run.result.Withheld = p.withheld
		run.result.Warnings = p.warnings
		if d.Namespace != owner.Namespace {
			run.result.Warnings.Add(problem.Position{}, "",
				fmt.Sprintf("the backup is of namespace %s, so %s now has a copy of that installation's credentials", d.Namespace, owner.Namespace),
				"if that was a mistake, delete the Secrets that this restore has created there")
		}
		return nil
	})
}

func open(r io.Reader, options RestoreOptions) (*document, error) {
	identities, err := identitiesOf(options.Passphrase, options.Identity)
	if err != nil {
		return nil, err
	}
	text, err := decrypt(r, identities)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

// A restoration is one run of Restore.
type restoration struct {
	*document
	// store is of the namespace that is restored into. The document's own is the one that was saved.
	store   history.Store
	options RestoreOptions
	result  *Restored
}

func (r *restoration) note(object string, action event.Action) {
	e := event.Event{Object: object, Action: action}
	r.result.Changes = append(r.result.Changes, e)
	if r.options.Progress != nil {
		r.options.Progress(e)
	}
}

func (r *restoration) checkReplace() error {
	var replaceable []string
	for _, s := range r.Secrets {
		if s.Role != names.Ledger {
			replaceable = append(replaceable, s.Name)
		}
	}
	if r.History != nil {
		replaceable = append(replaceable, r.store.StateName())
	}
	for _, name := range r.options.Replace {
		if !slices.Contains(replaceable, name) {
			return fmt.Errorf("the backup has no Secret %q to replace the cluster's with\n  it has: %s", name, strings.Join(replaceable, ", "))
		}
	}
	return nil
}

// createNamespace comes before the lock, which is in the namespace. A user whose rights end at the namespace cannot read it.
func (r *restoration) createNamespace(ctx context.Context) error {
	name, namespaces := r.store.Namespace, r.store.Clients.Typed.CoreV1().Namespaces()
	existing, err := kube.FetchOne(ctx, func() (*corev1.Namespace, error) { return namespaces.Get(ctx, name, metav1.GetOptions{}) })
	if existing != nil && existing.DeletionTimestamp != nil {
		return fmt.Errorf("namespace %s is being deleted\n  wait until it is gone, or restore into another", name)
	}
	if existing != nil || apierrors.IsForbidden(err) {
		return nil
	}
	if err == nil {
		_, err = kube.Fetch(ctx, func() (*corev1.Namespace, error) {
			return namespaces.Apply(ctx, applycorev1.Namespace(name), metav1.ApplyOptions{FieldManager: names.FieldManager})
		})
	}
	if err != nil {
		return fmt.Errorf("cannot create namespace %s: %w", name, err)
	}
	r.note("Namespace/"+name, event.Created)
	return nil
}

// carryOut is the order of a restore's writes.
//
// The mark comes first and goes last, and stops every command that reads the state. The ledger comes next,
// and stops a sync or the agent from making a value that is yet to be restored.
func (r *restoration) carryOut(ctx context.Context, p *plan) error {
	if p.writes() && (r.History != nil || p.hasLiveState) {
		if err := r.store.MarkRestoring(ctx); err != nil {
			return err
		}
	}
	if p.ledgerAction != "" {
		if _, err := r.pass().RestoreLedger(ctx, p.ledger); err != nil {
			return err
		}
		r.note("Secret/"+rotation.LedgerName(r.Name), p.ledgerAction)
	}
	for _, w := range p.secrets {
		if err := r.write(ctx, w); err != nil {
			return err
		}
		r.note("Secret/"+w.Name, w.action())
	}
	if err := r.store.SaveMissingContent(ctx, p.content); err != nil {
		return err
	}
	if p.state != nil {
		if err := r.store.Save(ctx, p.state); err != nil {
			return err
		}
	}
	if p.historyAction != "" {
		r.note("Secret/"+r.store.StateName(), p.historyAction)
	}
	return r.store.UnmarkRestoring(ctx)
}

func (r *restoration) pass() rotation.Pass {
	return rotation.Pass{Client: r.store.Clients.Typed, Namespace: r.store.Namespace, Installation: r.Name}
}
