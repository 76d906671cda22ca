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
	"github.com/lanyard-dev/lanyard/internal/base/event"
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

	// firstUse has a *sync.Once for each store.
	firstUse sync.Map
	// mutex guards opened and down.
	mutex  sync.Mutex
	opened map[string]*store.Store
	down   map[string]error
}

// NewStores takes logins from the process's environment.
func NewStores(settings storespec.Settings, client kubernetes.Interface, namespace, installation string) *Stores {
	return &Stores{
		Settings: settings,
		Env:      store.Environment{Namespace: namespace, Installation: installation, Cluster: client, Getenv: os.Getenv},
		Pending:  map[string]bool{},
		opened:   map[string]*store.Store{},
		down:     map[string]error{},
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
	once.(*sync.Once).Do(func() {
		wasFirst = true
		err = s.run(name, operation)
	})
	if wasFirst {
		return err
	}
	return s.run(name, operation)
}

func (s *Stores) run(name string, operation func(*store.Store) error) error {
	opened, err := s.Open(name)
	if err != nil {
		return err
	}
	err = operation(opened)
	if isOutage(err) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		// Without the name of the secret that was asked for, since it stands for the others too.
		err = fmt.Errorf("store %s: %w", name, errors.Unwrap(err))
		s.down[name] = err
	}
	return err
}

// failInStore reports a fault. A mild one may be only a warning.
func (s *syncer) failInStore(field string, err error, mild bool) {
	s.Stores.fail(&s.report, field, err, mild)
}

func (s *Stores) fail(report *Report, field string, err error, mild bool) {
	if mild && s.Lenient {
		s.Warnings.Append(storeProblem(field, err))
	} else {
		report.Problems.Append(storeProblem(field, err))
	}
}

// storeProblem takes a store's error apart into its message and its remedy.
func storeProblem(field string, err error) problem.Problem {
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

// AppliedStores returns the stores as the cluster describes them, or nil if the installation has no use for any.
// It returns the pass's own Stores, with their logins, unless the settings have changed.
func (p Pass) AppliedStores(ctx context.Context) (*Stores, error) {
	needed := slices.ContainsFunc(p.Recipes, UsesStores)
	if !needed {
		// A ledger that cannot be read is reported by the step that needs it.
		ledger, _ := newSyncer(p).secret(ctx, LedgerName(p.Installation))
		if !HasPublished(ledger) {
			return nil, nil
		}
	}
	settings, err := p.readSettings(ctx)
	if err != nil && (needed || !kube.IsAbsent(err)) {
		message := fmt.Sprintf("cannot read the stores' settings in ConfigMap %q: %v", storespec.SettingsName(p.Installation), err)
		return nil, problem.New(problem.Position{}, "", message, "apply the installation again, and see that you may read it")
	}
	if p.Stores != nil && reflect.DeepEqual(p.Stores.Settings, settings) {
		return p.Stores, nil
	}
	stores := NewStores(settings, p.Client, p.Namespace, p.Installation)
	stores.Env.Logins = p.Logins
	return stores, nil
}

func (p Pass) readSettings(ctx context.Context) (settings storespec.Settings, err error) {
	err = kube.Retry(ctx, func() error {
		configMap, err := p.Client.CoreV1().ConfigMaps(p.Namespace).Get(ctx, storespec.SettingsName(p.Installation), metav1.GetOptions{})
		if err == nil {
			settings, err = storespec.Parse(configMap.Data)
		}
		return err
	})
	return settings, err
}

// Provision creates or recovers the vaults that the settings describe.
func (s *Stores) Provision(ctx context.Context, dryRun bool) Report {
	var report Report
	for _, name := range manifest.SortedKeys(s.Stores) {
		azure := s.Stores[name].AzureKeyVault
		if azure == nil || azure.SubscriptionID == "" {
			continue
		}
		opened, err := s.Open(name)
		var action event.Action
		if err == nil {
			action, err = opened.Provision(ctx, dryRun)
		}
		if err != nil {
			s.fail(&report, "stores."+name, err, isOutage(err))
		} else if action != event.Unchanged {
			s.Pending[name] = action != event.Updated
			report.Changes = append(report.Changes, Change{Object: "Store/" + name, Action: action})
		}
	}
	return report
}

// PreferAppliedStores returns the pass's Stores, which come from a file, unless the cluster has other settings.
// An outdated file would read a store where it used to be, and unpublish what has been added since.
func (p Pass) PreferAppliedStores(ctx context.Context) (*Stores, error) {
	if len(p.Stores.Stores) == 0 {
		return p.AppliedStores(ctx)
	}
	applied, err := p.readSettings(ctx)
	switch {
	case kube.IsAbsent(err):
		return p.Stores, nil
	case err == nil && reflect.DeepEqual(applied.Stores, p.Stores.Stores):
		p.Stores.Settings = applied
		return p.Stores, nil
	}
	return p.AppliedStores(ctx)
}
