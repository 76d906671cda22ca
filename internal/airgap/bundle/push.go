package bundle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

// pinTagPrefix starts a tag that never moves. Once an image's own tag has moved on,
// this tag keeps the registry from deleting the image, which a rollback may still need.
const pinTagPrefix = "pinned-"

// PushOptions vary Push.
type PushOptions struct {
	Registry oci.Options
	Progress func(Progress)
}

// Pushed says where things are now.
type Pushed struct {
	// Application is an oci:// address.
	Application string   `json:"application"`
	Images      []string `json:"images"`
	// Replaced is the digest of another bundle that this version's tag named before, if any.
	Replaced string `json:"replaced,omitempty"`
}

type pusher struct {
	*Bundle
	client *oci.Client
	to     images.Registry
	meter  *meter
	// places are the images' names in the registry.
	places map[*tree]images.Reference
}

// An upload is one blob for one repository.
type upload struct {
	Blob
	image string
	to    images.Reference
	// from is a repository of the same registry that has the blob by then, if there is one.
	from images.Reference
}

// Push verifies the bundle, and then sends what the registry lacks. The Application
// goes last, so that where it can be found its images can too.
func (b *Bundle) Push(ctx context.Context, to images.Registry, options PushOptions) (*Pushed, error) {
	client, err := oci.Connect(options.Registry)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	places, err := b.placesIn(to)
	if err != nil {
		return nil, err
	}
	if err := b.Verify(ctx); err != nil {
		return nil, err
	}

	p := &pusher{Bundle: b, client: client, to: to, meter: newMeter(options.Progress), places: places}
	if err := p.pushBlobs(ctx); err != nil {
		return nil, err
	}
	if err := p.pushManifests(ctx); err != nil {
		return nil, err
	}

	at := to.At(b.Name, b.tag())
	pushed := &Pushed{Application: ociScheme + at.String(), Images: []string{}}
	if earlier, err := client.Head(ctx, client.Name(at)); err == nil && earlier.Digest != b.manifest.Digest {
		pushed.Replaced = earlier.Digest.String()
	}
	if err := p.pushArtifact(ctx, at); err != nil {
		return nil, err
	}
	for _, t := range b.trees {
		pushed.Images = append(pushed.Images, p.places[t].String())
	}
	return pushed, nil
}

