package syntax

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/testing/manual"
)

func TestEachEntryCanBeChosenAndRead(t *testing.T) {
	for i, d := range table() {
		if d.read == nil || d.name == "" && d.looksLike == nil {
			t.Errorf("entry %d (%s) has no reader, or neither a name nor looksLike", i, d.name)
		}
		for _, pattern := range d.files {
			if _, err := path.Match(pattern, ""); err != nil || pattern != strings.ToLower(pattern) {
				t.Errorf("%s: %q is no pattern in lowercase: %v", d.name, pattern, err)
			}
		}
	}
	if names := Names(); len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("two entries have one name: %v", names)
	}
}

func TestTheManualHasARowForEachSyntax(t *testing.T) {
	page := manual.Read(t, "../../../docs/tracing.md")
	for _, name := range Names() {
		if !strings.Contains(page.Text, "\n| `"+string(name)+"` |") {
			t.Errorf("%s has no row for %s", page.Name, name)
		}
	}
}

func TestAFilesNameImpliesItsSyntax(t *testing.T) {
	for name, want := range map[string]Name{
		"/etc/app/Config.JSON": JSON,
		"values.yml":           YAML,
		".env":                 Dotenv,
		".env.production":      Dotenv,
		".env.xml":             XML,
		"start.bash":           Shell,
		"app.json/settings":    "",
		"app.conf":             "",
	} {
		if got, _ := ofFile(name); got.name != want {
			t.Errorf("%s: got %q, want %q", name, got.name, want)
		}
	}
}
