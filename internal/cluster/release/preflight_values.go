package release

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/render"
)

// expiryNotice is how early an expiring certificate is warned of.
const expiryNotice = 14 * 24 * time.Hour

// checkValues looks at the values of a credential that the operator answers for. It shows none of them.
func (p *plan) checkValues(c render.Credential, secret *corev1.Secret, pulled bool) {
	if c.Source != config.SourceSecretRef && !c.Source.IsInline() || len(c.Uses) == 0 {
		return
	}
	for _, part := range manifest.SortedKeys(c.Keys) {
		if value, has := secret.Data[c.Keys[part]]; has {
			p.checkText(c, fmt.Sprintf("key %q of Secret %q", c.Keys[part], c.Secret), value)
		}
	}
	switch c.Type {
	case config.TypeTLS:
		p.checkCertificate(c, secret.Data[c.Keys["cert"]], secret.Data[c.Keys["key"]])
	case config.TypeRegistry:
		p.checkRegistry(c, secret, pulled)
	}
}

func (p *plan) checkText(c render.Credential, where string, value []byte) {
	if matched, _ := regexp.Match(c.Pattern, value); !matched {
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("%s does not match the pattern %s", where, c.Pattern), "give it a value that does")
	}
	// A file, such as PEM or JSON, ends in a line break by rights.
	line, endsInBreak := bytes.CutSuffix(value, []byte("\n"))
	switch {
	case len(value) == 0:
		p.warnings.Add(c.Position, c.Field, where+" is empty", "give it a value")
	case endsInBreak && !bytes.Contains(line, []byte("\n")) && !bytes.HasPrefix(line, []byte("{")):
		p.warnings.Add(c.Position, c.Field, where+" ends in a newline, which the application gets as part of the value", "if that is a mistake, write it again with printf or echo -n")
	}
}

func parseCertificate(text []byte) *x509.Certificate {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return certificate
		}
	}
	return nil
}

func (p *plan) checkCertificate(c render.Credential, certificatePEM, keyPEM []byte) {
	if certificatePEM == nil {
		return // Nothing mounts it.
	}
	fail := func(message, remedy string) {
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("the certificate in Secret %q %s", c.Secret, message), remedy)
	}
	certificate := parseCertificate(certificatePEM)
	if certificate == nil {
		fail("is not a PEM certificate", "store the PEM text itself, and check that cert and key are not swapped")
		return
	}
	if _, err := tls.X509KeyPair(certificatePEM, keyPEM); err != nil && keyPEM != nil {
		fail("does not match its key", "store the unencrypted key that it was issued for, and put it first in its chain")
	}
	for _, name := range c.DNSNames {
		if !recipe.Covers(certificate, name) {
			fail(fmt.Sprintf("does not cover %s; its names are: %s", name, strings.Join(certificate.DNSNames, ", ")), "have it issued for that name")
		}
	}
	expiry := certificate.NotAfter.UTC().Format(time.RFC3339)
	switch left := time.Until(certificate.NotAfter); {
	case left <= 0:
		fail("expired at "+expiry, "renew it")
	case left < expiryNotice:
		p.warnings.Add(c.Position, c.Field, fmt.Sprintf("the certificate in Secret %q is about to expire, at %s", c.Secret, expiry), "renew it")
	}
}

var ecrHost = regexp.MustCompile(`\d+\.dkr[.-]ecr[\w.-]*\.(amazonaws\.com|on\.aws)`)

func (p *plan) checkRegistry(c render.Credential, secret *corev1.Secret, pulled bool) {
	if pulled && secret.Type != corev1.SecretTypeDockerConfigJson && secret.Type != corev1.SecretTypeDockercfg {
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q has type %s, which the kubelet ignores when it pulls", c.Secret, secret.Type), "create it with `kubectl create secret docker-registry`")
	}
	document, has := secret.Data[c.Keys["dockerconfigjson"]]
	var parsed struct{ Auths map[string]struct{} }
	if has && (json.Unmarshal(document, &parsed) != nil || len(parsed.Auths) == 0) {
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q does not hold a docker config with a login", c.Secret), `it must be JSON like {"auths": {"HOST": {"username": …, "password": …}}}`)
	}
	if c.Source.IsInline() && ecrHost.Match(document) {
		p.warnings.Add(c.Position, c.Field, "is an inline ECR token, and those last 12 hours", "use secretRef with a job that refreshes the Secret, or externalSecret")
	}
}
