package rotation

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// identityOf returns what a cloud reads off a service account when a pod is created.
func identityOf(account *corev1.ServiceAccount) []string {
	var identity []string
	for _, annotation := range []string{names.AWSRoleAnnotation, names.GCPAccountAnnotation, names.AzureClientAnnotation, names.AzureTenantAnnotation} {
		identity = append(identity, account.Annotations[annotation])
	}
	return identity
}

// compareAccounts adds to a comparison the cloud identities that the workload's pods run as.
func (s *syncer) compareAccounts(ctx context.Context, w Workload, c *comparison, stampKey []byte) error {
	for _, runsAs := range w.Accounts {
		account, err := s.account(ctx, runsAs.Account)
		if err != nil {
			return err
		}
		// No Secret's name has a colon.
		id := "account:" + runsAs.Account
		if account == nil {
			c.present.Values[id] = c.stamped[id]
			continue
		}
		c.present.Values[id] = mac(stampKey, identityOf(account)...)
		hasChanged := c.stamped[id] != "" && c.stamped[id] != c.present.Values[id] && !w.replacesItsPods()
		runsAsIt := func(pod *corev1.PodSpec) bool { return pod.ServiceAccountName == runsAs.Account }
		if hasChanged && (runsAs.Hold == "" || !s.hasNewPods(ctx, w, kube.LastWrite(account, "metadata", "annotations"), runsAsIt)) {
			c.changed = append(c.changed, outdated{fields: []string{runsAs.Field}, hold: runsAs.Hold})
		}
	}
	return nil
}

// account returns nil for one that does not exist, or that the caller may not read.
func (s *syncer) account(ctx context.Context, name string) (account *corev1.ServiceAccount, err error) {
	if account, known := s.accounts[name]; known {
		return account, nil
	}
	if s.CachedAccount != nil {
		return s.CachedAccount(name)
	}
	account, err = kube.FetchOne(ctx, func() (*corev1.ServiceAccount, error) {
		return s.Client.CoreV1().ServiceAccounts(s.Namespace).Get(ctx, name, metav1.GetOptions{})
	})
	if apierrors.IsForbidden(err) {
		s.report.Warnings.Append(problemOf(nil, withRemedy(fmt.Errorf("you may not read ServiceAccount %q, so a change of its cloud identity restarts nothing", name),
			"have get on it granted")))
	} else if err != nil {
		return nil, fmt.Errorf("cannot read ServiceAccount %q: %w", name, err)
	}
	s.accounts[name] = account
	return account, nil
}
