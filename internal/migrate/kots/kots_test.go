package kots_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lanyard-dev/lanyard/internal/migrate/kots"
	"github.com/lanyard-dev/lanyard/internal/testing/podview"
	"github.com/lanyard-dev/lanyard/render"
)

func convert(t *testing.T, in kots.Input, values string) *kots.Result {
	t.Helper()
	in.ValuesFile, in.Values = "values.yaml", []byte("apiVersion: kots.io/v1beta1\nkind: ConfigValues\nspec:\n  values: {"+values+"}")
	result, err := kots.Convert(in)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func rendered(t *testing.T, result *kots.Result) (*render.Result, error) {
	t.Helper()
	renderer, err := render.New(inputOf(t, result))
	if err != nil {
		return nil, err
	}
	return renderer.Render(t.Context(), render.Options{})
}

func installed(t *testing.T, values string) (*render.Result, *podview.Cluster) {
	t.Helper()
	result := convert(t, kots.Input{Files: os.DirFS("testdata/release")}, values)
	if result.Items != 11 || result.Translated != 11 || len(result.Untranslated) > 0 {
		t.Fatalf("%d of %d items are translated:\n%v", result.Translated, result.Items, result.Untranslated)
	}
	output, err := rendered(t, result)
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Files["app.yaml"])
	}
	return output, clusterOf(t, output)
}

func clusterOf(t *testing.T, output *render.Result) *podview.Cluster {
	t.Helper()
	objects, err := output.Objects()
	cluster := podview.New()
	for _, o := range objects {
		if err == nil {
			err = cluster.Add(o.Object)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestDefaultsConditionsAndTypesAreThoseOfKOTS(t *testing.T) {
	output, cluster := installed(t, "host-name: {value: wiki.test}")

	expect(t, "the chart's values", cluster.ConfigMaps["wiki"]["values"],
		`{"database":"postgres.wiki:5432","flag":false,"literal":"${{ not an expression }}","mail":false,"registry":"images.example.com","replicas":2,"replicasText":"2","secure":false,"url":"https://wiki.test/"}`)
	var components [][]any
	for _, c := range output.Components {
		components = append(components, []any{c.Name, c.DependsOn, c.Timeout})
	}
	expect(t, "components", components, "[[manifests [] 0s] [database [] 0s] [wiki [database] 1m30s]]")
	expect(t, "the random password", []any{output.Credentials[0].Field, output.Credentials[0].Source}, "[config.database.db_password generate]")
}

func TestExistingValuesAreKept(t *testing.T) {
	output, cluster := installed(t, `host-name: {value: wiki.test}, use_tls: {value: "1"}, db_type: {value: external}, db_host: {value: "0123"},
    db_password: {valuePlaintext: "0123: kept"}, smtp_password: {value: short}, tls_cert: {value: Q0VSVApMSU5FCg==}, tls_key: {value: S0VZ, filename: key.pem}`)
	containers, err := cluster.Containers()
	if err == nil {
		err = cluster.Derive()
	}
	if err != nil {
		t.Fatal(err)
	}

	expect(t, "the chart's values", cluster.ConfigMaps["wiki"]["values"],
		`{"database":"0123.wiki:5432","flag":true,"literal":"${{ not an expression }}","mail":true,"registry":"images.example.com","replicas":2,"replicasText":"2","secure":true,"url":"https://wiki.test/"}`)
	expect(t, "components", len(output.Components), 2)
	expect(t, "the password", containers["Pod/wiki/wiki"].Env["PASSWORD"], "0123: kept")
	expect(t, "the certificate", cluster.ConfigMaps["wiki"]["cert"], "CERT\nLINE\n")
	expect(t, "the key file", cluster.Secrets["wiki-tls"]["tls.key"], "KEY")
}

func TestWhatHasNoTranslationIsListedAndFailsValidation(t *testing.T) {
	result := convert(t, kots.Input{Folder: "release", Files: fstest.MapFS{
		"config.yaml": {Data: []byte(`apiVersion: kots.io/v1beta1
kind: Config
spec:
  groups:
  - name: all
    items:
    - {name: good, type: text}
    - {name: pw, type: password}
    - {name: json, default: 'repl{{ ConfigOption "good" | fromJson }}'}
    - {name: peeks, when: 'repl{{ ConfigOptionEquals "pw" "x" }}'}
    - {name: many, repeatable: true}`)},
		"object.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: first repl{{ ConfigOption \"good\" | nindent 4 }}\n")},
		"block.yaml":  {Data: []byte("kind: Service\n{{repl if true }}\na: b\n{{repl end }}\n")},
	}}, "pw: {value: c2VhbGVkIHdpdGggdGhlIGNsdXN0ZXIncyBrZXk=}")

	expect(t, "items, and those translated", []int{result.Items, result.Translated}, []int{5, 2})
	_, err := rendered(t, result)
	for _, want := range []string{
		"release/config.yaml:9:29: json: the function fromJson", "release/config.yaml:10:27: peeks: it looks at the content of a credential", "release/config.yaml:11:7: many: it is repeatable",
		"release/object.yaml:5:6: it pastes text", "release/block.yaml:2:1:", "values.yaml:4:16: pw: its value may be encrypted",
	} {
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(result.Untranslated.Error(), want) {
			t.Errorf("%q is not in both the list and the error:\n%v", want, err)
		}
	}
	if strings.Contains(string(result.Files["install.yaml"])+string(result.Files["app.yaml"]), "c2VhbGVk") {
		t.Error("the encrypted value was written")
	}
}

func TestBooleansAreReadAsKOTSReadsThem(t *testing.T) {
	const release = `{apiVersion: kots.io/v1beta1, kind: Config, metadata: {name: a}, spec: {groups: [{name: g, items: [
  {name: needed, type: text, required: yes}, {name: once, type: password, write_once: True, hidden: off},
  {name: bare, type: text, default: true}, {name: quoted, type: text, default: "true"}]}]}}`
	result := convert(t, kots.Input{Name: "a", Files: fstest.MapFS{"config.yaml": {Data: []byte(release)}}}, "")
	fields := inputOf(t, result).Application.Config.Get("g").Fields
	expect(t, "required, immutable and hidden", []bool{fields[0].Required, fields[1].Immutable, fields[1].Hidden}, "[true true false]")
	expect(t, "the defaults", []string{fields[2].Default.Text(), fields[3].Default.Text()}, "[1 true]")
}
