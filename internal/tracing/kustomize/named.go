package kustomize

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// expression matches ${{ … }}.
var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

// ReadNamed reads each file that the kustomization in a folder leads to, without building it. It is for a
// file system that records what is read. An expression in a name matches anything. A missing file is left
// for a build to report.
func ReadNamed(files fs.FS, folder string) { readNamed(files, folder, map[string]bool{}) }

func readNamed(files fs.FS, folder string, seen map[string]bool) {
	if seen[folder] {
		return
	}
	seen[folder] = true
	for _, file := range konfig.RecognizedKustomizationFileNames() {
		data, _ := fs.ReadFile(files, path.Join(folder, file))
		kustomization, _ := yamldoc.Parse(file, data)
		for _, pattern := range patternsOf(kustomization) {
			matches, _ := fs.Glob(files, path.Join(folder, pattern))
			for _, name := range matches {
				if _, err := fs.ReadFile(files, name); err != nil {
					// What cannot be read as a file may be the folder of a base.
					readNamed(files, name, seen)
				}
			}
		}
	}
}

// patternsOf returns a glob pattern for each file or folder that a kustomization names.
// It looks only at the fields that hold paths: other text, such as a tag, may happen to match a private file.
func patternsOf(kustomization *yamldoc.Node) []string {
	var patterns []string
	for _, name := range scalarsIn(kustomization, "", isPathField) {
		pattern := withoutKey(expression.ReplaceAllString(name, "*"))
		if strings.Trim(pattern, "*") != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// withoutKey returns the name of a generator's file, which may be written key=name.
func withoutKey(entry string) string { return entry[strings.IndexByte(entry, '=')+1:] }

// scalarsIn returns the text of the wanted fields, at any depth. field is the key under which n stands.
func scalarsIn(n *yamldoc.Node, field string, wanted func(field string) bool) []string {
	if n.Kind() == yamldoc.Scalar && wanted(field) {
		return []string{n.Text()}
	}
	var found []string
	for _, item := range n.Items() {
		found = append(found, scalarsIn(item, field, wanted)...)
	}
	for _, entry := range n.Entries() {
		found = append(found, scalarsIn(entry.Value, entry.Key, wanted)...)
	}
	return found
}

func isKustomizationFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// isPathField reports whether a field of a kustomization, or of a built-in transformer, names what kustomize loads.
// It ignores case, as kustomize does.
func isPathField(field string) bool {
	switch strings.ToLower(field) {
	case "resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesstrategicmerge", "path", "paths", "targetfilepath":
		return true
	}
	return isGeneratorField(field)
}

// isPatchField reports whether a field may hold a patch as text.
func isPatchField(field string) bool {
	return slices.Contains([]string{"patch", "patches", "jsonop"}, strings.ToLower(field))
}

// isGeneratorField reports whether a field names the input of a ConfigMap or Secret generator.
func isGeneratorField(field string) bool {
	return slices.Contains([]string{"files", "env", "envs"}, strings.ToLower(field))
}
