package sourcekind

import (
	"net"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// certificateKind is a Secret that cert-manager writes.
func certificateKind() kind {
	return kind{
		name:          config.SourceCertificate,
		writer:        byController,
		schema:        schemaOf[config.Certificate]("cert-manager writes the Secret."),
		read:          readCertificate,
		provide:       provideCertificate,
		checkDNSNames: requireDNSName,
	}
}

func readCertificate(r *reader) {
	var source config.Certificate
	if !r.decode(&source) {
		return
	}
	r.checkName("issuerRef.name", source.IssuerRef.Name)
	r.Settings = source
	r.Secret = r.ownName(names.Certificate)
	r.useDefaultKeys(PartsOf(r.Field))
	if !source.CA {
		delete(r.Keys, "ca")
	}
}

func requireDNSName(c *Credential) error {
	if len(c.DNSNames) > 0 {
		return nil
	}
	return problem.New(c.At, c.Path, "cert-manager needs a DNS name, and the field has none",
		"add dnsNames to the field in the Application, or use another source")
}

type certificateSpec struct {
	SecretName  string           `json:"secretName"`
	IssuerRef   config.ObjectRef `json:"issuerRef"`
	DNSNames    []string         `json:"dnsNames,omitempty"`
	IPAddresses []string         `json:"ipAddresses,omitempty"`
}

func provideCertificate(c *Credential, installation *config.Installation) Provision {
	spec := certificateSpec{SecretName: c.Secret, IssuerRef: c.Settings.(config.Certificate).IssuerRef}
	for _, name := range c.DNSNames {
		if net.ParseIP(name) != nil {
			spec.IPAddresses = append(spec.IPAddresses, name)
		} else {
			spec.DNSNames = append(spec.DNSNames, name)
		}
	}
	return Provision{Object: &manifest.Custom[certificateSpec]{
		TypeMeta:   metav1.TypeMeta{APIVersion: "cert-manager.io/v1", Kind: "Certificate"},
		ObjectMeta: c.objectMeta(installation, c.Secret, names.Certificate),
		Spec:       spec,
	}}
}
