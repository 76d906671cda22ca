package editor

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// withKeptParts reads the parts that each partly replaced credential keeps, as they are now.
func (d *Draft) withKeptParts(ctx context.Context, editable bind.Editable) (bind.Editable, error) {
	var evaluated *bind.Evaluation
	completed := editable
	completed.Held = maps.Clone(editable.Held)
	for path, held := range editable.Held {
		if held.Rest == nil || held.RestValues != nil {
			continue
		}
		if evaluated == nil {
			evaluated = d.base.evaluate(editable)
		}
		rest := evaluated.Credential(path)
		if rest == nil {
			continue // Its condition is false, so nothing needs its value yet.
		}
		values, err := d.editor.store.valuesOf(ctx, rest)
		if err != nil {
			return editable, err
		}
		held.RestValues = map[string]config.Sensitive{}
		for part, key := range rest.Keys {
			if value, has := values[key]; has {
				held.RestValues[part] = config.NewSensitive(string(value))
			}
		}
		completed.Held[path] = held
	}
	return completed, nil
}

// Tracked returns the settings with what tells one credential from another, and an old value from a new one.
func (d *Draft) Tracked(ctx context.Context) (map[string]any, error) {
	deployed, err := d.editor.store.inlineValues(ctx)
	if err != nil {
		return nil, err
	}
	for _, identity := range d.editable.Identities {
		d.editor.shown.Store(identity, nil)
	}
	evaluated := d.base.evaluate(d.editable)
	sources := d.editable.Sources()
	return d.base.declaration.Tracked(d.editable, func(path, key string, entered *string) string {
		value := string(deployed[sourcekind.StoredSecretIn(sources[path])][key])
		if credential := evaluated.Credential(path); credential != nil && credential.Values != nil {
			value = credential.Values[key].Reveal()
		} else if entered != nil {
			value = *entered
		}
		return d.editor.stamp(d.editable.Identities[path], value)
	}), nil
}

// stamp is keyed, so that nobody can test guesses against it. It differs between credentials that have the same value.
func (e *Editor) stamp(identity, value string) string {
	mac := hmac.New(sha256.New, []byte(e.stampKey.Reveal()))
	_, _ = mac.Write([]byte(identity + "\x00" + value)) // A hash never fails.
	return fmt.Sprintf("%.6x", mac.Sum(nil))
}

// inlineValues returns the deployed inline values, by Secret and key.
func (s store) inlineValues(ctx context.Context) (map[string]map[string][]byte, error) {
	list, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
		return s.secrets().List(ctx, metav1.ListOptions{LabelSelector: names.Selector(s.installation, names.Inline)})
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list Secrets: %w", err)
	}
	values := map[string]map[string][]byte{}
	for _, secret := range list.Items {
		values[secret.Name] = secret.Data
	}
	return values, nil
}
