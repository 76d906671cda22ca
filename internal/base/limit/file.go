package limit

import (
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
	// A pipe or a device has no size.
	if info, err := file.Stat(); err == nil && info.Size() > FileSize {
		return nil, tooLarge(name)
	}
	return ReadAll(file, name)
}

// ReadAll is io.ReadAll for at most FileSize bytes.
func ReadAll(source io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, FileSize+1))
	if len(data) > FileSize {
		return nil, tooLarge(name)
	}
	return data, err
}

func tooLarge(name string) error {
	return &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("it is larger than %d MiB", FileSize>>20)}
}
