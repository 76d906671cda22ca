package rotation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

// Stores are an installation's stores, each opened on first use. One that cannot be reached is not asked again.
type Stores struct {
	storespec.Settings
	Env store.Environment
	// Former, if set, gives the stores of earlier revisions, to unpublish from.
	Former func(context.Context) ([]config.Store, error)
	// Pending are the stores that cannot be asked until an apply has begun. A dry run does without them.
	Pending map[string]bool
	// Lenient makes Warnings of an outage that leaves things as they were, so that it holds back no upgrade.
	Lenient  bool
	Warnings problem.List

	firstUse sync.Map
	mutex    sync.Mutex
	opened   map[string]*store.Store
	down     map[string]error
}

// NewStores takes logins from the process's environment.
func NewStores(settings storespec.Settings, client kubernetes.Interface, namespace, installation string) *Stores {
	return &Stores{
		Settings: settings, Env: store.Environment{Namespace: namespace, Installation: installation, Cluster: client, Getenv: os.Getenv},
		Pending: map[string]bool{}, opened: map[string]*store.Store{}, down: map[string]error{},
	}
}

// Open returns the store of that name.
func (s *Stores) Open(name string) (*store.Store, error) {
	settings, known := s.Stores[name]
	if !known {
		return nil, fmt.Errorf("the Installation has no store %q\n  %s", name, problem.Suggest(name, manifest.SortedKeys(s.Stores)))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.opened[name] != nil || s.down[name] != nil {
		return s.opened[name], s.down[name]
	}
	opened, err := store.Open(name, settings, s.Env)
	s.opened[name] = opened
	return opened, err
}

// use lets a store's first operation run alone. Otherwise each of those beside it would wait out the same failing login in turn.
func (s *Stores) use(name string, operation func(*store.Store) error) (err error) {
	once, _ := s.firstUse.LoadOrStore(name, &sync.Once{})
	wasFirst := false
	if once.(*sync.Once).Do(func() { wasFirst, err = true, s.run(name, operation) }); wasFirst {
		return err
	}
	return s.run(name, operation)
}

func (s *Stores) run(name string, operation func(*store.Store) error) error {
	opened, err := s.Open(name)
	if err != nil {
		return err
	}
	if err = operation(opened); errors.Is(err, store.ErrUnavailable) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		// Without the name of the secret that was asked for, since it stands for the others too.
		err = fmt.Errorf("store %s: %w", name, errors.Unwrap(err))
		s.down[name] = err
	}
	return err
}

// failInStore reports a fault. A mild one may be only a warning.
func (s *Syncer) failInStore(field string, err error, mild bool) {
	list := &s.Report.Problems
	if mild && s.Stores.Lenient {
		list = &s.Stores.Warnings
	}
	list.Append(StoreProblem(field, err))
}

// StoreProblem takes a store's error apart into its message and its remedy.
func StoreProblem(field string, err error) problem.Problem {
	message, remedy, _ := strings.Cut(err.Error(), "\n  ")
	return problem.Problem{Field: field, Message: message, Remedy: strings.ReplaceAll(remedy, "\n  ", "\n")}
}

func isOutage(err error) bool { return errors.Is(err, store.ErrUnavailable) }

// StoreObject names a store's secret in a report.
func StoreObject(store, name string) string { return "Store/" + store + "/" + name }

// UsesStores reports whether a stored recipe copies from a store, or makes a connection's details.
func UsesStores(stored *corev1.Secret) bool {
	r, err := recipe.FromSecret(stored)
	return err == nil && (r.FromStore != nil || r.Target.Annotations[storespec.ConnectionAnnotation] != "")
}

// LoadStores takes the settings from the cluster, if the installation has a use for them.
// It keeps the Stores that it has, with their logins, unless the settings have changed.
func (s *Syncer) LoadStores(ctx context.Context, recipes []*corev1.Secret) {
	needed := slices.ContainsFunc(recipes, UsesStores)
	if ledger, _ := s.secret(ctx, LedgerName(s.Installation)); !needed && !HasPublished(ledger) {
		s.Stores = nil
		return
	}
	settings, err := s.readSettings(ctx)
	switch {
	case err != nil && (needed || !kube.IsAbsent(err)):
		s.Stores = nil
		s.fail(nil, remedied{fmt.Errorf("cannot read the stores' settings in ConfigMap %q: %w", storespec.SettingsName(s.Installation), err), "apply the installation again, and see that you may read it"})
	case s.Stores == nil || !reflect.DeepEqual(s.Stores.Settings, settings):
		s.Stores = NewStores(settings, s.Client, s.Namespace, s.Installation)
	}
}

func (s *Syncer) readSettings(ctx context.Context) (settings storespec.Settings, err error) {
	err = kube.Retry(ctx, func() error {
		configMap, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Get(ctx, storespec.SettingsName(s.Installation), metav1.GetOptions{})
		if err == nil {
			settings, err = storespec.Parse(configMap.Data)
		}
		return err
	})
	return settings, err
}

// Provision creates or recovers the vaults that the settings describe. Only an operator's command calls it, never the agent.
func (s *Syncer) Provision(ctx context.Context) {
	for _, name := range manifest.SortedKeys(s.Stores.Stores) {
		if azure := s.Stores.Stores[name].AzureKeyVault; azure == nil || azure.SubscriptionID == "" {
			continue
		}
		opened, err := s.Stores.Open(name)
		var action store.Action
		if err == nil {
			action, err = opened.Provision(ctx, s.DryRun)
		}
		if err != nil {
			s.failInStore("stores."+name, err, isOutage(err))
		} else if action != store.Unchanged {
			s.Stores.Pending[name] = action != store.Updated
			s.Report.Changes = append(s.Report.Changes, Change{Object: "Store/" + name, Action: Action(action)})
		}
	}
}

// PreferAppliedStores replaces a file's settings with the cluster's, if it has other ones.
// An outdated file would read a store where it used to be, and unpublish what has been added since.
func (s *Syncer) PreferAppliedStores(ctx context.Context, recipes []*corev1.Secret) {
	if len(s.Stores.Stores) == 0 {
		s.LoadStores(ctx, recipes)
		return
	}
	applied, err := s.readSettings(ctx)
	switch {
	case kube.IsAbsent(err):
	case err == nil && reflect.DeepEqual(applied.Stores, s.Stores.Stores):
		s.Stores.Settings = applied
	default:
		s.LoadStores(ctx, recipes)
	}
}
