package layers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/manual"
)

var (
	// packageRow matches a row of a table that starts with a name in backticks.
	packageRow = regexp.MustCompile("(?m)^\\| `([^`]+)` \\|")
	// internalPackage matches an internal package anywhere on the page.
	internalPackage = regexp.MustCompile("`(internal/[^`]+)`")
)

func TestTheArchitecturePageListsEveryPackage(t *testing.T) {
	page := manual.Read(t, checkout+"/docs/architecture.md")
	for _, fault := range pageFaults(page.Text, readImports(t).packages()) {
		t.Errorf("%s: %s", page.Name, fault)
	}
}

func TestAPageThatIsOutOfDateIsFound(t *testing.T) {
	const page = "`internal/a` is first.\n## The packages\n| `internal/a` | A |\n| `b` | B |\n## Roles\n| `lock` | L |\n"
	for _, test := range []struct {
		name     string
		page     string
		packages []string
		want     []string
	}{
		{"up to date", page, []string{"b", "internal/a"}, nil},
		{"a new package", page, []string{"b", "c", "internal/a"}, []string{`c has no row under "The packages"`}},
		{"a row of a package that is gone", page, []string{"internal/a"}, []string{"b is no package"}},
		{"a mention of one that is gone", page + "`internal/c`", []string{"b", "internal/a"}, []string{"internal/c is no package"}},
	} {
		if got := pageFaults(test.page, test.packages); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

// pageFaults returns the packages that the page's tables lack, and those that the page names though they do not exist.
func pageFaults(page string, packages []string) []string {
	const heading = "The packages"
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	listed := captures(packageRow, section)

	var faults []string
	for _, pkg := range packages {
		if !slices.Contains(listed, pkg) {
			faults = append(faults, fmt.Sprintf("%s has no row under %q", pkg, heading))
		}
	}
	named := slices.Concat(listed, captures(internalPackage, page))
	slices.Sort(named)
	for _, name := range slices.Compact(named) {
		if !slices.Contains(packages, name) {
			faults = append(faults, name+" is no package")
		}
	}
	return faults
}

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
