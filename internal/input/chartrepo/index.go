package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"
)

// index is the part of a repository's index.yaml that leads to an archive.
type index struct {
	Entries map[string][]indexEntry
}

type indexEntry struct {
	Version string
	Digest  string
	URLs    []string
}

func (c Client) downloadIndexed(ctx context.Context, chart location) ([]byte, error) {
	repo, err := openRepository(chart.repo)
	if err != nil {
		return nil, err
	}
	charts, err := repo.index(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := charts.find(chart.name, chart.version)
	if err != nil {
		return nil, err
	}
	archive, err := c.downloadEntry(ctx, repo, entry)
	if err != nil {
		return nil, err
	}
	return archive, entry.verify(archive)
}

func (c Client) downloadEntry(ctx context.Context, repo *repository, entry indexEntry) ([]byte, error) {
	address, err := url.Parse(entry.URLs[0])
	if err != nil {
		return nil, errors.New("the index gives a malformed address for it\n  tell the repository's owner")
	}
	if address.Scheme == "oci" {
		return c.pull(ctx, address.Host+ociTag(address.Path))
	}
	return repo.archive(ctx, address)
}

func parseIndex(content []byte) (index, error) {
	unmarshal := yaml.Unmarshal
	if json.Valid(content) {
		unmarshal = json.Unmarshal
	}
	var parsed index
	if unmarshal(content, &parsed) != nil || parsed.Entries == nil {
		return index{}, errors.New("index.yaml is not a chart index\n  set repo to the address that helm repo add takes")
	}
	return parsed, nil
}

// find takes v1.2.3 for 1.2.3 and the reverse, as Helm does, but prefers the spelling asked for.
func (i index) find(name, version string) (indexEntry, error) {
	entries := i.Entries[name]
	if len(entries) == 0 {
		return indexEntry{}, errors.New("the repository has no such chart\n  check the chart's name")
	}
	bare := strings.TrimPrefix(version, "v")
	for _, spelling := range []string{version, bare, "v" + bare} {
		for _, entry := range entries {
			if entry.Version == spelling && len(entry.URLs) > 0 {
				return entry, nil
			}
		}
	}
	return indexEntry{}, fmt.Errorf("the repository has no such version\n  it has: %s\n  set version to one of these", someVersions(entries))
}

// someVersions lists the first few versions, which in an index that Helm wrote are the newest.
func someVersions(entries []indexEntry) string {
	const shown = 5
	var versions []string
	for _, entry := range entries[:min(shown, len(entries))] {
		versions = append(versions, entry.Version)
	}
	if len(entries) > shown {
		versions = append(versions, fmt.Sprintf("and %d more", len(entries)-shown))
	}
	return strings.Join(versions, ", ")
}

// verify passes an entry that has no digest, which the index format allows.
func (e indexEntry) verify(archive []byte) error {
	want, got := strings.TrimPrefix(e.Digest, "sha256:"), digest(archive)
	if want == "" || strings.EqualFold(want, got) {
		return nil
	}
	return fmt.Errorf("the archive's digest is %s, but the index says %s\n"+
		"  try again; if they still differ, tell the repository's owner", got, want)
}
