package recipe

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	defaultValidity = 365 * 24 * time.Hour
	caValidity      = 10 * defaultValidity
	// clockSkew backdates certificates, so that a node whose clock is behind accepts them.
	clockSkew = 5 * time.Minute
	// maxCommonName is the number of bytes that X.509 allows.
	maxCommonName = 64
)

// RenewAt returns when the certificate in data is to be replaced: with a third
// of its life left, or at once if it is missing, broken or lacks a DNS name.
func (s *CertificateSpec) RenewAt(data map[string][]byte) time.Time {
	pair, err := tls.X509KeyPair(data[CertKey], data[KeyKey])
	if err != nil {
		return time.Time{}
	}
	leaf := pair.Leaf
	if slices.ContainsFunc(s.DNSNames, func(name string) bool { return !Covers(leaf, name) }) {
		return time.Time{}
	}
	issued := leaf.NotBefore.Add(clockSkew)
	life := leaf.NotAfter.Sub(issued)
	return leaf.NotAfter.Add(-life / 3)
}

// Covers reports whether a certificate is good for a name, which may itself be a wildcard.
func Covers(certificate *x509.Certificate, name string) bool {
	return slices.Contains(certificate.DNSNames, name) || certificate.VerifyHostname(name) == nil
}

// issue writes a new certificate and key into data. It keeps the CA that is there, unless the certificate would outlive it.
func (s *CertificateSpec) issue(data map[string][]byte, now time.Time) (err error) {
	validity := defaultValidity
	if s.Duration != "" {
		validity, err = time.ParseDuration(s.Duration)
		if err != nil || validity < time.Minute {
			return fmt.Errorf("a certificate cannot be valid for %q", s.Duration)
		}
	}
	leaf := s.template(now, validity)
	ca, err := tls.X509KeyPair(data[CACertKey], data[caKeyKey])
	if err != nil || ca.Leaf.NotAfter.Before(leaf.NotAfter) {
		data[CACertKey], data[caKeyKey], err = s.sign(s.caTemplate(now, validity), nil, nil)
		if err != nil {
			return err
		}
		ca, err = tls.X509KeyPair(data[CACertKey], data[caKeyKey])
		if err != nil {
			return err
		}
	}
	data[CertKey], data[KeyKey], err = s.sign(leaf, ca.Leaf, ca.PrivateKey)
	return err
}

// caTemplate describes a CA that outlives at least two certificates of that validity.
func (s *CertificateSpec) caTemplate(now time.Time, validity time.Duration) *x509.Certificate {
	const suffix = " CA"
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: truncated(s.CommonName, maxCommonName-len(suffix)) + suffix},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(max(caValidity, 2*validity)),
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
}

func (s *CertificateSpec) template(now time.Time, validity time.Duration) *x509.Certificate {
	leaf := &x509.Certificate{
		Subject:               pkix.Name{CommonName: truncated(s.CommonName, maxCommonName)},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(validity),
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if s.PrivateKey == "rsa" {
		leaf.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	for _, name := range s.DNSNames {
		if ip := net.ParseIP(name); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else {
			leaf.DNSNames = append(leaf.DNSNames, name)
		}
	}
	return leaf
}

// sign makes a key and its certificate. With no issuer, the certificate signs itself.
func (s *CertificateSpec) sign(template, issuer *x509.Certificate, issuerKey crypto.PrivateKey) (certificate, key []byte, err error) {
	signer, key, err := newKey(s.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	if issuer == nil {
		issuer, issuerKey = template, signer
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, signer.Public(), issuerKey)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, err
}

func truncated(name string, limit int) string { return name[:min(len(name), limit)] }
