package layers

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module   = "github.com/lanyard-dev/lanyard"
	checkout = "../../.."
)

// layers lists the packages from the top down. A package may import those of its own layer, and those below it.
// A pattern that ends in /... takes in a whole folder.
var layers = [][]string{
	// Being on top, these can be imported only by each other and by tests.
	{"internal/testing/..."},
	{"cmd/lanyard/..."},
	{"internal/console"},
	{"."},
	{"internal/editor"},
	{"internal/load"},
	{"internal/migrate/..."},
	{"internal/cluster/..."},
	{"internal/rotation/..."},
	{"internal/airgap/..."},
	{"render"},
	{"internal/tracing/..."},
	{"internal/input/...", "config", "schema", "components"},
	{"internal/base/..."},
	// The examples are data, which anyone may embed.
	{"examples"},
}

// Package apply must know nothing of credentials, so it may not reach these, not even through another package.
const apply = "internal/cluster/apply"

var knowCredentials = []string{"config", "render", "internal/rotation/...", "internal/base/recipe", "internal/base/redact"}

// A graph has the packages of this module that each one imports, all by their folders.
type graph map[string][]string

func TestImportsPointDown(t *testing.T) {
	imports := readImports(t)
	for _, fault := range imports.faults() {
		t.Error(fault)
	}
	for _, pattern := range slices.Concat(layers...) {
		isUsed := slices.ContainsFunc(imports.packages(), func(pkg string) bool { return matches(pkg, pattern) })
		if !isUsed {
			t.Errorf("no package matches %s: correct it or remove it", pattern)
		}
	}
}

func TestEachKindOfFaultIsFound(t *testing.T) {
	for _, test := range []struct {
		name    string
		imports graph
		want    string
	}{
		{"downwards", graph{"render": {"internal/base/names", "examples"}}, ""},
		{"within a layer", graph{"config": {"internal/input/yamldoc"}, "internal/input/bind": {"config"}}, ""},
		{"upwards", graph{"internal/base/names": {"config"}}, "internal/base/names imports config, which is in a layer above it"},
		{"a test helper", graph{"cmd/lanyard": {"internal/testing/testenv"}}, "cmd/lanyard imports internal/testing/testenv, which"},
		{"a package with no layer", graph{"internal/based": nil}, "internal/based is in no layer"},
		{"apply, directly", graph{apply: {"internal/rotation"}}, apply + " → internal/rotation"},
		{
			"apply, through another package",
			graph{apply: {"internal/base/manifest"}, "internal/base/manifest": {"internal/base/recipe"}},
			apply + " → internal/base/manifest → internal/base/recipe",
		},
	} {
		got := strings.Join(test.imports.faults(), "\n")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func (g graph) packages() []string { return slices.Sorted(maps.Keys(g)) }

func (g graph) faults() []string {
	var faults []string
	for _, pkg := range g.packages() {
		if layerOf(pkg) < 0 {
			faults = append(faults, pkg+" is in no layer: move it into one, or add it to the list in this test")
		}
		for _, imported := range g[pkg] {
			layer := layerOf(imported)
			isAbove := layer >= 0 && layer < layerOf(pkg)
			if isAbove {
				faults = append(faults, fmt.Sprintf("%s imports %s, which is in a layer above it", pkg, imported))
			}
		}
	}
	if route := g.routeTo(knowCredentials, apply); route != nil {
		faults = append(faults, "apply must know nothing of credentials, but imports lead "+strings.Join(route, " → "))
	}
	return faults
}

// routeTo returns a chain of imports from a package to one that matches a pattern, or nil. Go allows no cycles.
func (g graph) routeTo(patterns []string, from string) []string {
	if matches(from, patterns...) {
		return []string{from}
	}
	for _, imported := range g[from] {
		if rest := g.routeTo(patterns, imported); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(patterns []string) bool { return matches(pkg, patterns...) })
}

func matches(pkg string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		folder, isTree := strings.CutSuffix(pattern, "/...")
		return pkg == folder || (isTree && strings.HasPrefix(pkg, folder+"/"))
	})
}

// readImports parses the files itself. Unlike `go list`, that covers every platform, and Go's test cache sees what it read.
func readImports(t *testing.T) graph {
	t.Helper()
	imports := graph{}
	err := fs.WalkDir(os.DirFS(checkout), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && isIgnoredByGo(entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		found, err := importsOf(path.Join(checkout, name))
		pkg := path.Dir(name)
		imports[pkg] = slices.Compact(slices.Sorted(slices.Values(append(imports[pkg], found...))))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func isIgnoredByGo(folder string) bool {
	return folder == "testdata" || folder == "vendor" || strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_")
}

// importsOf returns the folders of the packages of this module that a file imports.
func importsOf(file string) ([]string, error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, spec := range parsed.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		if err != nil {
			return nil, err
		}
		if folder, isOurs := strings.CutPrefix(imported+"/", module+"/"); isOurs {
			folders = append(folders, path.Clean(folder))
		}
	}
	return folders, nil
}
