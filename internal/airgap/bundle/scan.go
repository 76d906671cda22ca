package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	blockSize = 512
	// endSize is the two empty blocks that end a tar.
	endSize = 2 * blockSize
	// maxTailBytes allows for the padding that tar programs add.
	maxTailBytes = 1 << 20
)

var errNotABundle = errors.New("it is not a bundle\n  name a file that `lanyard bundle create` made, and decompress it if it was compressed")

// scan finds the entries of a tar by their headers alone. Nothing is ever unpacked.
func scan(file io.ReaderAt, size int64) (map[string]*io.SectionReader, error) {
	whole := io.NewSectionReader(file, 0, size)
	archive := tar.NewReader(whole)
	entries := map[string]*io.SectionReader{}
	var end int64 // of the last entry, with its padding
	for {
		header, err := archive.Next()
		switch {
		case err != nil && end == 0:
			return nil, errNotABundle
		case errors.Is(err, io.EOF):
			return entries, checkEnd(file, end, size)
		case err != nil:
			return nil, damaged("it is truncated or corrupt after byte %d", end)
		case len(entries) == maxEntries:
			return nil, damaged("it has more than the limit of %d entries", maxEntries)
		}
		start, _ := whole.Seek(0, io.SeekCurrent) // Asking a section for its position cannot fail.
		name := strings.TrimPrefix(header.Name, "./")
		if err := checkEntry(name, header, entries[name] != nil); err != nil {
			return nil, err
		}
		if header.Size > size-start {
			return nil, damaged("it is truncated: the entry %q has %d bytes, and the file ends before them", name, header.Size)
		}
		end = start + padded(header.Size)
		if !isZero(file, start+header.Size, min(end, size)) {
			return nil, damaged("the entry %q runs past its stated size", name)
		}
		if header.Typeflag == tar.TypeReg {
			entries[name] = io.NewSectionReader(file, start, header.Size)
		}
	}
}

func padded(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// checkEntry refuses an entry that no bundle has. It allows the folders that tar adds when a layout is packed again.
func checkEntry(name string, header *tar.Header, repeated bool) error {
	digest, isBlob := strings.CutPrefix(name, blobsFolder)
	isBlob = isBlob && len(digest) == 64 && strings.Trim(digest, "0123456789abcdef") == ""
	isLayoutFolder := slices.Contains([]string{"", ".", "blobs", "blobs/sha256"}, strings.TrimSuffix(name, "/"))
	switch {
	case header.Typeflag == tar.TypeDir && header.Size == 0 && isLayoutFolder:
	case header.Typeflag != tar.TypeReg || isSparse(header):
		return damaged("the entry %q is a link, or otherwise not a plain file", name)
	case !isBlob && name != layoutEntry && name != indexEntry:
		return damaged("the entry %q has a path that no bundle has", name)
	case repeated:
		return damaged("the entry %q is there twice", name)
	}
	return nil
}

func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

func checkEnd(file io.ReaderAt, end, size int64) error {
	if size-end < endSize {
		return damaged("it is truncated: the end of the archive is missing")
	}
	if size-end > maxTailBytes || !isZero(file, end, size) {
		return damaged("there is data after the end of the archive")
	}
	return nil
}

func isZero(file io.ReaderAt, from, to int64) bool {
	data := make([]byte, to-from)
	n, _ := file.ReadAt(data, from) // A short read shows in n.
	return n == len(data) && len(bytes.TrimLeft(data, "\x00")) == 0
}
