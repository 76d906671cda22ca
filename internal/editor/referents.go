package editor

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// Referents are what a credential can refer to in a namespace.
type Referents struct {
	// Secrets has the keys of each Secret, by its name.
	Secrets         map[string][]string `json:"secrets"`
	ServiceAccounts []string            `json:"serviceAccounts"`
}

// Referents lists the Secrets and ServiceAccounts of the installation's namespace.
// It leaves out Lanyard's own Secrets, Helm's records and the tokens of service accounts.
func (e *Editor) Referents(ctx context.Context) (*Referents, error) {
	secrets, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
		return e.store.secrets().List(ctx, metav1.ListOptions{
			LabelSelector: "!" + names.RoleLabel,
			FieldSelector: "type!=helm.sh/release.v1,type!=" + string(corev1.SecretTypeServiceAccountToken),
		})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Secrets: %w", err)
	}
	accounts, err := kube.Fetch(ctx, func() (*corev1.ServiceAccountList, error) {
		return e.store.clients.Typed.CoreV1().ServiceAccounts(e.store.namespace).List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list service accounts: %w", err)
	}
	return referentsAmong(secrets.Items, accounts.Items, e.store.installation), nil
}

// referentsAmong leaves out what the installation's components render, since an installation cannot refer to its own objects.
func referentsAmong(secrets []corev1.Secret, accounts []corev1.ServiceAccount, installation string) *Referents {
	// No list is nil, so that the console's JSON never has null for one.
	found := &Referents{Secrets: map[string][]string{}, ServiceAccounts: []string{}}
	for _, secret := range secrets {
		if secret.Labels[names.InstallationLabel] != installation {
			found.Secrets[secret.Name] = append([]string{}, manifest.SortedKeys(secret.Data)...)
		}
	}
	for _, account := range accounts {
		if account.Labels[names.InstallationLabel] != installation {
			found.ServiceAccounts = append(found.ServiceAccounts, account.Name)
		}
	}
	return found
}
