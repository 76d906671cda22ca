package release

import (
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
)

func TestADiffOfASecretNamesKeysAndShowsNoValue(t *testing.T) {
	before := manifest.Map{"data": manifest.Map{"same": "c2FtZQ==", "changed": "b2xk", "dropped": "Z29uZQ=="}}
	after := manifest.Map{"data": manifest.Map{"same": "c2FtZQ==", "changed": "bmV3"}}
	maskData(before, after)
	want := `@@ -1,4 +1,3 @@
 data:
-  changed: '(hidden: old value)'
-  dropped: '(hidden: old value)'
+  changed: '(hidden: new value)'
   same: (hidden)
`
	if got := unified(before, after, &redact.Redactor{}); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestADiffHidesAValueThatYAMLWouldSplitOverLines(t *testing.T) {
	const value = "line\nafter\nline"
	var redactor redact.Redactor
	redactor.Add([]byte(value))
	got := unified(manifest.Map{"file": "password=" + value}, manifest.Map{"file": "none"}, &redactor)
	if !strings.Contains(got, "password=[redacted]") || strings.Contains(got, "after") {
		t.Errorf("got:\n%s", got)
	}
}
