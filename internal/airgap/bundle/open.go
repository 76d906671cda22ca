package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A Bundle is an open file that is whole, and in which all but the images' own blobs have been checked. Verify checks those.
type Bundle struct {
	*artifact
	path    string
	file    io.Closer
	entries map[string]*io.SectionReader
	trees   []*tree
	// omitted has, for each layer that is left out, an image that had it.
	omitted map[v1.Hash]string
}

// Open reads a bundle's headers and manifests. With a key, the bundle must be signed by it.
func Open(path string, key *PublicKey) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w\n  name a file that `lanyard bundle create` made", path, errors.Unwrap(err))
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is a folder or a pipe\n  name the bundle's own file")
	}
	var b *Bundle
	if err == nil {
		b, err = read(file, info.Size(), key)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	b.path = path
	b.file = file
	return b, nil
}

// Close closes the file.
func (b *Bundle) Close() error { return b.file.Close() }

func read(file io.ReaderAt, size int64, key *PublicKey) (b *Bundle, err error) {
	b = &Bundle{omitted: map[v1.Hash]string{}}
	if b.entries, err = scan(file, size); err != nil {
		return nil, err
	}
	if err := b.readIndex(key); err != nil {
		return nil, err
	}
	if _, err := unpackFiles(b.files.data); err != nil {
		return nil, err
	}
	for _, omitted := range b.Omitted {
		b.omitted[omitted.Digest] = omitted.Image
	}
	if err := b.readTrees(); err != nil {
		return nil, err
	}
	return b, b.checkEntries()
}

func (b *Bundle) readTrees() error {
	room := int64(maxManifestBytes)
	for _, image := range b.Images {
		t, err := readTree(image, func(blob Blob) ([]byte, error) {
			room -= blob.Size
			if room < 0 {
				return nil, damaged("the images' manifests come to more than the limit of %d MiB", maxManifestBytes>>20)
			}
			return b.readBlob(blob)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", image.Name, err)
		}
		b.trees = append(b.trees, t)
	}
	return nil
}

func (b *Bundle) readIndex(key *PublicKey) error {
	layout, layoutErr := b.readEntry(layoutEntry)
	data, indexErr := b.readEntry(indexEntry)
	if errors.Is(layoutErr, fs.ErrNotExist) || errors.Is(indexErr, fs.ErrNotExist) {
		return errNotABundle
	}
	if err := errors.Join(layoutErr, indexErr); err != nil {
		return err
	}
	var index layoutIndex
	if json.Unmarshal(data, &index) != nil || len(index.Manifests) == 0 || !sameJSON(layout, json.RawMessage(layoutText)) {
		return damaged("%s or %s is malformed", indexEntry, layoutEntry)
	}
	manifest, err := blobReader(b.readBlob).document(index.Manifests[0].Blob, maxDocumentBytes)
	if err != nil {
		return err
	}
	if b.artifact, err = readArtifact(manifest, b.readBlob, key); err != nil {
		return err
	}
	if !sameJSON(data, newLayoutIndex(manifest.Blob, b.Contents)) {
		return damaged("%s disagrees with the list of contents", indexEntry)
	}
	return nil
}

func (b *Bundle) readEntry(name string) ([]byte, error) {
	entry := b.entries[name]
	if entry == nil {
		return nil, fs.ErrNotExist
	}
	if entry.Size() > maxDocumentBytes {
		return nil, damaged("%s is larger than the limit of %d MiB", name, maxDocumentBytes>>20)
	}
	return io.ReadAll(entry)
}

func entryOf(blob Blob) string { return blobsFolder + blob.Digest.Hex }

// section returns a new reader of a blob.
func (b *Bundle) section(blob Blob) (*io.SectionReader, error) {
	entry := b.entries[entryOf(blob)]
	if entry == nil {
		return nil, damaged("%s is missing", blob.Digest)
	}
	if entry.Size() != blob.Size {
		return nil, damaged("%s has %d bytes, and its stated size is %d", blob.Digest, entry.Size(), blob.Size)
	}
	return io.NewSectionReader(entry.Outer()), nil
}

func (b *Bundle) readBlob(blob Blob) ([]byte, error) {
	section, err := b.section(blob)
	if err != nil {
		return nil, err
	}
	data := make([]byte, blob.Size)
	_, err = io.ReadFull(section, data)
	return data, err
}

// carried returns the images' configs and layers that are in the file, each once.
func (b *Bundle) carried() []Blob {
	var blobs []Blob
	seen := map[Blob]bool{}
	for _, t := range b.trees {
		for _, blob := range t.blobs() {
			// Two images may list the same blob under different media types.
			key := Blob{Digest: blob.Digest, Size: blob.Size}
			if !seen[key] && b.omitted[blob.Digest] == "" {
				seen[key] = true
				blobs = append(blobs, blob)
			}
		}
	}
	return blobs
}

// checkEntries checks that the file has exactly the entries that the contents lead to, so that the signature covers them all.
func (b *Bundle) checkEntries() error {
	wanted := append(b.carried(), b.manifest.Blob, b.contents.Blob, b.files.Blob)
	for _, t := range b.trees {
		for _, manifest := range t.manifests {
			wanted = append(wanted, manifest.Blob)
		}
	}
	stray := maps.Clone(b.entries)
	delete(stray, layoutEntry)
	delete(stray, indexEntry)
	for _, blob := range wanted {
		if _, err := b.section(blob); err != nil {
			return err
		}
		delete(stray, entryOf(blob))
	}
	if len(stray) > 0 {
		return damaged("the entry %q is not in the list of contents", slices.Sorted(maps.Keys(stray))[0])
	}
	return nil
}
