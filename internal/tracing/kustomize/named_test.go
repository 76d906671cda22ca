package kustomize

import (
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"
)

type notingFS struct {
	fstest.MapFS
	read []string
}

func (n *notingFS) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(n.MapFS, name)
	if err == nil {
		n.read = append(n.read, name)
	}
	return data, err
}

func TestOnlyWhatAKustomizationNamesIsRead(t *testing.T) {
	files := &notingFS{MapFS: fstest.MapFS{
		"web/kustomization.yaml": {Data: []byte(`
resources: [../base, "size-${{ config.size }}.yaml", missing.yaml]
patches: [{path: patch.yaml, target: {name: token}}]
configMapGenerator: [{name: token, files: [key=settings.ini]}]
images: [{name: web, newTag: "v${{ app.version }}"}]`)},
		"base/kustomization.yaml": {Data: []byte("resources: [pod.yaml, ../web]")},
		"base/pod.yaml":           {}, "web/size-large.yaml": {}, "web/patch.yaml": {}, "web/settings.ini": {},
		"web/token": {}, "web/vault-login.txt": {},
	}}
	ReadNamed(files, "web")
	want := []string{"web/kustomization.yaml", "base/kustomization.yaml", "base/pod.yaml", "web/size-large.yaml", "web/patch.yaml", "web/settings.ini"}
	if !slices.Equal(files.read, want) {
		t.Errorf("it read %v, want %v", files.read, want)
	}
}
