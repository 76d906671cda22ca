package preflight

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
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// expiryNotice is how early an expiring certificate is warned of.
const expiryNotice = 14 * 24 * time.Hour

// checkValues looks at the values of a credential that the operator answers for. It shows none of them.
func checkValues(c render.Credential, secret *corev1.Secret, pulled bool) (found problem.Findings) {
	for _, part := range manifest.SortedKeys(c.Keys) {
		if value, has := secret.Data[c.Keys[part]]; has {
			found.Add(checkText(c, fmt.Sprintf("key %q of Secret %q", c.Keys[part], c.Secret), value))
		}
	}
	switch c.Type {
	case config.TypeTLS:
		found.Add(checkCertificate(c, secret.Data[c.Keys["cert"]], secret.Data[c.Keys["key"]]))
		found.Add(checkAuthority(c, secret.Data[c.Keys["ca"]]))
	case config.TypeRegistry:
		found.Add(checkRegistry(c, secret, pulled))
	}
	return found
}

func checkText(c render.Credential, where string, value []byte) (found problem.Findings) {
	if violation := desired.RulesOf(c).Violation(string(value)); violation != "" {
		found.Problems.Add(c.Position, c.Field, where+" "+violation, "give it a value that fits")
	}
	line, endsInBreak := bytes.CutSuffix(value, []byte("\n"))
	// A file, such as PEM or JSON, is meant to end in a line break.
	isFile := bytes.Contains(line, []byte("\n")) || bytes.HasPrefix(line, []byte("{"))
	switch {
	case len(value) == 0:
		found.Warnings.Add(c.Position, c.Field, where+" is empty", "give it a value")
	case bytes.HasPrefix(value, []byte("\ufeff")) || bytes.HasPrefix(value, []byte{0xff, 0xfe}):
		found.Warnings.Add(c.Position, c.Field, where+" starts with a byte order mark, which the application gets as part of the value",
			"if that is a mistake, save its file as UTF-8 without one")
	case endsInBreak && !isFile:
		found.Warnings.Add(c.Position, c.Field, where+" ends in a newline, which the application gets as part of the value",
			"if that is a mistake, write it again with printf or echo -n")
	}
	return found
}

// ParseCertificate returns the first certificate in PEM text, or nil.
func ParseCertificate(text []byte) *x509.Certificate {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return certificate
		}
	}
	return nil
}

func checkCertificate(c render.Credential, certificatePEM, keyPEM []byte) (found problem.Findings) {
	if certificatePEM == nil {
		return found // Nothing mounts it.
	}
	report := func(list *problem.List, message, remedy string) {
		list.Add(c.Position, c.Field, fmt.Sprintf("the certificate in Secret %q %s", c.Secret, message), remedy)
	}
	certificate := ParseCertificate(certificatePEM)
	if certificate == nil {
		report(&found.Problems, "is not a PEM certificate", "store the PEM text itself, and check that cert and key are not swapped")
		return found
	}
	if _, err := tls.X509KeyPair(certificatePEM, keyPEM); err != nil && keyPEM != nil {
		report(&found.Problems, "does not match its key", "store the unencrypted key that it was issued for, and put it first in its chain")
	}
	for _, name := range c.DNSNames {
		if !recipe.Covers(certificate, name) {
			message := fmt.Sprintf("does not cover %s; its names are: %s", name, strings.Join(certificate.DNSNames, ", "))
			report(&found.Problems, message, "have it issued for that name")
		}
	}
	expiry := certificate.NotAfter.UTC().Format(time.RFC3339)
	switch left := time.Until(certificate.NotAfter); {
	case left <= 0:
		report(&found.Problems, "expired at "+expiry, "renew it")
	case left < expiryNotice:
		report(&found.Warnings, "is about to expire, at "+expiry, "renew it")
	}
	return found
}

var ecrHost = regexp.MustCompile(`\d+\.dkr[.-]ecr[\w.-]*\.(amazonaws\.com|on\.aws)`)

func checkRegistry(c render.Credential, secret *corev1.Secret, pulled bool) (found problem.Findings) {
	if pulled && secret.Type != corev1.SecretTypeDockerConfigJson && secret.Type != corev1.SecretTypeDockercfg {
		found.Problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q has type %s, which the kubelet ignores when it pulls", c.Secret, secret.Type),
			"create it with `kubectl create secret docker-registry`")
	}
	document, has := secret.Data[c.Keys["dockerconfigjson"]]
	var parsed struct{ Auths map[string]struct{} }
	if has && (json.Unmarshal(document, &parsed) != nil || len(parsed.Auths) == 0) {
		found.Problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q does not hold a docker config with a login", c.Secret),
			`it must be JSON like {"auths": {"HOST": {"username": …, "password": …}}}`)
	}
	if c.Source.IsInline() && ecrHost.Match(document) {
		found.Warnings.Add(c.Position, c.Field, "is an inline ECR token, and those last 12 hours",
			"use secretRef with a job that refreshes the Secret, or externalSecret")
	}
	return found
}
