package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"slices"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
)

// A pulledImage is an image whose manifests have been read. Its blobs are read later, through open.
type pulledImage struct {
	*tree
	open func(context.Context, Blob) (io.ReadCloser, error)
}

// resolveAll reads the manifests of all images. Its error names every image that cannot be read, not just the first.
func resolveAll(ctx context.Context, client *oci.Client, list []imagescan.Image, options CreateOptions) ([]*pulledImage, error) {
	var (
		mutex  sync.Mutex
		byName = map[string]*pulledImage{}
		failed []error
	)
	for name, image := range options.Built {
		built, err := fromBuilt(name, image)
		if err != nil {
			return nil, err
		}
		byName[built.Name] = built
	}
	list = slices.DeleteFunc(slices.Clone(list), func(image imagescan.Image) bool {
		return byName[imagescan.ReferenceOf(image).String()] != nil
	})
	err := each(ctx, transfers, list, func(ctx context.Context, image imagescan.Image) error {
		at := imagescan.ReferenceOf(image)
		pulled, err := resolve(ctx, client, at, options.Platforms)
		mutex.Lock()
		defer mutex.Unlock()
		byName[at.String()] = pulled
		if err != nil {
			failed = append(failed, fmt.Errorf("%w\n  it is used by %s", oci.Explain(at, err), strings.Join(image.UsedBy, ", ")))
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(failed, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	var pulled []*pulledImage
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pulled = append(pulled, byName[name])
	}
	return pulled, errors.Join(failed...)
}

func resolve(ctx context.Context, client *oci.Client, at images.Reference, platforms []v1.Platform) (*pulledImage, error) {
	found, err := getManifest(ctx, client, at)
	if err != nil {
		return nil, err
	}
	top := newDocument(found.MediaType, found.Manifest)
	root := top.Blob
	// An image that is named by its digest stays whole, or that digest would not resolve.
	if len(platforms) > 0 && at.Digest == "" {
		if top, root, err = narrow(found, platforms); err != nil {
			return nil, err
		}
	}
	t, err := readTree(Image{Name: at.String(), Blob: root}, func(blob Blob) ([]byte, error) {
		if blob.Digest == top.Digest {
			return top.data, nil
		}
		child, err := client.Get(ctx, client.Repository(at).Digest(blob.Digest.String()))
		if err != nil {
			return nil, err
		}
		return child.Manifest, nil
	})
	open := func(ctx context.Context, blob Blob) (io.ReadCloser, error) { return openRemote(ctx, client, at, blob) }
	return &pulledImage{tree: t, open: open}, err
}

// getManifest drops the parameters of the Content-Type, as the distribution specification asks.
func getManifest(ctx context.Context, client *oci.Client, at images.Reference) (*remote.Descriptor, error) {
	found, err := client.Get(ctx, client.Name(at))
	if err == nil {
		served, _, _ := mime.ParseMediaType(string(found.MediaType)) // One that is malformed is of no known type.
		found.MediaType = types.MediaType(served)
	}
	return found, err
}

// narrow keeps only the wanted platforms of an image. root is the manifest to bundle, and top is a manifest that needs no download.
// For one platform, root is the source's own manifest, whose digest others can check. For several it is an index of just those.
func narrow(found *remote.Descriptor, platforms []v1.Platform) (top document, root Blob, err error) {
	top = newDocument(found.MediaType, found.Manifest)
	index, err := indexOf(found)
	if err != nil {
		return top, root, err
	}
	var offered []string
	index.Manifests = slices.DeleteFunc(index.Manifests, func(child v1.Descriptor) bool {
		if child.Platform == nil {
			return true
		}
		offered = append(offered, child.Platform.String())
		return !slices.ContainsFunc(platforms, func(wanted v1.Platform) bool { return suits(child, wanted) })
	})
	for _, wanted := range platforms {
		if !slices.ContainsFunc(index.Manifests, func(child v1.Descriptor) bool { return suits(child, wanted) }) {
			return top, root, fmt.Errorf("it is not built for %s\n  it has: %s", wanted, strings.Join(offered, ", "))
		}
	}
	if len(index.Manifests) == 1 {
		return top, blobOf(index.Manifests[0]), nil
	}
	if len(index.Manifests) < len(offered) {
		top = newDocument(found.MediaType, marshal(index))
	}
	return top, top.Blob, nil
}

// suits reports whether an image runs on a platform. Like runtimes, it takes a missing variant for the architecture's first.
func suits(image v1.Descriptor, wanted v1.Platform) bool {
	built := *image.Platform
	built.Variant = cmp.Or(built.Variant, map[string]string{"amd64": "v1", "arm64": "v8"}[built.Architecture])
	return built.Satisfies(wanted)
}

// indexOf gives a single image the shape of an index.
func indexOf(found *remote.Descriptor) (*v1.IndexManifest, error) {
	if found.MediaType.IsIndex() {
		return v1.ParseIndexManifest(bytes.NewReader(found.Manifest))
	}
	image, err := found.Image()
	if err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	only := found.Descriptor
	only.Platform = config.Platform()
	return &v1.IndexManifest{Manifests: []v1.Descriptor{only}}, nil
}

// openRemote relies on go-containerregistry to check the digest, which it does at the end of the blob.
func openRemote(ctx context.Context, client *oci.Client, at images.Reference, blob Blob) (io.ReadCloser, error) {
	layer, err := client.Layer(ctx, client.Repository(at).Digest(blob.Digest.String()))
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}

func fromBuilt(name string, image v1.Image) (*pulledImage, error) {
	at, err := images.Parse(name)
	if err != nil {
		return nil, err
	}
	root, err := partial.Descriptor(image)
	if err != nil {
		return nil, err
	}
	t, err := readTree(Image{Name: at.String(), Blob: blobOf(*root)}, func(Blob) ([]byte, error) { return image.RawManifest() })
	open := func(_ context.Context, blob Blob) (io.ReadCloser, error) {
		layer, err := image.LayerByDigest(blob.Digest)
		if err != nil {
			return nil, err
		}
		return layer.Compressed()
	}
	return &pulledImage{tree: t, open: open}, err
}
