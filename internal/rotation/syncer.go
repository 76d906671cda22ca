package rotation

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A syncer is a Pass under way. It remembers the Secrets that it has read, so that
// a restart is stamped with the values that were derived from. It is not safe for concurrent use.
type syncer struct {
	Pass
	report Report

	// secrets has nil for a Secret that is known not to exist.
	secrets map[string]*corev1.Secret
	// targets are the Secrets of the recipes that are being followed.
	targets []string
	// behind are the Secrets that should have been written and were not. Their consumers are not restarted.
	behind map[string]bool
	// reported are the Secrets for which, or for one of whose keys, a problem has been reported.
	reported map[string]bool
	// madeUp are the Secrets that hold a dry run's placeholders, which are held to no rules.
	madeUp map[string]bool
	// keyFailures are those of the recipes that are being followed. Many keys may fail for one reason.
	keyFailures problem.Causes
	// replaced are the keys, as secret/key, to which this pass gave another value.
	replaced map[string]bool
	// withheld are the chart-made keys, as secret/key, from which nothing may be derived.
	withheld map[string]bool
	// undelivered are the fields whose values some consumer could not be given.
	undelivered map[string]bool
	// late are the Secrets of Apply.Late, and the records of their values in use.
	late map[string]bool
	// guards are by field.
	guards map[string]*guard
	// started are the rotation Jobs that this pass has started, and committed the staged Secrets that it has had written.
	started, committed map[string]bool
	// isTrial says that the pass only finds out whether new values would reach their consumers. It is a dry run.
	isTrial bool
	// accounts has nil for a service account that is known not to exist.
	accounts map[string]*corev1.ServiceAccount
	// stampKey is nil until a workload needs it.
	stampKey []byte

	// liveReaders is nil until a step has to know who in the namespace reads a Secret.
	liveReaders *readers
	// rollout is nil unless the caller's Rollout has begun.
	rollout *rollout
}

func newSyncer(p Pass) *syncer {
	return &syncer{
		Pass:        p,
		secrets:     map[string]*corev1.Secret{},
		behind:      map[string]bool{},
		reported:    map[string]bool{},
		madeUp:      map[string]bool{},
		replaced:    map[string]bool{},
		withheld:    map[string]bool{},
		undelivered: map[string]bool{},
		late:        map[string]bool{},
		guards:      map[string]*guard{},
		started:     map[string]bool{},
		committed:   map[string]bool{},
		isTrial:     p.Apply != nil && p.DryRun,
		accounts:    map[string]*corev1.ServiceAccount{},
	}
}

func (s *syncer) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}

// secret returns nil and no error only if the API server says that the Secret does not exist.
func (s *syncer) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	if secret, known := s.secrets[name]; known {
		return secret, nil
	}
	secret, err := s.fetch(ctx, name)
	if err != nil {
		return nil, err
	}
	s.secrets[name] = secret
	return secret, nil
}

// fetch is secret without the memory, and so is safe for concurrent use.
func (s *syncer) fetch(ctx context.Context, name string) (secret *corev1.Secret, err error) {
	if staged, isStaged := s.staged(name); isStaged {
		return staged.After, nil
	}
	if s.Cached != nil {
		secret, err = s.Cached(name)
	} else {
		secret, err = s.Client.CoreV1().Secrets(s.Namespace).Get(ctx, name, metav1.GetOptions{})
	}
	if kube.IsAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %q: %w", name, err)
	}
	return secret, nil
}

// prefetch reads Secrets side by side. A failure comes up again where the Secret is needed.
func (s *syncer) prefetch(ctx context.Context, secrets []string) {
	if s.Cached != nil {
		return
	}
	unknown := slices.DeleteFunc(sortedSet(secrets), func(name string) bool {
		_, known := s.secrets[name]
		return known
	})
	var mutex sync.Mutex
	_ = kube.Each(ctx, unknown, func(ctx context.Context, name string) error {
		if secret, err := s.fetch(ctx, name); err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			s.secrets[name] = secret
		}
		return nil
	})
}

// retry forgets all that was read before each further attempt, since a conflict means that the cluster has moved on.
func (s *syncer) retry(ctx context.Context, operation func() error) error {
	isFirst := true
	return kube.Retry(ctx, func() error {
		if !isFirst {
			clear(s.secrets)
			s.readTargets(ctx)
		}
		isFirst = false
		return operation()
	})
}

