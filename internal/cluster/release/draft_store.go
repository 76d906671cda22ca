package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// ErrConflict says that a write was based on a config that is no longer the present one.
var ErrConflict = errors.New("someone else has saved or deployed the config since you loaded it: load it again, and repeat your change")

const draftKey = "draft.json.gz"

// A Draft is a config that is saved and not yet deployed. It is a stored format.
type Draft struct {
	// After is the last revision that had succeeded when it was saved. The next that succeeds supersedes it.
	After int `json:"after"`
	// Through is the last revision that it knows of, or that its own deploy makes. Any later one supersedes it too.
	Through int `json:"through"`
	// OverFile says that the values which it keeps are those of the operator's file.
	OverFile bool      `json:"overFile,omitempty"`
	Saved    time.Time `json:"saved"`
	// Settings is JSON, with no credential's value.
	Settings string `json:"settings"`
	// Values has the JSON of each value that was entered, by path. It is why a draft is kept in a Secret.
	Values map[string]string `json:"values,omitempty"`
}

// Format keeps the values out of anything printed with package fmt.
func (d Draft) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprintf(f, "<draft after revision %d>", d.After)
}

func (s Site) draftName() string { return names.Object(s.Name, names.Console, "draft") }

// LoadDraft returns nil, and no version, if there is none.
func (s Site) LoadDraft(ctx context.Context) (draft *Draft, version string, err error) {
	secret, err := s.secret(ctx, s.draftName())
	if secret == nil {
		return nil, "", err
	}
	if draft = (&Draft{}); unpack(secret.Data[draftKey], draft) != nil {
		return nil, "", fmt.Errorf("the draft in Secret %q is damaged\n  delete that Secret, and lose the changes that were not deployed", secret.Name)
	}
	return draft, secret.ResourceVersion, nil
}

// SaveDraft replaces the draft of that version, and returns the new one. It is not retried, as a conflict is its answer.
func (s Site) SaveDraft(ctx context.Context, draft *Draft, version string) (string, error) {
	packed, err := pack(draft)
	if err != nil {
		return "", err
	}
	if len(packed) > corev1.MaxSecretSize {
		return "", errors.New("the draft is larger than the 1 MiB that a Secret can hold: put large values in Secrets of your own, and refer to those")
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: s.draftName(), Labels: names.Labels(s.Name, names.Console), ResourceVersion: version},
		Type:       "lanyard.dev/draft", Data: map[string][]byte{draftKey: packed},
	}
	if version == "" {
		secret, err = s.createSecret(ctx, secret)
	} else {
		secret, err = s.Typed.CoreV1().Secrets(s.Namespace).Update(ctx, secret, metav1.UpdateOptions{FieldManager: names.FieldManager})
	}
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), kube.IsAbsent(err):
		return "", ErrConflict
	case err != nil:
		return "", fmt.Errorf("cannot save the draft: %w", kube.DiscreetAboutSecret(err))
	}
	return secret.ResourceVersion, nil
}

// createSecret creates the namespace too, as a draft comes before the first apply.
func (s Site) createSecret(ctx context.Context, secret *corev1.Secret) (*corev1.Secret, error) {
	core, options := s.Typed.CoreV1(), metav1.CreateOptions{FieldManager: names.FieldManager}
	created, err := core.Secrets(s.Namespace).Create(ctx, secret, options)
	if !kube.IsAbsent(err) {
		return created, err
	}
	_, err = core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, options)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	return core.Secrets(s.Namespace).Create(ctx, secret, options)
}

// DropDraft deletes the draft of that version.
func (s Site) DropDraft(ctx context.Context, version string) error {
	err := s.Typed.CoreV1().Secrets(s.Namespace).Delete(ctx, s.draftName(), metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &version}})
	switch {
	case apierrors.IsConflict(err):
		return ErrConflict
	case err != nil && !kube.IsAbsent(err):
		return fmt.Errorf("cannot discard the draft: %w", err)
	}
	return nil
}
