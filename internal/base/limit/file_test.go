package limit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInputIsReadUpToFileSize(t *testing.T) {
	for size, fits := range map[int]bool{0: true, FileSize: true, FileSize + 1: false} {
		name := filepath.Join(t.TempDir(), "input")
		if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, int64(size))); err != nil {
			t.Fatal(err)
		}
		for source, read := range map[string]func() ([]byte, error){
			"a file":   func() ([]byte, error) { return ReadFile(name) },
			"a stream": func() ([]byte, error) { return ReadAll(bytes.NewReader(make([]byte, size)), name) },
		} {
			data, err := read()
			switch {
			case fits && (err != nil || len(data) != size):
				t.Errorf("%s of %d bytes: got %d bytes, %v", source, size, len(data), err)
			case !fits && (err == nil || !strings.Contains(err.Error(), name+": it is larger than 32 MiB")):
				t.Errorf("%s of %d bytes: got %v", source, size, err)
			}
		}
	}
}

func TestAMissingFileKeepsItsError(t *testing.T) {
	if _, err := ReadFile(filepath.Join(t.TempDir(), "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
