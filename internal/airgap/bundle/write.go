package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/oci"
)

// attempts is how often a download is begun, as a long one may be cut off.
const attempts = 3

// A tarWriter knows every size beforehand, so blobs are downloaded side by side, each straight into its place.
type tarWriter struct {
	file      *os.File
	meter     *meter
	end       int64
	placed    map[string]bool
	downloads []download
	err       error
}

type download struct {
	Blob
	image  *pulledImage
	offset int64
}

func writeBundle(ctx context.Context, output string, a *artifact, pulled []*pulledImage, m *meter) error {
	return replaceFile(output, func(file *os.File) error {
		w := &tarWriter{file: file, meter: m, placed: map[string]bool{}}
		w.layOut(a, pulled)
		if w.err != nil {
			return w.err
		}
		if err := each(ctx, transfers, w.downloads, w.download); err != nil {
			return err
		}
		// The end comes last, so that even what a killed process leaves is refused as truncated.
		w.writeAt(make([]byte, endSize), w.end)
		return errors.Join(w.err, ctx.Err())
	})
}

// layOut writes every header and all that is in memory, and lists the blobs that remain to be downloaded.
func (w *tarWriter) layOut(a *artifact, pulled []*pulledImage) {
	w.add(layoutEntry, []byte(layoutText))
	w.add(indexEntry, marshal(newLayoutIndex(a.manifest.Blob, a.Contents)))
	documents := []document{a.manifest, a.contents, a.files}
	for _, image := range pulled {
		documents = append(documents, image.manifests...)
	}
	for _, d := range documents {
		w.add(entryOf(d.Blob), d.data)
	}
	for _, omitted := range a.Omitted {
		w.placed[entryOf(Blob{Digest: omitted.Digest})] = true
	}
	for _, image := range pulled {
		for _, blob := range image.blobs() {
			if offset, isNew := w.reserve(entryOf(blob), blob.Size); isNew {
				w.downloads = append(w.downloads, download{Blob: blob, image: image, offset: offset})
				w.meter.expect(image.Name, blob)
			}
		}
	}
}

func (w *tarWriter) add(name string, data []byte) {
	if offset, isNew := w.reserve(name, int64(len(data))); isNew {
		w.writeAt(data, offset)
	}
}

// reserve writes an entry's header, and returns where its content goes.
func (w *tarWriter) reserve(name string, size int64) (offset int64, isNew bool) {
	if w.placed[name] || w.err != nil {
		return 0, false
	}
	var header bytes.Buffer
	w.err = tar.NewWriter(&header).WriteHeader(&tar.Header{
		Typeflag: tar.TypeReg,
		Name:     name,
		Size:     size,
		Mode:     0o644,
		ModTime:  time.Unix(0, 0),
	})
	w.writeAt(header.Bytes(), w.end)
	offset = w.end + int64(header.Len())
	w.placed[name] = true
	w.end = offset + padded(size)
	return offset, true
}

func (w *tarWriter) writeAt(data []byte, offset int64) {
	if w.err == nil {
		_, w.err = w.file.WriteAt(data, offset)
	}
}

func (w *tarWriter) download(ctx context.Context, d download) (err error) {
	for range attempts {
		err = w.copy(ctx, d)
		if _, isDisk := errors.AsType[*fs.PathError](err); isDisk {
			return err
		}
		if err == nil {
			w.meter.reach(d.image.Name, d.Blob, d.Size)
			return nil
		}
		if ctx.Err() != nil || oci.Status(err) != 0 {
			break
		}
	}
	return oci.Explain(reference(d.image.Name), err)
}

func (w *tarWriter) copy(ctx context.Context, d download) error {
	content, err := d.image.open(ctx, d.Blob)
	if err != nil {
		return err
	}
	defer content.Close()
	limited := w.meter.watch(ctx, d.image.Name, d.Blob, io.LimitReader(content, d.Size))
	copied, err := io.CopyBuffer(io.NewOffsetWriter(w.file, d.offset), limited, make([]byte, bufferSize))
	if err != nil {
		return err
	}
	// Reading to the end is what checks the digest.
	more, err := io.Copy(io.Discard, io.LimitReader(content, 1))
	if err == nil && copied+more != d.Size {
		return fmt.Errorf("the blob %s is not of the size that its manifest states\n  push the image again", d.Digest)
	}
	return err
}

// replaceFile gives the file its name only once it is whole. It does not wait for the disk, which can double the time.
// A file that a power cut has left incomplete fails the check of its digests.
func replaceFile(name string, write func(*os.File) error) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file\n  name a file to write, such as forge.tar", name)
	}
	err := writeAndRename(name, write)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be written: %w\n  check the folder and its free space; nothing was left there", name, failed.Err)
	}
	return err
}

func writeAndRename(name string, write func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := write(file); err != nil {
		return errors.Join(err, file.Close())
	}
	// Some file systems of removable disks have no modes.
	_ = file.Chmod(0o644)
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
