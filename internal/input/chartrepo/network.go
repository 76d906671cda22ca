package chartrepo

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

var errTooLarge = errors.New("it is larger than the limit")

func newTransport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   15 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		// A fetch makes a handful of requests, and should leave no connection behind.
		DisableKeepAlives: true,
	}
}

func readAtMost(source io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err == nil && int64(len(content)) > limit {
		return nil, tooLarge(limit)
	}
	return content, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w of %d MiB\n  check that the address names a Helm chart or repository", errTooLarge, limit>>20)
}

// networkError drops the address that net/http puts in its errors, as it may hold a token.
func networkError(err error) error {
	if errors.Is(err, errTooLarge) {
		return err
	}
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w\n  trust the server's CA: set SSL_CERT_FILE, or for an HTTP repository run helm repo add --ca-file", err)
	}
	return fmt.Errorf("%w\n  check the address and the network; a chart that was fetched once needs neither", err)
}

// statusError is made from the code alone, because a server's own words may echo the login.
func statusError(code int, loginRemedy string) error {
	remedy := "try again later"
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		remedy = loginRemedy
	case http.StatusNotFound:
		remedy = "check the address, the chart's name and its version"
	}
	return fmt.Errorf("the server answered %d %s\n  %s", code, http.StatusText(code), remedy)
}
