package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writeNewFiles writes files into a folder. It writes nothing if any of the files exists.
func writeNewFiles(folder string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return fmt.Errorf("%s exists already\n  move it, or choose another folder", filepath.Join(folder, name))
		}
	}
	for _, name := range names {
		if err := writeFile(filepath.Join(folder, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

// writeFile writes through a temporary file, so that a failure leaves no half-written one.
// Only the user can read the result, as it may hold an inline credential.
func writeFile(name string, content []byte) error {
	return replaceFile(name, content, func(*os.File) error { return nil })
}

// writeDurably is writeFile for content that must be on the disk before it takes the place of an earlier file.
func writeDurably(name string, content []byte) error {
	return replaceFile(name, content, (*os.File).Sync)
}

func replaceFile(name string, content []byte, flush func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(name), ".lanyard-*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(content)
	err = errors.Join(err, flush(temporary), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return err
}

// checkOutputPath refuses to replace any file but an empty one, or one of the kind that the command writes. It reports whether there is such a one.
func checkOutputPath(path, kind string, isOfKind func(io.Reader) bool) (replaces bool, _ error) {
	if path == "" || path == "-" {
		return false, errors.New("--output needs the name of a file")
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("--output: %w", err)
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("--output: %s is not a plain file\n  name the file to write", path)
	case info.Size() == 0:
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, fmt.Errorf("--output: %w", err)
	}
	defer file.Close()
	if !isOfKind(file) {
		return false, fmt.Errorf("--output: %s exists, and is not %s\n  move it, or choose another name", path, kind)
	}
	return true, nil
}

// isTarThatStartsWith tells the archives of one command from all other files, by the name of the first entry.
func isTarThatStartsWith(prefix string) func(io.Reader) bool {
	return func(file io.Reader) bool {
		first, err := tar.NewReader(file).Next()
		return err == nil && strings.HasPrefix(first.Name, prefix)
	}
}
