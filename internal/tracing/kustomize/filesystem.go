package kustomize

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// root is where kustomize sees the files. It is not /, so that a path which climbs out of it can be told.
const root = "/application"

// A fileSystem shows an fs.FS to kustomize. What it does not override works on an empty file system in memory.
type fileSystem struct {
	filesys.FileSystem
	files   fs.FS
	read    func(name string) ([]byte, error)
	refusal error
}

func (f *fileSystem) name(absolute string) (string, error) {
	rest, inside := strings.CutPrefix(path.Clean(filepath.ToSlash(absolute))+"/", root+"/")
	if !inside {
		return "", fmt.Errorf("%s is outside the Application's folder", path.Base(absolute))
	}
	return path.Clean("./" + rest), nil
}

func (f *fileSystem) stat(absolute string) (fs.FileInfo, error) {
	name, err := f.name(absolute)
	if err != nil {
		return nil, err
	}
	return fs.Stat(f.files, name)
}

func (f *fileSystem) Exists(absolute string) bool {
	_, err := f.stat(absolute)
	return err == nil
}

func (f *fileSystem) IsDir(absolute string) bool {
	info, err := f.stat(absolute)
	return err == nil && info.IsDir()
}

func (f *fileSystem) CleanedAbs(absolute string) (filesys.ConfirmedDir, string, error) {
	info, err := f.stat(absolute)
	if err != nil {
		return "", "", err
	}
	if absolute = filepath.Clean(absolute); info.IsDir() {
		return filesys.ConfirmedDir(absolute), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(absolute)), filepath.Base(absolute), nil
}

func (f *fileSystem) ReadFile(absolute string) ([]byte, error) {
	if _, err := f.stat(absolute); err != nil {
		return nil, err
	}
	name, _ := f.name(absolute)
	data, err := f.read(name)
	if err == nil {
		err = refuseOutsideInput(name, data)
	}
	if err != nil && f.refusal == nil {
		f.refusal = err
	}
	return data, err
}
