package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	objectsPerService    = 5
	credentialsPerChart  = 5
	referencedSecretName = "passwords"
)

// A workload is one application, written for Lanyard, for Helm and for helmfile.
type workload struct {
	dir, namespace  string
	charts, objects int
}

func newWorkload(b *testing.B, namespace string, charts, objects int) workload {
	w := workload{b.TempDir(), namespace, charts, objects}
	var fields, components, sources, releases strings.Builder
	for c := range charts {
		name := chartName(c)
		must(b, os.CopyFS(w.path(name), os.DirFS("testdata/chart")))
		var expressions, values []string
		for _, field := range fieldsOf(c) {
			fmt.Fprintf(&fields, "  %s: {type: secret, required: true}\n", field)
			fmt.Fprintf(&sources, "  %s: {secretRef: {name: %s, key: %[1]s}}\n", field, referencedSecretName)
			expressions, values = append(expressions, `"${{ config.`+field+` }}"`), append(values, "value-of-"+field)
		}
		const valuesFormat = "{services: %d, passwords: [%s]}"
		services := objects / charts / objectsPerService
		fmt.Fprintf(&components, "  - {name: %s, helm: {chart: ./%[1]s, values: "+valuesFormat+"}}\n", name, services, strings.Join(expressions, ", "))
		fmt.Fprintf(&releases, "  - {name: %s, namespace: %s, chart: ./%[1]s, values: [%[1]s.yaml]}\n", name, namespace)
		w.write(b, name+".yaml", fmt.Sprintf(valuesFormat, services, strings.Join(values, ", ")))
	}
	w.write(b, "app.yaml", "apiVersion: lanyard.dev/v1\nkind: Application\nname: bench\nversion: 1.0.0\nconfig:\n"+fields.String()+"components:\n"+components.String())
	w.write(b, "install.yaml", "apiVersion: lanyard.dev/v1\nkind: Installation\nname: bench\nnamespace: "+namespace+"\napplication: ./app.yaml\nconfig:\n"+sources.String())
	w.write(b, "helmfile.yaml", "releases:\n"+releases.String())
	return w
}

func chartName(chart int) string { return fmt.Sprint("chart", chart) }

func fieldsOf(chart int) (fields []string) {
	for i := range credentialsPerChart {
		fields = append(fields, fmt.Sprintf("password%d_%d", chart, i))
	}
	return fields
}

func (w workload) path(name string) string { return filepath.Join(w.dir, name) }

func (w workload) write(b *testing.B, name, text string) {
	must(b, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(b, os.WriteFile(w.path(name), []byte(text), 0o644))
}

// lanyard and helm return the arguments that follow the program's name.
func (w workload) lanyard(args ...string) []string { return append(args, "-f", w.path("install.yaml")) }

func (w workload) helm(verb string) []string {
	name := chartName(0)
	return []string{verb, name, w.path(name), "--namespace", w.namespace, "--values", w.path(name + ".yaml")}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
