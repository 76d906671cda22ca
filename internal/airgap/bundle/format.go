// Package bundle makes, checks and pushes air-gap bundles, and reads an Application from wherever it lies.
//
// A bundle is an OCI image layout in a tar. Its index lists the images, and one artifact whose config
// is the [Contents]. Everything else follows from the Contents by digest, so a signature of those
// bytes covers the whole, in the file and in a registry alike. docs/air-gap.md specifies the format.
package bundle

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/base/images"
)

// These are stored in bundles, which must open for ever. A change to what they mean needs a new format.
const (
	format              = "lanyard.dev/bundle/v1"
	contentsType        = "application/vnd.lanyard.bundle.config.v1+json"
	filesType           = "application/vnd.lanyard.application.v1+zip"
	signatureAnnotation = "lanyard.dev/signature"
	nameAnnotation      = "org.opencontainers.image.ref.name"
	applicationName     = "application"
	chartsFolder        = ".lanyard/charts/"

	layoutEntry = "oci-layout"
	layoutText  = `{"imageLayoutVersion":"1.0.0"}`
	indexEntry  = "index.json"
	blobsFolder = "blobs/sha256/"
)

// These bound what is held in memory. Layers never are.
const (
	maxDocumentBytes = 4 << 20
	maxFilesBytes    = 128 << 20
	// maxManifestBytes is for all images together, as a small file can list one large manifest under many names.
	maxManifestBytes = 64 << 20
	maxEntries       = 100_000
)

// Contents say what a bundle holds. Their digest is the bundle's, and they are what is signed.
type Contents struct {
	Format  string `json:"format"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// File is the Application's own file, within the zip archive Files.
	File   string  `json:"file"`
	Files  Blob    `json:"files"`
	Images []Image `json:"images"`
	// Since is the digest of the bundle that has the Omitted layers.
	Since   string    `json:"since,omitempty"`
	Omitted []Omitted `json:"omitted,omitempty"`
}

// A Blob is an OCI descriptor.
type Blob struct {
	MediaType types.MediaType `json:"mediaType"`
	Digest    v1.Hash         `json:"digest"`
	Size      int64           `json:"size"`
}

// An Image is a name in full, and the manifest or index that it is pinned to.
type Image struct {
	Name string `json:"name"`
	Blob
}

// An Omitted is a layer that is left out, and an earlier Image whose repository has it.
type Omitted struct {
	Digest v1.Hash `json:"digest"`
	Image  string  `json:"image"`
}

// A document is a blob that is held in memory.
type document struct {
	Blob
	data []byte
}

func newDocument(mediaType types.MediaType, data []byte) document {
	sum := sha256.Sum256(data)
	digest := v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum[:])}
	return document{Blob: Blob{MediaType: mediaType, Digest: digest, Size: int64(len(data))}, data: data}
}

// A rawManifest lets go-containerregistry push a document as it is.
type rawManifest struct{ document }

func (m rawManifest) RawManifest() ([]byte, error)        { return m.data, nil }
func (m rawManifest) MediaType() (types.MediaType, error) { return m.Blob.MediaType, nil }

func marshal(value any) []byte {
	data, _ := json.Marshal(value) // The types of this file cannot fail.
	return data
}

type artifactManifest struct {
	SchemaVersion int               `json:"schemaVersion"`
	MediaType     types.MediaType   `json:"mediaType"`
	Config        Blob              `json:"config"`
	Layers        []Blob            `json:"layers"`
	Annotations   map[string]string `json:"annotations,omitempty"`
}

func newArtifactManifest(contents, files Blob, signature []byte) artifactManifest {
	manifest := artifactManifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: contents, Layers: []Blob{files}}
	if len(signature) > 0 {
		manifest.Annotations = map[string]string{signatureAnnotation: base64.StdEncoding.EncodeToString(signature)}
	}
	return manifest
}

type layoutIndex struct {
	SchemaVersion int             `json:"schemaVersion"`
	MediaType     types.MediaType `json:"mediaType"`
	Manifests     []namedBlob     `json:"manifests"`
}

type namedBlob struct {
	Blob
	Annotations map[string]string `json:"annotations"`
}

func newLayoutIndex(artifact Blob, contents Contents) layoutIndex {
	index := layoutIndex{SchemaVersion: 2, MediaType: types.OCIImageIndex}
	for _, image := range append([]Image{{Name: applicationName, Blob: artifact}}, contents.Images...) {
		index.Manifests = append(index.Manifests, namedBlob{Blob: image.Blob, Annotations: map[string]string{nameAnnotation: image.Name}})
	}
	return index
}

var errNewer = errors.New("it is not in a format that this Lanyard reads\n  make it with `lanyard bundle create`, or upgrade Lanyard")

func parseContents(data []byte) (Contents, error) {
	var contents Contents
	err := json.Unmarshal(data, &contents)
	if contents.Format != format {
		return contents, errNewer
	}
	if err != nil || !fs.ValidPath(contents.File) {
		return contents, damaged("its list of contents is malformed")
	}
	names := []string{"host.test/" + contents.Name}
	for _, image := range contents.Images {
		names = append(names, image.Name)
	}
	for _, omitted := range contents.Omitted {
		names = append(names, omitted.Image)
	}
	for _, name := range names {
		if _, err := images.Parse(name); err != nil || strings.ContainsAny(contents.Name, "/:@") {
			return contents, damaged("its list of contents has a name that no registry takes")
		}
	}
	return contents, nil
}

// reference parses the name of one of a bundle's images. parseContents has checked that it is valid.
func reference(name string) images.Reference {
	parsed, _ := images.Parse(name)
	return parsed
}

// tag spells the version as Helm does, since a tag cannot hold a plus sign.
func (c Contents) tag() string {
	tag := regexp.MustCompile(`^\W|[^\w.-]|^$`).ReplaceAllString(c.Version, "_")
	return tag[:min(len(tag), 128)]
}

func damaged(format string, args ...any) error {
	return fmt.Errorf(format+"\n  the bundle is damaged or was altered: copy it again from where it was made", args...)
}
