package load_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/internal/load"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/render"
)

const migratedFields = `
config:
  database:
    renamedFrom: [db]
    fields:
      size: {type: string, renamedFrom: [database.disk]}
  replicas: {type: integer, renamedFrom: [web.count]}
  users: {type: array, items: {fields: {name: {type: string}}}}
`

func loadMigrated(t *testing.T, sections, settings string, set ...string) (*render.Result, error) {
	t.Helper()
	folder := t.TempDir()
	app := "apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: 2.0.0\ncomponents: [{name: web, manifests: {path: web.yaml}}]\n"
	sample.Must(t, os.WriteFile(filepath.Join(folder, "app.yaml"), []byte(app+sections), 0o600))
	sample.Must(t, os.WriteFile(filepath.Join(folder, "web.yaml"), []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}"), 0o600))
	installation := "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: shop\napplication: .\nconfig: " + settings
	loaded, err := load.Installation(filepath.Join(folder, "install.yaml"), []byte(installation), set)
	if err != nil {
		return nil, err
	}
	return loaded.Renderer.Render(t.Context(), render.Options{})
}

func TestAnOldInstallationKeepsWorking(t *testing.T) {
	const removed = `removedFields: {cache.login: The cache is built in., web.debug: "", "users[].shell": ""}`
	for name, c := range map[string]struct{ settings, set, want, warning string }{
		"a moved field":           {settings: "{web: {count: 2}}", want: `{"replicas":2}`, warning: "move it to config.replicas"},
		"renamed twice":           {settings: "{db: {disk: 1Gi}}", want: `"size":"1Gi"`, warning: "move it to config.database"},
		"renamed in its group":    {settings: "{database: {disk: 1Gi}}", want: `"size":"1Gi"`, warning: "as in database: {size: …}"},
		"a removed credential":    {settings: "{cache: {login: {value: hunter2-canary}}}", warning: "The cache is built in."},
		"removed beside moved":    {settings: "{web: {count: 2, debug: true}}", want: `"replicas":2`, warning: "config.web.debug: has been removed"},
		"removed from each item":  {settings: "{users: [{name: ann, shell: sh}]}", want: `[{"name":"ann"}]`, warning: "config.users[].shell"},
		"--set of a former path":  {settings: "{replicas: 1}", set: "web.count=3", want: `"replicas":3`, warning: "--set: config.web.count: has been renamed"},
		"--set of a removed path": {settings: "{}", set: "web.debug=true", warning: "config.web.debug: has been removed"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := loadMigrated(t, migratedFields+removed, c.settings, strings.Fields(c.set)...)
			sample.Must(t, err)
			kept, _ := json.Marshal(result.Snapshot.Settings)
			warnings := result.Warnings.Error()
			if !strings.Contains(strings.ReplaceAll(string(kept), `"database":{},`, ""), c.want) || !strings.Contains(warnings, c.warning) {
				t.Errorf("got %s with the warnings:\n%s", kept, warnings)
			}
			if strings.Contains(string(kept)+warnings, "hunter2") {
				t.Errorf("a removed credential is in %s or in:\n%s", kept, warnings)
			}
		})
	}
}

func TestWhatAVendorDeclaresIsChecked(t *testing.T) {
	for sections, want := range map[string]string{
		"removedFields: {replicas: x}":       "is still the path",
		"removedFields: {web: x}":            `"web.count" is still the path or a former path`,
		`removedFields: {"users[].name": x}`: "is still the path",
		"removedFields: {config.old: x}":     "write old",
		"removedFields: {a b: x}":            "is not the path of a field",
		"upgrade: {from: newer than two}":    "is not a version range",
		"icon: http://example.com/a.png":     "is no image",
		"icon: ./missing.png":                "cannot be read",
		"icon: ../outside.png":               "is outside",
	} {
		if _, err := loadMigrated(t, migratedFields+sections, "{}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sections, err, want)
		}
	}
}
