package limit

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// FileSize is well above the largest bundles of CRDs.
const FileSize = 32 << 20

// ReadFile is os.ReadFile for at most FileSize bytes.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return ReadAndClose(file, name)
}

// ReadAndClose reads a file of at most FileSize bytes.
func ReadAndClose(file fs.File, name string) ([]byte, error) {
	defer file.Close()
	// A pipe or a device has no size, so reading has to count too.
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if size > FileSize {
		return nil, tooLarge(name)
	}
	return read(file, name, max(size, 0))
}

// ReadAll is io.ReadAll for at most FileSize bytes.
func ReadAll(source io.Reader, name string) ([]byte, error) { return read(source, name, 0) }

func read(source io.Reader, name string, expectedSize int64) ([]byte, error) {
	// The buffer wants room to spare for the read that finds the end.
	data := bytes.NewBuffer(make([]byte, 0, expectedSize+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(source, FileSize+1))
	if data.Len() > FileSize {
		return nil, tooLarge(name)
	}
	return data.Bytes(), err
}

func tooLarge(name string) error {
	return &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("it is larger than %d MiB", FileSize>>20)}
}
