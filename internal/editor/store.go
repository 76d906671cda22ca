package editor

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/release"
)

// The draft's Secret has this type, and the packed draft under this key.
const (
	draftType = "lanyard.dev/draft"
	draftKey  = "draft.json.gz"
)

// A store reads and writes the Secrets of an Editor: the one that holds the draft, and those that it hands to the operator.
type store struct {
	clients      *kube.Clients
	namespace    string
	installation string
}

func (s store) secrets() typedcorev1.SecretInterface {
	return s.clients.Typed.CoreV1().Secrets(s.namespace)
}

func (s store) draftName() string { return names.Object(s.installation, names.Console, "draft") }

// loadDraft returns the draft and the resource version of its Secret, or nil and "" if there is none.
func (s store) loadDraft(ctx context.Context) (draft *storedDraft, version string, err error) {
	secret, err := s.clients.Secret(ctx, s.namespace, s.draftName())
	if secret == nil {
		return nil, "", err
	}
	draft, err = unpackDraft(secret.Data[draftKey])
	if err != nil {
		const remedy = "delete that Secret, and lose the changes that were not deployed"
		return nil, "", fmt.Errorf("the draft in Secret %q is damaged\n  %s", secret.Name, remedy)
	}
	return draft, secret.ResourceVersion, nil
}

// saveDraft replaces the draft of that version, and returns the new version.
// It does not retry: a conflict means that someone else has saved, and the user must hear of it.
func (s store) saveDraft(ctx context.Context, draft *storedDraft, version string) (string, error) {
	packed, err := packDraft(draft)
	if err != nil {
		return "", err
	}
	if len(packed) > corev1.MaxSecretSize {
		return "", errors.New("the draft is larger than the 1 MiB that a Secret can hold: " +
			"put large values in Secrets of your own, and refer to those")
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:            s.draftName(),
			Labels:          names.Labels(s.installation, names.Console),
			ResourceVersion: version,
		},
		Type: draftType,
		Data: map[string][]byte{draftKey: packed},
	}
	if version == "" {
		secret, err = s.createSecret(ctx, secret)
	} else {
		secret, err = s.secrets().Update(ctx, secret, metav1.UpdateOptions{FieldManager: names.FieldManager})
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), kube.IsAbsent(err):
		return "", release.ErrConflict
	case err != nil:
		return "", fmt.Errorf("cannot save the draft: %w", kube.DiscreetAboutSecret(err))
	}
	return secret.ResourceVersion, nil
}

// deleteDraft deletes the draft of that version.
func (s store) deleteDraft(ctx context.Context, version string) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &version}}
	err := s.secrets().Delete(ctx, s.draftName(), options)
	switch {
	case apierrors.IsConflict(err):
		return release.ErrConflict
	case err != nil && !kube.IsAbsent(err):
		return fmt.Errorf("cannot discard the draft: %w", err)
	}
	return nil
}

// createSecret creates the namespace too if it is missing, as a draft comes before the first apply.
func (s store) createSecret(ctx context.Context, secret *corev1.Secret) (*corev1.Secret, error) {
	options := metav1.CreateOptions{FieldManager: names.FieldManager}
	created, err := s.secrets().Create(ctx, secret, options)
	if !kube.IsAbsent(err) {
		return created, err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	_, err = s.clients.Typed.CoreV1().Namespaces().Create(ctx, namespace, options)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	return s.secrets().Create(ctx, secret, options)
}

// deleteSecret deletes the Secret by its UID, so that it spares another Secret that has taken the name since.
func (s store) deleteSecret(ctx context.Context, secret *corev1.Secret) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &secret.UID}}
	return kube.Retry(ctx, func() error {
		err := s.secrets().Delete(ctx, secret.Name, options)
		if apierrors.IsConflict(err) {
			live, readErr := s.clients.Secret(ctx, s.namespace, secret.Name)
			if readErr == nil && (live == nil || live.UID != secret.UID) {
				return nil
			}
		}
		if kube.IsAbsent(err) {
			return nil
		}
		return err
	})
}
