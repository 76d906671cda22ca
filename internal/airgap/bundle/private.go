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
	"github.com/lanyard-dev/lanyard/internal/input/compose"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// maxPrivateBytes is what a Secret can hold, and more than any Installation has.
const maxPrivateBytes = 1 << 20

// privateFiles recognises the files that must stay out of a bundle.
type privateFiles struct {
	// credentials has the content of each fromFile source. Comparing content finds copies and links too.
	credentials [][]byte
	// layers has the content of the files that make up an Installation by extends. Only one of those need say what it is.
	layers [][]byte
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
	namesCredentials := strings.Contains(text, string(config.SourceFromFile))
	if !namesCredentials && !strings.Contains(text, extendsKey) {
		return nil
	}
	documents, err := yamldoc.ParseAll(name, []byte(text))
	if documents == nil && namesCredentials && isInstallation(text) {
		return fmt.Errorf("%w\nso the credential files that %s names cannot be kept out of the bundle\n"+
			"  mend it, or move it out of the Application's folder", err, name)
	}
	for _, document := range documents {
		for _, file := range fromFiles(document) {
			if content := readSmall(compose.Beside(name, file)); len(content) > 0 {
				p.credentials = append(p.credentials, content)
			}
		}
	}
	layers := layersOf(name, map[string]bool{})
	if slices.ContainsFunc(layers, func(layer []byte) bool { return isInstallation(textOf(layer)) }) {
		p.layers = append(p.layers, layers...)
	}
	return nil
}

// layersOf returns the content of a file, and of all that it extends.
func layersOf(name string, seen map[string]bool) [][]byte {
	content := readSmall(name)
	if len(content) == 0 || seen[name] {
		return nil
	}
	seen[name] = true
	layers := [][]byte{content}
	document, _ := yamldoc.Parse(name, content) // One that does not parse extends nothing.
	for _, base := range extendedBy(document) {
		layers = append(layers, layersOf(compose.Beside(name, base), seen)...)
	}
	return layers
}

const extendsKey = "extends"

// extendedBy returns the files that an Installation, or those of a Stack, extend.
func extendedBy(document *config.Node) []string {
	files := scalarsIn(document.Get(extendsKey))
	for _, item := range document.Get(extendsKey).Items() {
		files = append(files, item.Text())
	}
	for _, installation := range document.Get("installations").Items() {
		files = append(files, extendedBy(installation)...)
	}
	return files
}

func readSmall(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPrivateBytes {
		return nil
	}
	data, _ := os.ReadFile(name) // What cannot be read is not bundled.
	return data
}

// textOf decodes UTF-16 and drops a byte order mark, as an editor may have saved a file with either.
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

// isInstallation is true of a Stack too. It checks the apiVersion, because other projects also have these kinds.
// For a file that does not parse, it goes by the text.
func isInstallation(text string) bool {
	if !strings.Contains(text, config.APIVersion) {
		return false
	}
	documents, _ := yamldoc.ParseAll("", []byte(text))
	return slices.ContainsFunc([]string{"Installation", "Stack"}, func(kind string) bool {
		if documents == nil {
			return strings.Contains(text, "kind: "+kind)
		}
		return slices.ContainsFunc(documents, func(document *config.Node) bool {
			return document.Get("kind").Text() == kind && document.Get("apiVersion").Text() == config.APIVersion
		})
	})
}

// privateKey is how describe calls a private key.
const privateKey = "a private key"

// describe says what kind of private file the data is, or returns "" for a file that may be bundled.
func (p *privateFiles) describe(data []byte) string {
	text := strings.TrimSpace(textOf(data))
	isSame := func(other []byte) bool { return bytes.Equal(other, data) }
	// OpenSSL writes attributes before a key that it takes out of a PKCS #12 file.
	isPEM := strings.HasPrefix(text, "-----BEGIN ") || strings.HasPrefix(text, "Bag Attributes")
	switch {
	case isInstallation(text) || slices.ContainsFunc(p.layers, isSame):
		return "an Installation"
	case slices.ContainsFunc(p.credentials, isSame):
		return "a credential that a fromFile names"
	case isPEM && findBlock(data, "PRIVATE KEY") != nil:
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
