// Package sample lets a table test write its objects as YAML, and its segments as one line of text.
package sample

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// The namespace and the component of the objects that Objects returns.
const (
	Namespace = "shop"
	Component = "main"
)

// Objects parses YAML documents. Those that name no namespace are put into Namespace.
func Objects(t testing.TB, documents ...string) []*manifest.Object {
	t.Helper()
	var objects []*manifest.Object
	for _, document := range manifest.SplitDocuments("all.yaml", strings.Join(documents, "\n---\n")) {
		parsed, err := document.Parse()
		if err != nil {
			t.Fatalf("%v\n%s", err, document.Text)
		}
		objects = append(objects, parsed...)
	}
	for _, o := range objects {
		o.Component = Component
	}
	manifest.SetNamespace(objects, Namespace)
	return objects
}

// Pod returns the YAML of a Pod named web. Its one container, app, has the given fields, and its spec has any others.
func Pod(container string, spec ...string) string {
	fields := append([]string{"containers: [{name: app, " + container + "}]"}, spec...)
	return "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {" + strings.Join(fields, ", ") + "}}"
}

// Secret returns the YAML of a Secret with the given stringData.
func Secret(name, data string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, stringData: {" + data + "}}"
}

// ConfigMap returns the YAML of a ConfigMap with the given data.
func ConfigMap(name, data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {" + data + "}}"
}

// Describe writes literals as they are, a Secret key as <secret/key> and a group as <(members)>.
// Encodings follow before the closing bracket, as in <db/password|url>.
func Describe(segments []recipe.Segment) string {
	var text strings.Builder
	for _, s := range segments {
		switch {
		case s.IsLiteral():
			text.WriteString(s.LiteralText())
			continue
		case len(s.Segments) > 0:
			text.WriteString("<(" + Describe(s.Segments) + ")")
		default:
			text.WriteString("<" + s.Secret + "/" + s.Key)
		}
		for _, encoding := range s.Encodings {
			text.WriteString("|" + string(encoding))
		}
		text.WriteString(">")
	}
	return text.String()
}

// Equal fails the test unless got has the same JSON as the YAML in want.
func Equal(t testing.TB, got any, want string) {
	t.Helper()
	var gotTree, wantTree any
	text, err := json.Marshal(got)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &gotTree); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(want), &wantTree); err != nil {
		t.Fatalf("%v\n%s", err, want)
	}
	if difference := cmp.Diff(wantTree, gotTree); difference != "" {
		t.Errorf("got %s\n(-want +got):\n%s", text, difference)
	}
}

// Fails fails the test unless the error has each of the phrases.
func Fails(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want an error with %q", err, phrase)
		}
	}
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
