package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/base/parallel"
	"github.com/lanyard-dev/lanyard/internal/input/upgradepath"
)

// A Published is one version of an Application, as a registry or a folder of bundles has it.
type Published struct {
	// Location is what an Installation's application would be set to.
	Location string
	// Application may be set beside Err, if it could be parsed in part.
	Application *config.Application
	Err         error
}

// Shelf returns the repository or the folder that the source was read from. It is empty for an Application that is not packed.
func (s Source) Shelf() string { return s.shelf }

// ListNewer reads the versions after the given one, from oci://host/path or from a folder of bundles.
// It reads no image, and with a key it takes only what that has signed.
func ListNewer(ctx context.Context, shelf, version string, options LoadOptions) ([]Published, error) {
	list := listBundles
	if IsAddress(shelf) {
		list = listPushed
	}
	all, err := list(ctx, shelf, version, options)
	return slices.DeleteFunc(all, func(p Published) bool {
		return p.Application != nil && !upgradepath.IsOlder(version, p.Application.Version)
	}), err
}

func listBundles(ctx context.Context, folder, _ string, options LoadOptions) ([]Published, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be listed: %w\n  name a folder of bundles, or oci://host/path", folder, errors.Unwrap(err))
	}
	var all []Published
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); isArchive(path) {
			app, err := applicationIn(path, options.Key)
			all = append(all, Published{Location: path, Application: app, Err: err})
		}
	}
	return all, ctx.Err()
}

func applicationIn(path string, key *PublicKey) (*config.Application, error) {
	b, err := Open(path, key)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	source, err := b.source(path)
	return source.Application, err
}

func listPushed(ctx context.Context, address, version string, options LoadOptions) ([]Published, error) {
	repository, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	client, err := oci.Connect(options.Registry)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	listing, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	tags, err := client.List(listing, client.Repository(repository))
	if err != nil {
		return nil, oci.Explain(repository, err)
	}

	// A tag spells the plus sign of a version as an underscore.
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !upgradepath.IsOlder(version, strings.ReplaceAll(tag, "_", "+")) })
	return parallel.Map(ctx, tags, func(tag string) (Published, error) {
		at := images.Reference{Host: repository.Host, Path: repository.Path, Tag: tag}
		source, err := pullSource(ctx, client, at, at.String(), options.Key)
		return Published{Location: ociScheme + at.String(), Application: source.Application, Err: err}, ctx.Err()
	})
}
