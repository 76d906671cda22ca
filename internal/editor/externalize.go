package editor

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// Externalize moves the present value of an inline field into a new Secret that the operator owns, and saves a reference to it.
// If the reference cannot be saved, it deletes the Secret again.
func (d *Draft) Externalize(ctx context.Context, field, secretName string) (*Draft, error) {
	credential := d.base.evaluate(d.editable).Credential(field)
	if err := checkExternalizable(credential, field, secretName); err != nil {
		return nil, err
	}
	created, err := d.editor.store.handOver(ctx, credential, secretName)
	if err != nil {
		return nil, err
	}

	settings := d.base.declaration.Replace(d.editable, map[string]map[string]any{field: credential.Reference(secretName)})
	edit := d.base.declaration.Edit(bind.Editable{Settings: settings}.Node(), bind.Earlier{Present: d.editable, Deployed: d.existing})
	saved, err := d.save(ctx, edit.Editable, storedDraft{Through: d.head.Latest, Saved: time.Now()})
	if err == nil {
		return saved, nil
	}
	if deleteErr := d.editor.store.deleteSecret(context.WithoutCancel(ctx), created); deleteErr != nil {
		return nil, fmt.Errorf("%w\n  the Secret %q was created all the same: delete it", err, secretName)
	}
	return nil, err
}

// checkExternalizable is given a nil credential if the field is no credential, or if its value is incomplete.
func checkExternalizable(credential *bind.Credential, field, secretName string) error {
	switch {
	case credential == nil || !credential.Kind.IsInline():
		return fieldProblem(field, "is not a credential with a complete inline value", "enter the value and save it first")
	case !slices.Contains(credential.Field.AllowedSources(), config.SourceSecretRef):
		return fieldProblem(field, "does not take the source secretRef", "leave it inline")
	case len(validation.IsDNS1123Subdomain(secretName)) > 0:
		return fieldProblem(field, "that is not a valid name for a Secret",
			"use lowercase letters, digits, - and ., starting and ending with a letter or digit")
	}
	return nil
}

func fieldProblem(field, message, remedy string) error {
	return problem.New(problem.Position{}, field, message, remedy)
}

// handOver writes an inline credential's present value to a new Secret, which has none of the installation's labels.
func (s store) handOver(ctx context.Context, credential *bind.Credential, name string) (*corev1.Secret, error) {
	values, err := s.valuesOf(ctx, credential)
	if err != nil {
		return nil, err
	}
	secret, err := operatorSecret(credential, name, values)
	if err != nil {
		return nil, err
	}
	created, err := s.createSecret(ctx, secret)
	switch {
	case apierrors.IsAlreadyExists(err):
		message := fmt.Sprintf("the Secret %q exists already, and is not Lanyard's to change", name)
		return nil, fieldProblem(credential.Path, message, "choose another name")
	case err != nil:
		return nil, fmt.Errorf("cannot create the Secret %q: %w", name, kube.DiscreetAboutSecret(err))
	}
	return created, nil
}

// valuesOf returns a credential's values by key: those in the config, or else those in its deployed Secret, or nil.
func (s store) valuesOf(ctx context.Context, credential *bind.Credential) (map[string][]byte, error) {
	if credential.Values == nil {
		deployed, err := s.clients.Secret(ctx, s.namespace, credential.Secret)
		if deployed == nil {
			return nil, err
		}
		return deployed.Data, nil
	}
	values := map[string][]byte{}
	for key, value := range credential.Values {
		values[key] = []byte(value.Reveal())
	}
	return values, nil
}

// operatorSecret returns the Secret that an operator would have written for the credential.
func operatorSecret(credential *bind.Credential, name string, values map[string][]byte) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
	for _, key := range credential.Keys {
		if values[key] == nil {
			message := fmt.Sprintf("its value is gone from the Secret %q", credential.Secret)
			return nil, fieldProblem(credential.Path, message, "enter it again")
		}
		// A registry login is kept in one form only, as a second would go stale when the first is rotated.
		if credential.Field.Type != config.TypeRegistry || key == corev1.DockerConfigJsonKey {
			secret.Data[key] = values[key]
		}
	}

	// The username may have been edited since the value was deployed.
	usernameKey := credential.Keys["username"]
	if secret.Data[usernameKey] != nil && credential.Username != "" {
		secret.Data[usernameKey] = []byte(credential.Username)
	}

	switch credential.Field.Type {
	case config.TypeTLS:
		secret.Type = corev1.SecretTypeTLS
	case config.TypeRegistry:
		secret.Type = corev1.SecretTypeDockerConfigJson
	}
	return secret, nil
}
