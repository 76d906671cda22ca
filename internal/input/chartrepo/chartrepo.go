// Package chartrepo fetches Helm charts from OCI registries and HTTP repositories, with the
// user's usual logins, and keeps them in a cache so that later renders need no network.
//
// Helm's own repo, getter and registry packages would do part of this, but they link in most of
// kubectl, which every Lanyard command would then pay for at start-up.
package chartrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	fetchTimeout  = 5 * time.Minute
	maxChartBytes = 64 << 20
	maxIndexBytes = 128 << 20 // the largest public indexes are tens of MiB
)

// Ref names one version of a chart.
type Ref struct {
	// Chart is oci://host/path/name, or a name in Repo.
	Chart string
	// Repo is an http://, https:// or oci:// address. It is empty when Chart is an address itself.
	Repo string
	// Version is exact, never a range.
	Version string
}

// Client fetches charts. The zero value is ready to use, also from several goroutines or processes.
type Client struct {
	// CacheDir defaults to $LANYARD_CACHE_DIR, or else lanyard/charts in the user's cache folder.
	CacheDir string
	// PlainHTTP lets any registry be reached without TLS. One on loopback always may.
	PlainHTTP bool
	// CAFile has PEM certificates to trust for a registry, beside the system's.
	CAFile string
}

// Fetch returns the chart's .tgz archive, from the cache if it is there.
func (c Client) Fetch(ctx context.Context, ref Ref) ([]byte, error) {
	chart, err := locate(ref)
	if err != nil {
		return nil, err
	}
	archive, err := c.fetch(ctx, chart)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", chart, err)
	}
	return archive, nil
}

func (c Client) fetch(ctx context.Context, chart location) ([]byte, error) {
	entry, err := c.cacheEntry(chart)
	if err != nil {
		return nil, err
	}
	if archive, ok := entry.read(); ok {
		return archive, nil
	}
	archive, err := c.download(ctx, chart)
	if err != nil {
		return nil, err
	}
	// A proxy's login page, once cached, would fail every later render.
	if !bytes.HasPrefix(archive, []byte("\x1f\x8b")) {
		return nil, errors.New("the download is not a .tgz archive\n  check the address, and any proxy in between")
	}
	return archive, entry.write(archive)
}

func (c Client) download(ctx context.Context, chart location) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if chart.repo.Scheme == "oci" {
		return c.pull(ctx, chart.repo.Host+chart.repo.Path+"/"+chart.name+":"+ociTag(chart.version))
	}
	return c.downloadIndexed(ctx, chart)
}
