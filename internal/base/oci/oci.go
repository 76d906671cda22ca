// Package oci connects to OCI registries: with the user's usual logins, and never without TLS unless told to.
package oci

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/lanyard-dev/lanyard/internal/base/images"
)

// answerTimeout ends the wait for a registry that has hung. It is long, as one may copy a layer before it accepts it.
const answerTimeout = 10 * time.Minute

// Options say how registries are reached.
type Options struct {
	// PlainHTTP lets any registry be reached without TLS. One on loopback always may.
	PlainHTTP bool
	// CAFile has PEM certificates to trust beside the system's.
	CAFile string
	// Login replaces the user's own.
	Login authn.Authenticator
}

// A Client keeps its connections and tokens until it is closed. It is safe for concurrent use.
type Client struct {
	*remote.Puller
	*remote.Pusher
	options     Options
	connections *http.Transport
}

// Connect makes no request.
func Connect(options Options) (*Client, error) {
	c := &Client{options: options, connections: remote.DefaultTransport.(*http.Transport).Clone()}
	c.connections.ResponseHeaderTimeout = answerTimeout
	var err error
	if c.connections.TLSClientConfig, err = Trusting(options.CAFile); err != nil {
		return nil, err
	}
	network, login := http.RoundTripper(c.connections), remote.WithAuthFromKeychain(keychain{})
	if !options.PlainHTTP {
		network = RequireTLS(network)
	}
	if options.Login != nil {
		login = remote.WithAuth(options.Login)
	}
	all := []remote.Option{login, remote.WithTransport(network), remote.WithUserAgent("lanyard")}
	var pullErr, pushErr error
	c.Puller, pullErr = remote.NewPuller(all...)
	c.Pusher, pushErr = remote.NewPusher(all...)
	return c, errors.Join(pullErr, pushErr)
}

// Close drops the idle connections.
func (c *Client) Close() { c.connections.CloseIdleConnections() }

// Trusting adds a file's PEM certificates to the system's. With no file it returns nil, for the defaults.
func Trusting(file string) (*tls.Config, error) {
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w\n  name the PEM file of the registry's CA", file, errors.Unwrap(err))
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s has no certificate\n  name the PEM file of the registry's CA", file)
	}
	return &tls.Config{RootCAs: roots}, nil
}

type keychain struct{}

func (k keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	return k.ResolveContext(context.Background(), target)
}

func (keychain) ResolveContext(ctx context.Context, target authn.Resource) (authn.Authenticator, error) {
	return Login(ctx, target)
}

// Repository returns the image's repository.
func (c *Client) Repository(image images.Reference) name.Repository {
	var options []name.Option
	if c.options.PlainHTTP || IsLoopback(image.Host) {
		options = append(options, name.Insecure)
	}
	host, _ := name.NewRegistry(image.Host, options...) // A Reference's host is a valid one.
	return host.Repo(image.Path)
}

// Name returns the image by its digest, or else by its tag.
func (c *Client) Name(image images.Reference) name.Reference {
	if image.Digest != "" {
		return c.Repository(image).Digest(image.Digest)
	}
	return c.Repository(image).Tag(image.Tag)
}

// Status returns the HTTP status that a registry refused with, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return refusal.StatusCode
	}
	return 0
}

// Explain names the image and gives a remedy. It leaves out a server's own
// words, which may echo the login, and addresses, which may hold a token.
func Explain(image images.Reference, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	// This comes first, as it may be joined with the refusal of a second attempt over plain HTTP.
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s: the registry's certificate is not trusted\n  name its CA with --ca-file, or in SSL_CERT_FILE", image)
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return fmt.Errorf("%s: the registry answered %d %s%s\n  %s", image, refusal.StatusCode, http.StatusText(refusal.StatusCode), codeOf(refusal), remedyFor(refusal.StatusCode, image.Host))
	}
	if strings.Contains(err.Error(), "no token in bearer response") {
		return fmt.Errorf("%s: the registry's token service gave no token\n  log in again with: docker login %s", image, image.Host)
	}
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w\n  check the address and the network; a registry without TLS needs --plain-http, or images.plainHTTP in an Installation", image, withAddress.Err)
	}
	return fmt.Errorf("%s: %w", image, err)
}

// codeOf passes on only a code of the distribution specification, which cannot be an echo.
func codeOf(refusal *transport.Error) string {
	const specified = "BLOB_UNKNOWN BLOB_UPLOAD_INVALID BLOB_UPLOAD_UNKNOWN DIGEST_INVALID MANIFEST_BLOB_UNKNOWN MANIFEST_INVALID " +
		"MANIFEST_UNKNOWN NAME_INVALID NAME_UNKNOWN SIZE_INVALID DENIED UNSUPPORTED"
	for _, diagnostic := range refusal.Errors {
		if slices.Contains(strings.Fields(specified), string(diagnostic.Code)) {
			return " (" + string(diagnostic.Code) + ")"
		}
	}
	return ""
}

func remedyFor(status int, host string) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "check the name, and log in with: docker login " + host
	case http.StatusNotFound:
		return "check the name and the tag; some registries need a repository to be created before a push"
	case http.StatusTooManyRequests:
		return "its rate limit is used up: wait, or log in with: docker login " + host
	}
	return "see the registry's log, or try again later"
}

// RequireTLS stops go-containerregistry from falling back to plain HTTP, login and all, which it
// would do for any private address.
func RequireTLS(next http.RoundTripper) http.RoundTripper { return requireTLS{next} }

type requireTLS struct{ next http.RoundTripper }

func (r requireTLS) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && !IsLoopback(request.URL.Host) {
		return nil, fmt.Errorf("%s is not on loopback, so it must serve HTTPS", request.URL.Host)
	}
	return r.next.RoundTrip(request)
}

// IsLoopback reports whether host[:port] is this machine.
func IsLoopback(host string) bool {
	if withoutPort, _, err := net.SplitHostPort(host); err == nil {
		host = withoutPort
	}
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}
