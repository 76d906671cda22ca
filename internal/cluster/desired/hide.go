package desired

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/render"
)

// IsPublicPart is true of the parts of a credential that messages may show.
func IsPublicPart(part string) bool {
	return slices.Contains([]string{"username", "server", "cert", "ca"}, part)
}

// Hide tells a redactor the confidential parts of a credential. The Secret may be nil.
func Hide(redactor *redact.Redactor, c render.Credential, secret *corev1.Secret) {
	if secret == nil {
		return
	}
	for part, key := range c.Keys {
		if !IsPublicPart(part) {
			HideValue(redactor, secret.Data[key])
		}
	}
}

// HideValue hides only the password of a docker config. The rest is the registry's host, which messages about images need.
func HideValue(redactor *redact.Redactor, value []byte) {
	if password, err := recipe.DockerPassword.Apply(value); err == nil {
		value = password
	}
	redactor.Add(value)
}

// HideInline tells a redactor the values of the inline fields.
func (s *State) HideInline(redactor *redact.Redactor) {
	for _, o := range s.Objects {
		if RoleOf(o) == names.Inline {
			Hide(redactor, s.CredentialIn(o.Name), AsSecret(o.Desired))
		}
	}
}
