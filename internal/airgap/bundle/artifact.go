package bundle

import (
	"encoding/base64"
	"encoding/json"
	"reflect"

	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A blobReader returns a blob's bytes. The caller has bounded its size, and checks its digest.
type blobReader func(Blob) ([]byte, error)

// document reads a blob of at most limit bytes into memory, and checks its digest.
func (read blobReader) document(blob Blob, limit int64) (document, error) {
	if blob.Size < 0 || blob.Size > limit {
		return document{}, damaged("%s has %d bytes, and the limit for its kind is %d MiB", blob.Digest, blob.Size, limit>>20)
	}
	data, err := read(blob)
	if err != nil {
		return document{}, err
	}
	found := newDocument(blob.MediaType, data)
	if found.Blob != blob {
		return document{}, mismatch(blob)
	}
	return found, nil
}

func mismatch(blob Blob) error {
	return damaged("the content of %s does not match its digest and size", blob.Digest)
}

// An artifact is the part of a bundle that is not an image. It is pushed as it is.
type artifact struct {
	Contents
	manifest, contents, files document
	signature                 []byte
}

// newArtifact signs the contents, if there is a key.
func newArtifact(contents Contents, files document, key *SigningKey) (a *artifact, err error) {
	contents.Format = format
	contents.Files = files.Blob
	a = &artifact{Contents: contents, contents: newDocument(contentsType, marshal(contents)), files: files}
	if key != nil {
		a.signature, err = key.sign(a.contents.data)
	}
	a.manifest = newDocument(types.OCIManifestSchema1, marshal(newArtifactManifest(a.contents.Blob, files.Blob, a.signature)))
	return a, err
}

// readArtifact checks the signature, if there is a key, before it parses what is signed.
func readArtifact(manifest document, read blobReader, key *PublicKey) (a *artifact, err error) {
	var parsed artifactManifest
	if err := json.Unmarshal(manifest.data, &parsed); err != nil || parsed.Config.MediaType != contentsType {
		return nil, errNewer
	}
	a = &artifact{manifest: manifest}
	// A malformed signature fails the comparison below.
	a.signature, _ = base64.StdEncoding.DecodeString(parsed.Annotations[signatureAnnotation])
	if a.contents, err = read.document(parsed.Config, maxDocumentBytes); err != nil {
		return nil, err
	}
	if key != nil {
		if err := key.verify(a.contents.data, a.signature); err != nil {
			return nil, err
		}
	}
	if a.Contents, err = parseContents(a.contents.data); err != nil {
		return nil, err
	}
	expected := newArtifactManifest(parsed.Config, a.Files, a.signature)
	if manifest.MediaType != types.OCIManifestSchema1 || !sameJSON(manifest.data, expected) {
		return nil, damaged("the Application's manifest disagrees with the list of contents")
	}
	a.files, err = read.document(a.Files, maxFilesBytes)
	return a, err
}

// sameJSON compares trees, as decoding into a struct would pass over keys that another tool acts on.
func sameJSON(data []byte, want any) bool {
	var found, wanted any
	return json.Unmarshal(data, &found) == nil && json.Unmarshal(marshal(want), &wanted) == nil && reflect.DeepEqual(found, wanted)
}

// Digest names the bundle. It is the same with and without a signature.
func (a *artifact) Digest() string { return a.contents.Digest.String() }

// Signed reports whether there is a signature, not whose it is.
func (a *artifact) Signed() bool { return len(a.signature) > 0 }
