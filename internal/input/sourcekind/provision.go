package sourcekind

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// A Provision is what Lanyard renders so that a credential's Secret or service account comes to exist.
type Provision struct {
	// Secret holds the credential's value.
	Secret *corev1.Secret
	// Object is a typed object that holds no value, such as a Certificate.
	Object any
	// Recipe tells sync how to make the Secret.
	Recipe *recipe.Recipe
	// StoreReference tells sync where in a store to read, for a Recipe that copies from one.
	StoreReference *storespec.Reference
}

// Provision returns what is rendered for the credential. It is empty for a reference.
func (c *Credential) Provision(installation *config.Installation) Provision {
	if provide := lookUp(c.Kind).provide; provide != nil {
		return provide(c, installation)
	}
	return Provision{}
}

// CheckDNSNames checks DNSNames, once they have been evaluated, against the source. Its error is a problem.List.
func (c *Credential) CheckDNSNames() error {
	if check := lookUp(c.Kind).checkDNSNames; check != nil {
		return check(c)
	}
	return nil
}

// CheckInstallation checks the source against the Installation's other settings. Its error is a problem.List.
func (c *Credential) CheckInstallation(installation *config.Installation) error {
	if check := lookUp(c.Kind).checkInstallation; check != nil {
		return check(c, installation)
	}
	return nil
}

// objectMeta returns the metadata of an object that serves the credential.
func (c *Credential) objectMeta(installation *config.Installation, name string, role names.Role) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:        name,
		Namespace:   installation.Namespace,
		Labels:      names.Labels(installation.Name, role),
		Annotations: map[string]string{names.FieldAnnotation: c.Path},
	}
}

func (c *Credential) secretType() corev1.SecretType {
	switch {
	case c.Field.Type == config.TypeTLS:
		return corev1.SecretTypeTLS
	case c.Field.Type == config.TypeBasicAuth:
		return corev1.SecretTypeBasicAuth
	case c.Field.Type == config.TypeRegistry && c.Keys["dockerconfigjson"] != "":
		return corev1.SecretTypeDockerConfigJson
	}
	return corev1.SecretTypeOpaque
}
