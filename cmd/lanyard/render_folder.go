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

	"github.com/spf13/cobra"
	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/tracing/gitops"
	"github.com/lanyard-dev/lanyard/render"
)

// generatedHeader marks the files that a later render may replace or remove.
const generatedHeader = "# Written by `lanyard render`. Changes will be lost.\n"

// ownerLine follows the header in the folder's kustomization.yaml or Chart.yaml.
var ownerLine = regexp.MustCompile(`(?m)^# Installation: (\S+)`)

// writeFolder makes the folder hold the render: it removes the files of an earlier one, and touches no others.
func writeFolder(cmd *cobra.Command, folder string, installation *lanyard.Installation, result *render.Result, tool render.Tool) error {
	objects, err := result.Objects()
	if err != nil {
		return err
	}
	var files folderContent
	if tool == render.Helm {
		files, err = chartOf(installation, objects)
	} else {
		files, err = kustomizationOf(installation, objects)
	}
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
	if owner := ownerOfFolder(folder); owner != "" && owner != nameOf(installation) {
		cmd.PrintErrf("warning: %s held the output of %s, which is now replaced by that of %s\n"+
			"  if that is a mistake, restore it before you commit: a tool that prunes would delete its objects\n", folder, owner, nameOf(installation))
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

func indexHeader(installation *lanyard.Installation) string {
	return generatedHeader + "# Installation: " + nameOf(installation) + "\n"
}

// ownerOfFolder names the installation that an earlier render was of, or is empty if that is not known.
func ownerOfFolder(folder string) string {
	for _, name := range []string{"kustomization.yaml", "Chart.yaml"} {
		content, _ := os.ReadFile(filepath.Join(folder, name)) // A folder has at most one of them.
		if match := ownerLine.FindSubmatch(content); match != nil {
			return string(match[1])
		}
	}
	return ""
}

var notInFileName = regexp.MustCompile(`[^a-z0-9.-]+`)

// A folderContent has files by their paths.
type folderContent map[string][]byte

// add gives an object a file of its own below a folder, and returns the path.
func (files folderContent) add(folder string, o render.Object, content []byte) string {
	// Lanyard's own objects get a folder that no component can have, as no name starts with an underscore.
	folder = path.Join(folder, cmp.Or(o.Component, "_lanyard"))
	kindAndName := strings.ToLower(o.GetKind() + "-" + o.GetName())
	base := path.Join(folder, notInFileName.ReplaceAllString(kindAndName, "-"))
	name := base + ".yaml"
	for n := 2; files[name] != nil; n++ {
		name = fmt.Sprintf("%s-%d.yaml", base, n)
	}
	files[name] = append([]byte(generatedHeader), content...)
	return name
}

// kustomizationOf returns a file for each object, and a kustomization that lists them.
func kustomizationOf(installation *lanyard.Installation, objects []render.Object) (folderContent, error) {
	files := folderContent{}
	index := indexHeader(installation) + "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
	for _, o := range objects {
		content, err := yaml.Marshal(o.Object)
		if err != nil {
			return nil, err
		}
		index += "- " + files.add("", o, content) + "\n"
	}
	files["kustomization.yaml"] = []byte(index)
	return files, nil
}

// chartOf returns a chart that has no values, and renders just these objects.
func chartOf(installation *lanyard.Installation, objects []render.Object) (folderContent, error) {
	files := folderContent{}
	for _, o := range objects {
		folder, content, err := gitops.ChartFile(o.Object)
		if err != nil {
			return nil, err
		}
		files.add(folder, o, content)
	}
	application := installation.Application()
	metadata := chart.Metadata{
		APIVersion: chart.APIVersionV2,
		Name:       installation.Target().Name,
		Version:    application.Version,
		AppVersion: application.Version,
	}
	if metadata.Validate() != nil {
		metadata.Version = "0.0.0" // Helm takes only a semantic version.
	}
	content, err := yaml.Marshal(metadata)
	files["Chart.yaml"] = append([]byte(indexHeader(installation)), content...)
	return files, err
}

// generatedFiles returns the paths of the files that an earlier render wrote to the folder.
func generatedFiles(folder string) (map[string]bool, error) {
	found := map[string]bool{}
	for _, pattern := range []string{"kustomization.yaml", "Chart.yaml", "*/*.yaml", "templates/*/*.yaml", "crds/*/*.yaml"} {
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
