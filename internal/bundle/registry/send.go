package registry

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/lanyard-dev/lanyard/internal/bundle/images"
)

const (
	sendAttempts = 3
	retryDelay   = time.Second
)

// A Blob is content to send.
type Blob struct {
	Digest v1.Hash
	Size   int64
	Open   func() (io.ReadCloser, error)
	// From, if set, is a repository of the same registry that the blob may be mounted from.
	From images.Reference
}

// Send puts a blob into a repository, unless it is there. It sends the content with its digest in
// one request. go-containerregistry takes two, and some registries then hash the blob twice.
func (c *Client) Send(ctx context.Context, to images.Reference, blob Blob) error {
	client, err := c.sender(ctx, to, blob.From)
	if err != nil {
		return err
	}
	repository := c.Repository(to)
	// The transport changes the scheme to the one that the registry answered on.
	s := &sending{client, blob, &url.URL{Scheme: repository.Scheme(), Host: repository.RegistryStr(), Path: "/v2/" + to.Path + "/blobs/"}}
	for attempt := 1; ; attempt++ {
		if err = s.send(ctx); err == nil || attempt == sendAttempts || !mayPass(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(attempt) * retryDelay):
		}
	}
}

func mayPass(err error) bool {
	switch Status(err) {
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// sender logs in once for each pair of repositories.
func (c *Client) sender(ctx context.Context, to, from images.Reference) (*http.Client, error) {
	repository := c.Repository(to)
	scopes := []string{repository.Scope(transport.PushScope)}
	if from.Path != "" && from.Path != to.Path {
		scopes = append(scopes, c.Repository(from).Scope(transport.PullScope))
	}
	connect, _ := c.senders.LoadOrStore(to.Host+strings.Join(scopes, " "), sync.OnceValues(func() (*http.Client, error) {
		login, err := keychain{c.options.Login}.ResolveContext(ctx, repository)
		if err != nil {
			return nil, err
		}
		loggedIn, err := transport.NewWithContext(ctx, repository.Registry, login, transport.NewUserAgent(c.network, userAgent), scopes)
		return &http.Client{Transport: loggedIn}, err
	}))
	return connect.(func() (*http.Client, error))()
}

type sending struct {
	client *http.Client
	Blob
	blobs *url.URL
}

func (s *sending) send(ctx context.Context) error {
	digest := s.Digest.String()
	status, _, err := s.do(ctx, http.MethodHead, s.blobs.JoinPath(digest), http.StatusOK, http.StatusNotFound)
	if err != nil || status == http.StatusOK {
		return err
	}
	start := s.blobs.JoinPath("uploads/")
	if s.From.Path != "" {
		start.RawQuery = url.Values{"mount": {digest}, "from": {s.From.Path}}.Encode()
	}
	status, location, err := s.do(ctx, http.MethodPost, start, http.StatusCreated, http.StatusAccepted)
	if err != nil || status == http.StatusCreated {
		return err
	}
	target, err := start.Parse(location)
	if err != nil {
		return err
	}
	query := target.Query()
	query.Set("digest", digest)
	target.RawQuery = query.Encode()
	_, _, err = s.do(ctx, http.MethodPut, target, http.StatusCreated)
	return err
}

// do sends the content with a PUT, and nothing otherwise.
func (s *sending) do(ctx context.Context, method string, address *url.URL, accepted ...int) (status int, location string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err == nil && method == http.MethodPut && s.Size > 0 {
		request.Header.Set("Content-Type", "application/octet-stream")
		request.ContentLength, request.GetBody = s.Size, s.Open
		request.Body, err = s.Open()
	}
	if err != nil {
		return 0, "", err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location"), transport.CheckError(response, accepted...)
}
