package chartrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

const (
	chartMediaType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartMediaType = "application/tar+gzip"
)

var errNotAChart = errors.New("the registry holds something there that is not a Helm chart\n  check that the address is the chart's, and not an image's")

// ociTag spells a version as Helm does, since a tag cannot hold a plus sign.
func ociTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

// pull downloads the chart at host/path/name:tag.
func (c Client) pull(ctx context.Context, address string) ([]byte, error) {
	ref, err := c.parseReference(address)
	if err != nil {
		return nil, errors.New("the address is not a valid OCI reference\n  write it in lower case, as oci://host/path/name")
	}
	login, err := oci.Login(ctx, ref.Context())
	if err != nil {
		return nil, err
	}
	trusted, err := oci.Trusting(c.CAFile)
	if err != nil {
		return nil, err
	}
	var network http.RoundTripper = newTransport(trusted)
	if !c.PlainHTTP {
		network = oci.RequireTLS(network)
	}
	archive, err := readChartLayer(ref, remote.WithContext(ctx), remote.WithAuth(login),
		remote.WithTransport(network), remote.WithUserAgent("lanyard"))
	if err != nil {
		// After a time-out, err may be about the HTTPS attempt that preceded plain HTTP.
		return nil, registryError(cmp.Or(ctx.Err(), err), ref.Context().RegistryStr())
	}
	return archive, nil
}

func (c Client) parseReference(address string) (name.Reference, error) {
	host, repository, _ := strings.Cut(address, "/")
	// Given as the default, a host without a dot is not mistaken for a Docker Hub account.
	options := []name.Option{name.WithDefaultRegistry(host)}
	if !strings.ContainsAny(host, ".:") {
		address = repository
	}
	if c.PlainHTTP || oci.IsLoopback(host) {
		options = append(options, name.Insecure)
	}
	return name.ParseReference(address, options...)
}

// readChartLayer relies on go-containerregistry to check the layer against its digest.
func readChartLayer(ref name.Reference, options ...remote.Option) ([]byte, error) {
	artifact, err := remote.Image(ref, options...)
	if err != nil {
		return nil, err
	}
	chart, err := findChartLayer(artifact)
	if err != nil {
		return nil, err
	}
	layer, err := artifact.LayerByDigest(chart.Digest)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return readAtMost(content, maxChartBytes)
}

func findChartLayer(artifact v1.Image) (v1.Descriptor, error) {
	manifest, err := artifact.Manifest()
	if err != nil {
		return v1.Descriptor{}, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer v1.Descriptor) bool {
		return layer.MediaType == chartMediaType || layer.MediaType == legacyChartMediaType
	})
	if i < 0 {
		return v1.Descriptor{}, errNotAChart
	}
	if manifest.Layers[i].Size > maxChartBytes {
		return v1.Descriptor{}, tooLarge(maxChartBytes)
	}
	return manifest.Layers[i], nil
}

func registryError(err error, host string) error {
	if errors.Is(err, errNotAChart) {
		return err
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return statusError(refusal.StatusCode, "check the chart's name, and log in with: helm registry login "+host)
	}
	// This error has no type of its own, and quotes the token service's whole answer.
	if strings.Contains(err.Error(), "no token in bearer response") {
		return fmt.Errorf("the registry's token service gave no token\n  log in again with: helm registry login %s", host)
	}
	return networkError(err)
}
