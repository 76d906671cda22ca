package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/render"
)

// generatedHeader marks the files that a later render may replace or remove.
const generatedHeader = "# Written by `lanyard render`. Changes will be lost.\n"

// writeFolder makes the folder hold the render: it removes the files of an earlier one, and touches no others.
func writeFolder(folder string, result *render.Result) error {
	files, err := filesOf(result)
	if err != nil {
		return err
	}
	earlier, err := generatedFiles(folder)
	if err != nil {
		return err
	}
	for name := range files {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil && !earlier[name] {
			return fmt.Errorf("%s exists, and was not written by lanyard\n  move it, or choose another folder", filepath.Join(folder, name))
		}
	}
	for name, content := range files {
		if err := writeFile(filepath.Join(folder, name), content); err != nil {
			return err
		}
	}
	for name := range earlier {
		if files[name] == nil {
			err = errors.Join(err, os.Remove(filepath.Join(folder, name)))
		}
	}
	return err
}

var notInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

// filesOf returns a file for each object and a kustomization that lists them, by their paths.
func filesOf(result *render.Result) (map[string][]byte, error) {
	objects, err := result.Objects()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	index := generatedHeader + "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
	for _, o := range objects {
		content, err := yaml.Marshal(o.Object)
		if err != nil {
			return nil, err
		}
		// Lanyard's own objects get a folder that no component can have, as no name starts with an underscore.
		folder := cmp.Or(o.Component, "_lanyard")
		kindAndName := strings.ToLower(o.GetKind() + "-" + o.GetName())
		base := path.Join(folder, notInFileName.ReplaceAllString(kindAndName, "-"))
		name := base + ".yaml"
		for n := 2; files[name] != nil; n++ {
			name = fmt.Sprintf("%s-%d.yaml", base, n)
		}
		files[name] = append([]byte(generatedHeader), content...)
		index += "- " + name + "\n"
	}
	files["kustomization.yaml"] = []byte(index)
	return files, nil
}

// generatedFiles returns the paths of the files that an earlier render wrote to the folder.
func generatedFiles(folder string) (map[string]bool, error) {
	found := map[string]bool{}
	for _, pattern := range []string{"kustomization.yaml", "*/*.yaml"} {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are valid, and a missing folder has no files.
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				return nil, err
			}
			if bytes.HasPrefix(content, []byte(strings.TrimSpace(generatedHeader))) {
				found[name] = true
			}
		}
	}
	return found, nil
}
