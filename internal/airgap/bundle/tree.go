package bundle

import (
	"encoding/json"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// maxNesting is far more indexes within indexes than any builder makes.
const maxNesting = 8

// A tree is all that one image is made of, each part once.
type tree struct {
	Image
	// manifests has children before their parents, as a registry wants them.
	manifests       []document
	configs, layers []Blob
	platforms       []string
	seen            map[Blob]bool
}

func readTree(image Image, read blobReader) (*tree, error) {
	t := &tree{Image: image, seen: map[Blob]bool{}}
	return t, t.addManifest(image.Blob, read, 0)
}

func blobOf(d v1.Descriptor) Blob {
	return Blob{MediaType: d.MediaType, Digest: d.Digest, Size: d.Size}
}

// isNew reports whether the tree meets a blob for the first time, and remembers the blob.
func (t *tree) isNew(blob Blob) bool {
	seen := t.seen[blob]
	t.seen[blob] = true
	return !seen
}

func (t *tree) addManifest(blob Blob, read blobReader, depth int) error {
	if !t.isNew(blob) {
		return nil
	}
	manifest, err := read.document(blob, maxDocumentBytes)
	switch own := ownType(manifest); {
	case err != nil:
	case own != "" && own != blob.MediaType:
		// Runtimes would disagree on which of the two types holds.
		err = fmt.Errorf("a manifest of type %q is served or listed as %q\n"+
			"  check any proxy in front of the registry, or push the image again", own, blob.MediaType)
	case blob.MediaType.IsIndex() && depth < maxNesting:
		err = t.addChildren(manifest, read, depth)
	case blob.MediaType.IsImage():
		err = t.addLayers(manifest)
	default:
		err = fmt.Errorf("a manifest of type %q cannot be bundled here\n  push the image again with a present-day tool", blob.MediaType)
	}
	t.manifests = append(t.manifests, manifest)
	return err
}

func ownType(manifest document) types.MediaType {
	var head struct {
		MediaType types.MediaType `json:"mediaType"`
	}
	_ = json.Unmarshal(manifest.data, &head) // Parsing it in full reports this.
	return head.MediaType
}

func (t *tree) addChildren(manifest document, read blobReader, depth int) error {
	var index v1.IndexManifest
	if err := json.Unmarshal(manifest.data, &index); err != nil {
		return fmt.Errorf("the index %s is malformed: %w", manifest.Digest, err)
	}
	for _, child := range index.Manifests {
		// Attestations go by the platform unknown/unknown.
		if child.Platform != nil && child.Platform.OS != "unknown" {
			t.platforms = append(t.platforms, child.Platform.String())
		}
		var err error
		if kind := child.MediaType; kind.IsIndex() || kind.IsImage() || kind.IsSchema1() {
			err = t.addManifest(blobOf(child), read, depth+1)
		} else {
			// The image specification forbids an error for a type that is not known. Like crane, take it for a blob.
			err = t.addBlob(&t.layers, manifest, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) addLayers(manifest document) error {
	var image v1.Manifest
	if err := json.Unmarshal(manifest.data, &image); err != nil {
		return fmt.Errorf("the manifest %s is malformed: %w", manifest.Digest, err)
	}
	if err := t.addBlob(&t.configs, manifest, image.Config); err != nil {
		return err
	}
	for _, layer := range image.Layers {
		// A foreign layer may not be passed on, and is at an address of the manifest's choosing.
		if !layer.MediaType.IsDistributable() && len(layer.URLs) > 0 {
			continue
		}
		if err := t.addBlob(&t.layers, manifest, layer); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) addBlob(to *[]Blob, manifest document, part v1.Descriptor) error {
	blob := blobOf(part)
	if blob.Digest.Algorithm != "sha256" || blob.Size < 0 {
		return fmt.Errorf("the manifest %s names a blob without a SHA-256 digest and a size\n"+
			"  build the image again with a present-day tool", manifest.Digest)
	}
	if t.isNew(blob) {
		*to = append(*to, blob)
	}
	return nil
}

func (t *tree) blobs() []Blob { return slices.Concat(t.configs, t.layers) }
