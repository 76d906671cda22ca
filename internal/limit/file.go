package limit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// FileSize is well above the largest bundles of CRDs, and is also the most that a packed chart may have.
const FileSize = 32 << 20

// ErrFileSize is the error for a file past FileSize.
var ErrFileSize = fmt.Errorf("it is larger than %d MiB", FileSize>>20)

// ReadAll is io.ReadAll for at most FileSize bytes.
func ReadAll(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, FileSize+1))
	if len(data) > FileSize {
		return nil, ErrFileSize
	}
	return data, err
}

// ReadFile is os.ReadFile for at most FileSize bytes. The file may be a pipe or a device, whose size is not known.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file)
	if errors.Is(err, ErrFileSize) {
		err = &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, err
}
