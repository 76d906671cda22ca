package helm

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// Mentions reports whether a template of the chart or of a subchart has one of the words.
func (c *Chart) Mentions(words ...string) bool {
	for file := range c.templates {
		if mentions(file, words) {
			return true
		}
	}
	return false
}

// ObjectsMention is Mentions that leaves out the notes, and library charts, most of whose helpers no one calls.
func (c *Chart) ObjectsMention(words ...string) bool { return objectsMention(c.chart, words) }

func objectsMention(c *chart.Chart, words []string) bool {
	inTemplate := func(file *chart.File) bool { return !strings.HasSuffix(file.Name, notesFile) && mentions(file, words) }
	inSubchart := func(sub *chart.Chart) bool { return objectsMention(sub, words) }
	return c.Metadata.Type != "library" && (slices.ContainsFunc(c.Templates, inTemplate) || slices.ContainsFunc(c.Dependencies(), inSubchart))
}

func mentions(file *chart.File, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(file.Data, []byte(word)) })
}

// Digest tells one content of the chart from another, whether it comes from a folder or an archive.
func (c *Chart) Digest() string {
	hash := sha256.New()
	byName := func(a, b *chart.File) int { return strings.Compare(a.Name, b.Name) }
	for _, file := range slices.SortedFunc(slices.Values(c.chart.Raw), byName) {
		_, _ = fmt.Fprintf(hash, "%q %x\n", file.Name, sha256.Sum256(file.Data)) // A hash never fails.
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// crdDocuments returns the documents in the crds folders of the chart and its subcharts, which Helm installs before it renders.
func crdDocuments(c *chart.Chart) []manifest.Document {
	var documents []manifest.Document
	for _, crd := range c.CRDObjects() {
		documents = append(documents, manifest.SplitDocuments(crd.Filename, string(crd.File.Data))...)
	}
	return documents
}

// withAPIsOf adds the APIs that CRDs define to those that are served.
func withAPIsOf(crds []manifest.Document, served []string) []string {
	all := slices.Clone(served)
	for _, document := range crds {
		objects, _ := document.Parse() // A fault is reported when the chart's output is parsed.
		all = append(all, manifest.APIsDefinedBy(objects, served)...)
	}
	return all
}
