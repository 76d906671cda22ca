// Package store reads and writes secrets in Kubernetes, Vault and Azure Key Vault.
//
// Each kind of store is a small backend that only reads and writes. Ownership,
// soft deletion and the decision whether to write are made once, above them. kinds.go says how to add a kind.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"k8s.io/client-go/kubernetes"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// Values are a secret's content, by key.
type Values map[string]config.Sensitive

// Keys returns the keys in order.
func (v Values) Keys() []string { return slices.Sorted(maps.Keys(v)) }

func (v Values) equal(other Values) bool {
	return maps.EqualFunc(v, other, func(a, b config.Sensitive) bool { return a.Reveal() == b.Reveal() })
}

// A backend is one kind of store.
type backend interface {
	// read returns the state absent only if the store itself says that the secret does not exist.
	read(ctx context.Context, name string) (*record, error)
	// fits refuses what the store cannot hold.
	fits(next *record) error
	// write and delete return errAgain if current is no longer what is stored, as far as the store can tell.
	write(ctx context.Context, name string, current, next *record) error
	delete(ctx context.Context, name string, current *record) error
}

// A softDeleter is a backend whose reads can return the state deleted.
type softDeleter interface {
	recover(ctx context.Context, name string, current *record) error
	purge(ctx context.Context, name string) error
}

// An Environment is who is using the stores, and from where.
type Environment struct {
	// Namespace and Installation own what is published.
	Namespace, Installation string
	// Cluster is the installation's. It may be nil, if no store needs it.
	Cluster kubernetes.Interface
	// Folder is that of the Installation's file. It is empty where the settings come from the cluster.
	Folder string
	Getenv func(name string) string
	// Logins, if set, are shared with the stores that are opened later.
	Logins *Logins

	// Patience bounds the wait for a delete, a recovery or a purge. The default is three minutes.
	Patience time.Duration
	// AzureCredential and AzureTransport replace the default credential chain and the network.
	AzureCredential azcore.TokenCredential
	AzureTransport  interface {
		Do(*http.Request) (*http.Response, error)
	}
}

func (e Environment) owner() string { return e.Namespace + "/" + e.Installation }

// A Store is one of an Installation's stores. It is safe for concurrent use.
type Store struct {
	name     string
	settings config.Store
	env      Environment
	backend  backend
}

// Open makes no request.
func Open(name string, settings config.Store, env Environment) (*Store, error) {
	env.Patience = cmp.Or(env.Patience, 3*time.Minute)
	if err := errorOf(storespec.Check(settings)); err != nil {
		return nil, fmt.Errorf("store %s: %w", name, err)
	}
	opened, err := openBackend(settings, env)
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", name, err)
	}
	return &Store{name: name, settings: settings, env: env, backend: opened}, nil
}

func errorOf(faults []storespec.Fault) error {
	var errs []error
	for _, f := range faults {
		errs = append(errs, fmt.Errorf("%s\n  %s", strings.TrimPrefix(f.Path+": "+f.Message, ": "), f.Remedy))
	}
	return errors.Join(errs...)
}

func (s *Store) about(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s, secret %s: %w", s.name, name, err)
}

// Fetch returns a secret's values, whoever wrote them.
func (s *Store) Fetch(ctx context.Context, name string) (Values, error) {
	found, err := s.readLive(ctx, name)
	if err != nil {
		return nil, s.about(name, err)
	}
	return found.values, nil
}

// Shares reports whether a name means one secret in both stores, as where a Vault has two addresses.
func (s *Store) Shares(ctx context.Context, name string, other *Store) (bool, error) {
	mine, err := s.backend.read(ctx, name)
	if err != nil {
		return false, s.about(name, err)
	}
	theirs, err := other.backend.read(ctx, name)
	if err != nil {
		return false, other.about(name, err)
	}
	return mine.identity != "" && mine.identity == theirs.identity, nil
}

func (s *Store) readLive(ctx context.Context, name string) (*record, error) {
	if err := errorOf(storespec.CheckName(s.settings, name)); err != nil {
		return nil, err
	}
	found, err := s.backend.read(ctx, name)
	switch {
	case errors.Is(err, errNoValue), err == nil && found.state == absent:
		return nil, errors.New("it does not exist\n  create it, or correct its name")
	case err != nil:
		return nil, err
	case found.withheld != nil:
		return nil, found.withheld
	case found.state == deleted:
		return nil, errors.New("it is deleted\n  recover it in the store; reading never brings an old value back")
	}
	return found, nil
}
