// Package manual reads the README and docs/, for the tests that follow them.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Page is one Markdown file.
type Page struct {
	// Name is the file's, such as README.md.
	Name, Path, Text string
	Blocks           []Block
}

// A Block is fenced code.
type Block struct {
	Language, Text string
	// At is the file and line of the opening fence.
	At string
}

// Pages returns the README and all of docs/.
func Pages(t testing.TB, checkout string) (pages []Page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no docs: %v", checkout, err)
	}
	for _, path := range append(paths, filepath.Join(checkout, "README.md")) {
		pages = append(pages, Read(t, path))
	}
	return pages
}

// Read reads one page.
func Read(t testing.TB, path string) Page {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := Page{Name: filepath.Base(path), Path: path, Text: strings.ReplaceAll(string(data), "\r\n", "\n")}
	var open *Block
	for i, line := range strings.Split(page.Text, "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &Block{Language: language, At: fmt.Sprintf("%s:%d", page.Name, i+1)}
		case isFence:
			page.Blocks = append(page.Blocks, *open)
			open = nil
		case open != nil:
			open.Text += line + "\n"
		}
	}
	if open != nil {
		t.Fatalf("%s: the block does not end", open.At)
	}
	return page
}
