package chartrepo

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// repository is an HTTP chart repository. As the transport of its own requests it sees every hop
// of a redirect, and gives its login and client certificate to its own origin alone.
type repository struct {
	address     *url.URL
	login       *url.Userinfo
	own, others http.RoundTripper
}

func openRepository(address *url.URL) (*repository, error) {
	settings, err := findSettings(address)
	if err != nil {
		return nil, err
	}
	config, err := settings.tlsConfig()
	if err != nil {
		return nil, err
	}
	repo := &repository{
		address: address,
		login:   address.User,
		own:     newTransport(config),
		others:  newTransport(&tls.Config{RootCAs: config.RootCAs}),
	}
	if repo.login == nil && settings.Username+settings.Password != "" {
		repo.login = url.UserPassword(settings.Username, settings.Password)
	}
	return repo, nil
}

func (r *repository) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	// After a redirect it would carry the query, and any token in it, to the next host.
	request.Header.Del("Referer")
	if origin(request.URL) != origin(r.address) {
		return r.others.RoundTrip(request)
	}
	if r.login != nil {
		password, _ := r.login.Password()
		request.SetBasicAuth(r.login.Username(), password)
	}
	return r.own.RoundTrip(request)
}

func (r *repository) index(ctx context.Context) (index, error) {
	content, err := r.get(ctx, &url.URL{Path: "index.yaml"}, maxIndexBytes, http.Header{})
	if err != nil {
		return index{}, err
	}
	return parseIndex(content)
}

func (r *repository) archive(ctx context.Context, address *url.URL) ([]byte, error) {
	// Some servers label a .tgz as gzip-encoded, and net/http would then unpack it.
	return r.get(ctx, address, maxChartBytes, http.Header{"Accept-Encoding": {"identity"}})
}

func (r *repository) get(ctx context.Context, address *url.URL, limit int64, header http.Header) (content []byte, err error) {
	address = r.resolve(address)
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", withoutSecrets(address), err)
		}
	}()
	header.Set("User-Agent", "lanyard")
	request := &http.Request{Method: http.MethodGet, URL: address, Header: header}
	client := http.Client{Transport: r, CheckRedirect: checkRedirect}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, networkError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.StatusCode, r.loginRemedy(response.Request.URL))
	}
	if content, err = readAtMost(response.Body, limit); err != nil {
		return nil, networkError(err)
	}
	return content, nil
}

// resolve passes the repository's query on to its own files, as Helm does for signed addresses.
func (r *repository) resolve(address *url.URL) *url.URL {
	if address.IsAbs() {
		return address
	}
	base := r.address.JoinPath("/")
	base.User = nil
	resolved := base.ResolveReference(address)
	if resolved.RawQuery == "" && origin(resolved) == origin(base) {
		resolved.RawQuery = base.RawQuery
	}
	return resolved
}

func (r *repository) loginRemedy(refusedBy *url.URL) string {
	if origin(refusedBy) != origin(r.address) {
		return "the repository's login is never sent to " + refusedBy.Host + "; download the chart, and use the .tgz"
	}
	return "log in with: helm repo add NAME " + withoutSecrets(r.address) + " --username USER --password-stdin"
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return errors.New("it redirects too many times")
	}
	if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from HTTPS to plain HTTP")
	}
	return nil
}

func origin(address *url.URL) string {
	defaultPort := ":80"
	if address.Scheme == "https" {
		defaultPort = ":443"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}
