package release

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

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

func typeOfHandedOver(t config.Type) corev1.SecretType {
	return map[config.Type]corev1.SecretType{config.TypeTLS: corev1.SecretTypeTLS, config.TypeRegistry: corev1.SecretTypeDockerConfigJson}[t]
}
