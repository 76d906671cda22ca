package kustomize

import (
	"io/fs"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// ReadNamed reads each file that the kustomization in a folder leads to, without building it, for a
// file system that keeps what is read. An expression in a name stands for anything. What is missing
// is left for a build to report.
func ReadNamed(files fs.FS, folder string) { readNamed(files, folder, map[string]bool{}) }

func readNamed(files fs.FS, folder string, seen map[string]bool) {
	if seen[folder] {
		return
	}
	seen[folder] = true
	for _, file := range konfig.RecognizedKustomizationFileNames() {
		data, _ := fs.ReadFile(files, path.Join(folder, file))
		root, _ := yamldoc.Parse(file, data)
		for _, pattern := range patternsOf(root) {
			matches, _ := fs.Glob(files, path.Join(folder, pattern))
			for _, name := range matches {
				if _, err := fs.ReadFile(files, name); err != nil {
					readNamed(files, name, seen)
				}
			}
		}
	}
}

func patternsOf(kustomization *yamldoc.Node) []string {
	var patterns []string
	expression := regexp.MustCompile(`\$\{\{.*?\}\}`)
	for _, name := range namesIn(kustomization, "") {
		pattern := expression.ReplaceAllString(name, "*")
		// A generator's file may be written key=name.
		if pattern = pattern[strings.IndexByte(pattern, '=')+1:]; strings.Trim(pattern, "*") != "" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// namesIn takes only the fields that name files. Other text, such as a tag, may happen to match a private one.
func namesIn(n *yamldoc.Node, field string) []string {
	if n.Kind() == yamldoc.Scalar && isPathField(field) {
		return []string{n.Text()}
	}
	var names []string
	for _, item := range n.Items() {
		names = append(names, namesIn(item, field)...)
	}
	for _, entry := range n.Entries() {
		names = append(names, namesIn(entry.Value, entry.Key)...)
	}
	return names
}
