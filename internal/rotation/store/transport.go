package store

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// requestTimeout is short, since a store that never answers holds back the rest of a sync.
const requestTimeout = 10 * time.Second

// newHTTPClient trusts only caCert if there is one. It leaves redirects to the store's library, which knows what to send along.
func newHTTPClient(caCert string) *http.Client {
	roots := x509.NewCertPool()
	if caCert == "" {
		system, _ := x509.SystemCertPool() // Without any, the bundled ones serve.
		roots = orBundled(system)
	}
	roots.AppendCertsFromPEM([]byte(caCert))
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     90 * time.Second,
			TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		},
	}
}

// orBundled serves an image that has no CA bundle. Importing the
// fallback package instead would parse the roots at each start of the program.
func orBundled(system *x509.CertPool) *x509.CertPool {
	roots := x509.NewCertPool()
	if system != nil && !system.Equal(roots) {
		return system
	}
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			roots.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	return roots
}
