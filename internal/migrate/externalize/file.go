package externalize

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// replaceFile writes edited to a file that must still hold original.
// It keeps the file's mode, and a symbolic link to it, and never leaves it half written.
func replaceFile(path string, original, edited []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, statErr := os.Stat(path)
	present, readErr := os.ReadFile(path)
	if statErr != nil || readErr != nil || !bytes.Equal(present, original) {
		return fmt.Errorf("%s has changed meanwhile, and is left as it is: run the command again", path)
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".lanyard-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary.Name()) }() // It is gone if all went well.
	_, err = temporary.Write(edited)
	err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close())
	if err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
