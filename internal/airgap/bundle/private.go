package bundle

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// maxPrivateBytes is what a Secret can hold, and more than any Installation has.
const maxPrivateBytes = 1 << 20

// privateFiles recognises the files that must stay out of a bundle.
type privateFiles struct {
	// credentials has the content of each fromFile source. Comparing content finds copies and links too.
	credentials [][]byte
}

// leaveOutPrivate removes Installations, their credentials and private keys from files, and warns of each.
func leaveOutPrivate(folder string, app *config.Application, files map[string][]byte) (problem.List, error) {
	p := &privateFiles{}
	if err := filepath.WalkDir(folder+string(filepath.Separator), p.noteCredentials); err != nil {
		return nil, err
	}
	var warnings, problems problem.List
	for _, name := range manifest.SortedKeys(files) {
		at := problem.Position{File: filepath.Join(filepath.Dir(app.At().File), name)}
		if slices.Contains(strings.Split(name, "/"), ".git") {
			delete(files, name)
		} else if what := p.describe(files[name]); what != "" {
			delete(files, name)
			warnings.Add(at, "", "is "+what+", so it is left out of the bundle", "move it out of the component's folder")
		} else if inner, what := p.describePacked(name, files[name]); what != "" {
			problems.Add(at, inner, "is "+what+", which would be in the bundle", "package the chart without it")
		}
	}
	return warnings, problems.Err()
}

// noteCredentials looks at the whole folder, since an Installation beside app.yaml may name a file within a chart.
func (p *privateFiles) noteCredentials(name string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil:
		return nil // No render can read it either.
	case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
		return fs.SkipDir
	}
	text := textOf(readSmall(name))
	if !strings.Contains(text, string(config.SourceFromFile)) {
		return nil
	}
	documents, err := yamldoc.ParseAll(name, []byte(text))
	if documents == nil && isInstallation(text) {
		return fmt.Errorf("%w\nso the credential files that %s names cannot be kept out of the bundle\n"+
			"  mend it, or move it out of the Application's folder", err, name)
	}
	for _, document := range documents {
		for _, file := range fromFiles(document) {
			file = filepath.FromSlash(localPath(file))
			if !filepath.IsAbs(file) {
				file = filepath.Join(filepath.Dir(name), file)
			}
			if content := readSmall(file); len(content) > 0 {
				p.credentials = append(p.credentials, content)
			}
		}
	}
	return nil
}

func readSmall(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPrivateBytes {
		return nil
	}
	data, _ := os.ReadFile(name) // What cannot be read is not bundled.
	return data
}

// textOf decodes UTF-16, in which an editor may have saved an Installation.
func textOf(data []byte) string {
	text, _ := yamldoc.Text("", data)
	return cmp.Or(text, string(data))
}

// fromFiles finds the sources of Installations, of images.renderWith and of an Application's defaults.
func fromFiles(n *config.Node) []string {
	var files []string
	for _, item := range n.Items() {
		files = append(files, fromFiles(item)...)
	}
	for _, entry := range n.Entries() {
		if entry.Key == string(config.SourceFromFile) {
			files = append(files, scalarsIn(entry.Value)...)
		} else {
			files = append(files, fromFiles(entry.Value)...)
		}
	}
	return files
}

func scalarsIn(n *config.Node) []string {
	if n.Kind() == yamldoc.Scalar {
		return []string{n.Text()}
	}
	var texts []string
	for _, entry := range n.Entries() {
		texts = append(texts, scalarsIn(entry.Value)...)
	}
	return texts
}

// isInstallation checks the apiVersion too, because other projects also have a kind Installation.
// For a file that does not parse, it goes by the text.
func isInstallation(text string) bool {
	if !strings.Contains(text, config.APIVersion) || !strings.Contains(text, "Installation") {
		return false
	}
	documents, _ := yamldoc.ParseAll("", []byte(text))
	if documents == nil {
		return strings.Contains(text, "kind: Installation")
	}
	return slices.ContainsFunc(documents, func(document *config.Node) bool {
		return document.Get("kind").Text() == "Installation" && document.Get("apiVersion").Text() == config.APIVersion
	})
}

// privateKey is how describe calls a private key.
const privateKey = "a private key"

// describe says what kind of private file the data is, or returns "" for a file that may be bundled.
func (p *privateFiles) describe(data []byte) string {
	switch {
	case isInstallation(textOf(data)):
		return "an Installation"
	case slices.ContainsFunc(p.credentials, func(credential []byte) bool { return bytes.Equal(credential, data) }):
		return "a credential that a fromFile names"
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("-----BEGIN ")) && findBlock(data, "PRIVATE KEY") != nil:
		return privateKey
	}
	return ""
}

// describePacked looks into the folder's packaged charts, which cannot be changed.
// A private key there has been published with the chart, and is let through.
func (p *privateFiles) describePacked(name string, data []byte) (inner, what string) {
	if path.Ext(name) != ".tgz" || strings.HasPrefix(name, chartsFolder) {
		return "", ""
	}
	files, _ := loader.LoadArchiveFiles(bytes.NewReader(data)) // Loading the chart has reported this.
	for _, file := range files {
		if what := p.describe(file.Data); what != "" && what != privateKey {
			return file.Name, what
		}
	}
	return "", ""
}