// own returns a Secret that this installation may write in one of those roles, or nil if there is none.
func (s *syncer) own(ctx context.Context, name string, roles ...names.Role) (*corev1.Secret, error) {
	secret, err := s.secret(ctx, name)
	switch {
	case secret == nil:
		return nil, err
	case secret.Labels[names.InstallationLabel] != s.Installation:
		return nil, withRemedy(fmt.Errorf("the Secret %q exists, and is not this installation's", name),
			fmt.Sprintf("delete it, or hand it over with the label %s=%s", names.InstallationLabel, s.Installation))
	case !slices.Contains(roles, names.Role(secret.Labels[names.RoleLabel])):
		return nil, fmt.Errorf("the Secret %q has another writer: its role is %q", name, secret.Labels[names.RoleLabel])
	}
	return secret, nil
}

// write applies a Secret if current is still what the cluster has. Keys that others have added stay.
func (s *syncer) write(ctx context.Context, desired, current *corev1.Secret, role names.Role) error {
	if s.DryRun {
		s.secrets[desired.Name] = s.asIfWritten(desired, role)
		return nil
	}
	if err := s.confirmRecipe(ctx, desired.Name); err != nil {
		return err
	}
	version := kube.CreateOnly
	if current != nil {
		version = current.ResourceVersion
	}
	configuration := applycorev1.Secret(desired.Name, s.Namespace).
		WithResourceVersion(version).
		WithData(desired.Data).
		WithLabels(desired.Labels).
		WithLabels(names.Labels(s.Installation, role)).
		WithAnnotations(desired.Annotations).
		WithAnnotations(unmanagedByGitOps())
	if desired.Type != "" {
		configuration.WithType(desired.Type)
	}
	return s.apply(ctx, configuration, names.FieldManager)
}

// asIfWritten returns the Secret that the later steps of a dry run are to see.
func (s *syncer) asIfWritten(desired *corev1.Secret, role names.Role) *corev1.Secret {
	written := desired.DeepCopy()
	for label, value := range names.Labels(s.Installation, role) {
		metav1.SetMetaDataLabel(&written.ObjectMeta, label, value)
	}
	return written
}

func (s *syncer) apply(ctx context.Context, configuration *applycorev1.SecretApplyConfiguration, manager string) error {
	name := *configuration.Name
	written, err := s.Client.CoreV1().Secrets(s.Namespace).Apply(ctx, configuration, metav1.ApplyOptions{FieldManager: manager, Force: true})
	if err != nil {
		return fmt.Errorf("cannot write Secret %q: %w", name, kube.DiscreetAboutSecret(err))
	}
	s.secrets[name] = written
	return nil
}

// unmanagedByGitOps keeps a Secret from being pruned where a chart's own labels make it look tracked.
func unmanagedByGitOps() map[string]string {
	return map[string]string{
		"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
		"argocd.argoproj.io/sync-options":    "Prune=false,Delete=false",
		"kustomize.toolkit.fluxcd.io/prune":  "disabled",
	}
}

// noteWrite reports that keys were written to a Secret. before is nil if the Secret is new.
func (s *syncer) noteWrite(name string, before *corev1.Secret, keys, fields []string) {
	action := event.Updated
	if before == nil {
		action = event.Created
	}
	for _, key := range keys {
		if hasKey(before, key) {
			s.replaced[keyID(name, key)] = true
		}
	}
	s.report.Changes = append(s.report.Changes, Change{Object: "Secret/" + name, Action: action, Keys: keys, Fields: fields})
}

// fail reports a problem with the values of some fields.
func (s *syncer) fail(fields []string, err error) {
	s.report.Problems.Append(problemOf(fields, err))
	s.noteUndelivered(fields)
}

func (s *syncer) noteUndelivered(fields []string) {
	for _, field := range fields {
		s.undelivered[field] = true
	}
}

// keyID names a key of a Secret. It is a stored format, as stamps hold it.
func keyID(secret, key string) string { return secret + "/" + key }

// dataOf returns nil for a Secret that does not exist.
func dataOf(secret *corev1.Secret) map[string][]byte {
	if secret == nil {
		return nil
	}
	return secret.Data
}

func hasKey(secret *corev1.Secret, key string) bool {
	_, has := dataOf(secret)[key]
	return has
}

// changedKeys returns the keys of data that the Secret lacks or has another value for.
func changedKeys(current *corev1.Secret, data map[string][]byte) []string {
	return slices.DeleteFunc(manifest.SortedKeys(data), func(key string) bool {
		return hasKey(current, key) && bytes.Equal(current.Data[key], data[key])
	})
}

func sortedSet(members []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(members)))
}
