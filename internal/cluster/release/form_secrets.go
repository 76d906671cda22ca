package release

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// Referents are what a credential can refer to in a namespace.
type Referents struct {
	// Secrets has the keys of each Secret, by its name.
	Secrets         map[string][]string `json:"secrets"`
	ServiceAccounts []string            `json:"serviceAccounts"`
}

// Referents leaves out Lanyard's own Secrets, Helm's records and service accounts' tokens.
func (s Site) Referents(ctx context.Context) (*Referents, error) {
	secrets, err := fetch(ctx, func() (*corev1.SecretList, error) {
		return s.Typed.CoreV1().Secrets(s.Namespace).List(ctx, metav1.ListOptions{
			LabelSelector: "!" + names.RoleLabel,
			FieldSelector: "type!=helm.sh/release.v1,type!=" + string(corev1.SecretTypeServiceAccountToken),
		})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Secrets: %w", err)
	}
	accounts, err := fetch(ctx, func() (*corev1.ServiceAccountList, error) {
		return s.Typed.CoreV1().ServiceAccounts(s.Namespace).List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list service accounts: %w", err)
	}
	found := &Referents{Secrets: map[string][]string{}, ServiceAccounts: []string{}}
	for _, secret := range secrets.Items {
		// One that a component renders cannot also be referred to.
		if secret.Labels[names.InstallationLabel] != s.Name {
			found.Secrets[secret.Name] = append([]string{}, manifest.SortedKeys(secret.Data)...)
		}
	}
	for _, account := range accounts.Items {
		if account.Labels[names.InstallationLabel] != s.Name {
			found.ServiceAccounts = append(found.ServiceAccounts, account.Name)
		}
	}
	return found, nil
}

// Fit runs preflight's own checks of credentials with no render, taking every part of each for needed.
func (s Site) Fit(ctx context.Context, credentials []*bind.Credential) (problems, warnings problem.List, err error) {
	p := &plan{Site: s}
	for _, c := range credentials {
		switch {
		case c.Kind == config.SourceServiceAccountRef:
			err = p.checkAccountExists(ctx, c)
		case c.Kind == config.SourceSecretRef || c.Kind.IsInline():
			err = p.checkFit(ctx, c)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return p.redactor.problems(p.problems), p.redactor.problems(p.warnings), nil
}

func (p *plan) checkAccountExists(ctx context.Context, c *bind.Credential) error {
	account, err := fetchOne(ctx, func() (*corev1.ServiceAccount, error) {
		return p.Typed.CoreV1().ServiceAccounts(p.Namespace).Get(ctx, c.Account, metav1.GetOptions{})
	})
	if err == nil && account == nil {
		p.problems.Add(c.At, c.Path, fmt.Sprintf("ServiceAccount %q does not exist in namespace %s", c.Account, p.Namespace), "create it, or choose another")
	}
	return err
}

func (p *plan) checkFit(ctx context.Context, c *bind.Credential) error {
	summary := render.Credential{
		Field: c.Path, Type: c.Field.Type, Source: c.Kind, Secret: c.Secret, Keys: c.Keys,
		Pattern: c.Field.Pattern, DNSNames: c.DNSNames, Uses: []render.Use{{}},
	}
	secret, err := p.contentOf(ctx, c)
	switch p.redactor.addCredential(summary, secret); {
	case err != nil:
	case secret == nil:
		p.reportMissing(ctx, summary)
	case p.checkKeys(summary, secret, map[string]id{"": {}}):
		p.checkValues(summary, secret, c.Kind == config.SourceSecretRef && c.Field.PullSecret && c.Keys["dockerconfigjson"] == corev1.DockerConfigJsonKey)
	}
	return err
}

// contentOf returns the values that the config gives a credential, or else its Secret, or nil.
func (s Site) contentOf(ctx context.Context, c *bind.Credential) (*corev1.Secret, error) {
	if c.Values == nil {
		return s.secret(ctx, c.Secret)
	}
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for key, value := range c.Values {
		secret.Data[key] = []byte(value.Reveal())
	}
	return secret, nil
}

// HandOver writes an inline credential's present value to a new Secret that is not the installation's,
// and calls refer. If that fails, the Secret is removed again.
func (s Site) HandOver(ctx context.Context, c *bind.Credential, name string, refer func() error) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return problem.New(problem.Position{}, c.Path, "that is not a valid name for a Secret", "use lowercase letters, digits, - and ., starting and ending with a letter or digit")
	}
	content, err := s.contentOf(ctx, c)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: typeOfHandedOver(c.Field.Type), Data: map[string][]byte{}}
	for _, key := range c.Keys {
		if content == nil || content.Data[key] == nil {
			return problem.New(problem.Position{}, c.Path, fmt.Sprintf("its value is gone from the Secret %q", c.Secret), "enter it again")
		}
		// A second form of a registry login would go stale when the first is rotated.
		if c.Field.Type != config.TypeRegistry || key == corev1.DockerConfigJsonKey {
			secret.Data[key] = content.Data[key]
		}
	}
	if _, has := secret.Data[c.Keys["username"]]; has && c.Username != "" {
		secret.Data[c.Keys["username"]] = []byte(c.Username) // It may have been edited since the value was stored.
	}
	if secret, err = s.createSecret(ctx, secret); apierrors.IsAlreadyExists(err) {
		return problem.New(problem.Position{}, c.Path, fmt.Sprintf("the Secret %q exists already, and is not Lanyard's to change", name), "choose another name")
	} else if err != nil {
		return fmt.Errorf("cannot create the Secret %q: %w", name, kube.DiscreetAboutSecret(err))
	}
	if err = refer(); err != nil && remove(context.WithoutCancel(ctx), s.Dynamic.Resource(secrets()).Namespace(s.Namespace), name, secret.UID) != nil {
		return fmt.Errorf("%w\n  the Secret %q was created all the same: delete it", err, name)
	}
	return err
}

func typeOfHandedOver(t config.Type) corev1.SecretType {
	return map[config.Type]corev1.SecretType{config.TypeTLS: corev1.SecretTypeTLS, config.TypeRegistry: corev1.SecretTypeDockerConfigJson}[t]
}
