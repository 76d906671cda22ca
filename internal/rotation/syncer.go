package rotation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A syncer is a Pass under way. It remembers the Secrets that it has read, so that
// a restart is stamped with the values that were derived from. It is not safe for concurrent use.
type syncer struct {
	Pass
	report Report

	secrets map[string]*corev1.Secret
	// targets are the Secrets that the recipes make.
	targets []string
	// behind are the Secrets that should have been written and were not.
	behind map[string]bool
	// replaced are the keys, as secret/key, to which this pass gave another value.
	replaced      map[string]bool
	ledgerChecked bool
}

func newSyncer(p Pass) *syncer { return &syncer{Pass: p} }

func (s *syncer) now() time.Time {
	if s.Now != nil {
		return s.Now()
	}
	return time.Now()
}

// secret returns nil, and no error, only on a definite NotFound.
func (s *syncer) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	if secret, known := s.secrets[name]; known {
		return secret, nil
	}
	secret, err := s.fetch(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %q: %w", name, err)
	}
	s.remember(name, secret)
	return secret, nil
}

func (s *syncer) fetch(ctx context.Context, name string) (secret *corev1.Secret, err error) {
	if s.Cached != nil {
		return s.Cached(name)
	}
	secret, err = s.Client.CoreV1().Secrets(s.Namespace).Get(ctx, name, metav1.GetOptions{})
	if kube.IsAbsent(err) {
		return nil, nil
	}
	return secret, err
}

func (s *syncer) remember(name string, secret *corev1.Secret) {
	if s.secrets == nil {
		s.secrets = map[string]*corev1.Secret{}
	}
	s.secrets[name] = secret
}

// retry forgets all that was read before each further attempt, since a conflict means that the cluster has moved on.
func (s *syncer) retry(ctx context.Context, operation func() error) error {
	again := false
	return kube.Retry(ctx, func() error {
		if again {
			clear(s.secrets)
			s.readAhead(ctx)
		}
		again = true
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
		return nil, remedied{fmt.Errorf("the Secret %q exists, and is not this installation's", name),
			fmt.Sprintf("delete it, or hand it over with the label %s=%s", names.InstallationLabel, s.Installation)}
	case !slices.Contains(roles, names.Role(secret.Labels[names.RoleLabel])):
		return nil, fmt.Errorf("the Secret %q has another writer: its role is %q", name, secret.Labels[names.RoleLabel])
	}
	return secret, nil
}

// A remedied is an error that knows what to do about itself.
type remedied struct {
	error
	remedy string
}

func (r remedied) Unwrap() error { return r.error }

// write applies a Secret if current is still what the cluster has. Keys that others have added stay.
func (s *syncer) write(ctx context.Context, desired, current *corev1.Secret, role names.Role) error {
	if s.DryRun {
		s.remember(desired.Name, desired)
		return nil
	}
	version := kube.CreateOnly
	if current != nil {
		version = current.ResourceVersion
	}
	configuration := applycorev1.Secret(desired.Name, s.Namespace).WithResourceVersion(version).WithData(desired.Data).
		WithLabels(desired.Labels).WithLabels(names.Labels(s.Installation, role)).
		WithAnnotations(desired.Annotations).WithAnnotations(unmanagedByGitOps())
	if desired.Type != "" {
		configuration.WithType(desired.Type)
	}
	written, err := s.Client.CoreV1().Secrets(s.Namespace).Apply(ctx, configuration, metav1.ApplyOptions{FieldManager: names.FieldManager, Force: true})
	if err != nil {
		return fmt.Errorf("cannot write Secret %q: %w", desired.Name, kube.DiscreetAboutSecret(err))
	}
	s.remember(desired.Name, written)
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

func (s *syncer) noteWrite(name string, current *corev1.Secret, keys, fields []string) {
	action := event.Updated
	if current == nil {
		action = event.Created
	}
	for _, key := range keys {
		if current != nil && hasKey(current, key) {
			mark(&s.replaced, name+"/"+key)
		}
	}
	s.report.Changes = append(s.report.Changes, Change{"Secret/" + name, action, keys, fields})
}

func (s *syncer) fail(fields []string, err error) {
	var (
		known  remedied
		remedy string
	)
	switch {
	case errors.As(err, &known):
		remedy = known.remedy
	case apierrors.IsForbidden(err):
		remedy = "nothing was changed for it; grant that right, and sync again"
	}
	s.report.Problems.Add(problem.Position{}, strings.Join(fields, ", "), err.Error(), remedy)
}

func mark(set *map[string]bool, member string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[member] = true
}
