package kustomize

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// root is where kustomize sees the files. It is not /, so that a path which climbs out of the files can be recognised.
const root = "/application"

// A fileSystem shows an fs.FS to kustomize. What it does not override works on an empty file system in memory.
type fileSystem struct {
	filesys.FileSystem
	files fs.FS
	read  func(name string) ([]byte, error)
	meter meter

	// refusal is the first error that Lanyard itself gave for a file.
	refusal  error
	lastRead file
	// generatorInput has the files that ConfigMap and Secret generators take as they are, which need not be YAML.
	generatorInput map[string]bool
}

type file struct {
	name string
	data []byte
}

// name returns the name in files of a path that kustomize uses.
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
	absolute = filepath.Clean(absolute)
	if info.IsDir() {
		return filesys.ConfirmedDir(absolute), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(absolute)), filepath.Base(absolute), nil
}

func (f *fileSystem) ReadFile(absolute string) ([]byte, error) {
	if f.refusal != nil {
		return nil, f.refusal
	}
	name, err := f.name(absolute)
	if err != nil {
		return nil, err
	}
	if _, err := fs.Stat(f.files, name); err != nil {
		return nil, err
	}
	data, err := f.readChecked(name)
	if err != nil {
		f.refusal = err
		return nil, err
	}
	f.lastRead = file{name: name, data: data}
	if isKustomizationFile(name) {
		f.noteGeneratorInput(name, data)
	}
	return data, nil
}

// readChecked reads a file, unless its aliases run away, it is over the budget, or it would make kustomize load something from outside.
func (f *fileSystem) readChecked(name string) ([]byte, error) {
	data, err := f.read(name)
	if err != nil {
		return nil, err
	}
	if err := yamldoc.CheckAliases(name, data); err != nil {
		return nil, err
	}
	if err := f.meter.chargeFile(name, string(data)); err != nil {
		return nil, err
	}
	return data, refuseOutsideInput(name, data)
}

func (f *fileSystem) noteGeneratorInput(name string, data []byte) {
	kustomization, _ := yamldoc.Parse(name, data) // refuseOutsideInput has reported any fault.
	for _, input := range scalarsIn(kustomization, "", isGeneratorField) {
		f.generatorInput[path.Join(path.Dir(name), withoutKey(input))] = true
	}
}