// Repositories returns the paths, without the host, of all that a push to the registry writes to.
func (b *Bundle) Repositories(to images.Registry) ([]string, error) {
	places, err := b.placesIn(to)
	paths := []string{to.At(b.Name, "").Path}
	for _, place := range places {
		paths = append(paths, place.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// placesIn returns the name of each image in a registry.
func (b *Bundle) placesIn(to images.Registry) (map[*tree]images.Reference, error) {
	places := map[*tree]images.Reference{}
	for _, t := range b.trees {
		at, err := to.Place(reference(t.Name))
		if err != nil {
			return nil, err
		}
		at.Digest = t.Digest.String()
		places[t] = at
	}
	return places, nil
}

// plan sends each blob once. Other repositories that need it mount it afterwards.
func (p *pusher) plan() (sends, mounts []upload) {
	type placement struct {
		repository string
		digest     v1.Hash
	}
	planned := map[placement]bool{}
	// mountFrom has, for each blob, a repository that will have the blob when the mounts start.
	mountFrom := map[v1.Hash]images.Reference{}
	for digest, image := range p.omitted {
		mountFrom[digest], _ = p.to.Place(reference(image)) // A name that is too long is not found.
	}
	for _, t := range p.trees {
		for _, blob := range t.blobs() {
			u := upload{Blob: blob, image: t.Name, to: p.places[t], from: mountFrom[blob.Digest]}
			key := placement{repository: u.to.Repository(), digest: blob.Digest}
			if planned[key] {
				continue
			}
			planned[key] = true
			if u.from == (images.Reference{}) {
				mountFrom[blob.Digest] = u.to
				sends = append(sends, u)
			} else {
				mounts = append(mounts, u)
			}
			p.meter.expect(t.Name, blob)
		}
	}
	return sends, mounts
}

func (p *pusher) pushBlobs(ctx context.Context) error {
	sends, mounts := p.plan()
	if err := each(ctx, transfers, mounts, p.checkOmitted); err != nil {
		return err
	}
	if err := each(ctx, transfers, sends, p.upload); err != nil {
		return err
	}
	return each(ctx, transfers, mounts, p.upload)
}

// checkOmitted checks that the registry has a layer which the bundle omits.
// It runs before the first write, so that a push which cannot be completed leaves nothing behind.
func (p *pusher) checkOmitted(ctx context.Context, u upload) error {
	if p.omitted[u.Digest] == "" {
		return nil
	}
	for _, at := range []images.Reference{u.from, u.to} {
		layer, err := p.client.Layer(ctx, p.client.Repository(at).Digest(u.Digest.String()))
		if err == nil {
			_, err = layer.Size()
		}
		if oci.Status(err) != http.StatusNotFound {
			return oci.Explain(at, err)
		}
	}
	return fmt.Errorf("%s: it was made with --since, and %s lacks the layer %s of %s\n"+
		"  push the earlier bundle (%s) there first, or make this one without --since; nothing was pushed",
		p.path, p.to, u.Digest, u.image, p.Since)
}

func (p *pusher) upload(ctx context.Context, u upload) error {
	layer := newLayer(u.Blob, func() (io.ReadCloser, error) {
		// An omitted layer is read only where the registry will not mount it.
		if p.omitted[u.Digest] != "" {
			return openRemote(ctx, p.client, u.from, u.Blob)
		}
		section, err := p.section(u.Blob)
		return io.NopCloser(p.meter.watch(ctx, u.image, u.Blob, section)), err
	})
	if u.from != (images.Reference{}) {
		layer = &remote.MountableLayer{Layer: layer, Reference: p.client.Name(u.from)}
	}
	if err := p.client.Upload(ctx, p.client.Repository(u.to), layer); err != nil {
		return oci.Explain(u.to, err)
	}
	p.meter.reach(u.image, u.Blob, u.Size)
	return nil
}

func (p *pusher) pushManifests(ctx context.Context) error {
	err := each(ctx, transfers, p.trees, func(ctx context.Context, t *tree) error {
		for _, manifest := range t.manifests {
			at := p.places[t]
			at.Digest = manifest.Digest.String()
			if manifest.Digest == t.Digest {
				at.Tag = pinTagPrefix + t.Digest.Hex
				at.Digest = ""
			}
			if err := p.put(ctx, at, manifest); err != nil {
				return err
			}
		}
		return nil
	})
	// A bundle may have both tool:1 and tool:1@sha256:…, in that order. Going backwards leaves the tag on the first.
	for _, t := range slices.Backward(p.trees) {
		if at := p.places[t]; err == nil && at.Tag != "" {
			at.Digest = ""
			err = p.put(ctx, at, t.manifests[len(t.manifests)-1])
		}
	}
	return err
}

// put writes a manifest unless the registry has it already, since a registry with immutable tags refuses a second write.
func (p *pusher) put(ctx context.Context, at images.Reference, manifest document) error {
	if found, err := p.client.Head(ctx, p.client.Name(at)); err == nil && found.Digest == manifest.Digest {
		return nil
	}
	return oci.Explain(at, p.client.Put(ctx, p.client.Name(at), rawManifest{manifest}))
}

func (p *pusher) pushArtifact(ctx context.Context, at images.Reference) error {
	for _, d := range []document{p.contents, p.files} {
		layer := newLayer(d.Blob, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(d.data)), nil })
		if err := p.client.Upload(ctx, p.client.Repository(at), layer); err != nil {
			return oci.Explain(at, err)
		}
	}
	return p.put(ctx, at, p.manifest)
}

// A blobLayer shows a blob to go-containerregistry.
type blobLayer struct {
	blob Blob
	open func() (io.ReadCloser, error)
}

func newLayer(blob Blob, open func() (io.ReadCloser, error)) v1.Layer {
	layer, _ := partial.CompressedToLayer(blobLayer{blob: blob, open: open}) // It only wraps.
	return layer
}

func (l blobLayer) Digest() (v1.Hash, error)            { return l.blob.Digest, nil }
func (l blobLayer) Size() (int64, error)                { return l.blob.Size, nil }
func (l blobLayer) MediaType() (types.MediaType, error) { return l.blob.MediaType, nil }
func (l blobLayer) Compressed() (io.ReadCloser, error)  { return l.open() }
