package kots_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lanyard-dev/lanyard/internal/migrate/kots"
)

// releaseOf has these items, and a Secret whose key out is the template.
func releaseOf(items, template string) fstest.MapFS {
	return fstest.MapFS{"all.yaml": {Data: fmt.Appendf(nil, `apiVersion: kots.io/v1beta1
kind: Config
spec: {groups: [{name: all, items: [%s]}]}
---
apiVersion: v1
kind: Secret
metadata: {name: result}
stringData:
  out: '%s'
`, items, template)}}
}

// outOf installs a result, with more settings for its config, and returns the key out.
func outOf(t *testing.T, result *kots.Result, settings string) string {
	t.Helper()
	if settings != "" {
		result.Files["install.yaml"] = []byte(strings.Replace(string(result.Files["install.yaml"]), "config: {}", "config: {"+settings+"}", 1))
	}
	output, err := rendered(t, result)
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Files["app.yaml"])
	}
	cluster := clusterOf(t, output)
	if err := cluster.Derive(); err != nil {
		t.Fatal(err)
	}
	return cluster.Secrets["result"]["out"]
}

const (
	carriesMap = `{name: kind, default: a}, {name: carrier, hidden: true, default: '
      repl{{ $m := fromJson "{\"size\": \"Uw==\"}" }}
      repl{{ if ConfigOptionEquals "kind" "b" }} repl{{ $_ := set $m "size" "TA==" }} repl{{ $_ := set $m "more" (dict "x" "y") }} repl{{ end }}
      repl{{ toJson $m }}'}`
	readsMap     = `repl{{ $m := ConfigOption "carrier" | fromJson }}repl{{ get $m "size" | Base64Decode }} repl{{ dig "more" "x" "none" $m }}`
	assigns      = `repl{{ $n := 1 }}repl{{ if ConfigOptionEquals "ha" "1" }}repl{{ $n = Div (Mult 3 (ConfigOption "n" | ParseInt)) 2 }}repl{{ end }}repl{{ $n }}`
	fromLicence  = `{name: pw, type: password, required: true, default: 'repl{{ LicenseFieldValue "seed" }}'}`
	licenceJSON  = `{name: maps, hidden: true, default: 'repl{{ LicenseFieldValue "extras" | fromJson | dig "maps" "api_key" "" }}'}`
	ifMaps       = `repl{{ if ConfigOption "maps" }}key repl{{ ConfigOption "maps" }}repl{{ else }}off repl{{ end }}`
	partlyRandom = `{name: master, type: password, hidden: true, value: 'sk-repl{{ RandomString 16 }}'}`
	// looksSealed is what RandomString gives, and is base64 too.
	looksSealed = "Zm9vYmFyZm9vYmFyZm9vYmFyZm9vYmFy"
)

func TestTemplatesGiveWhatKOTSWould(t *testing.T) {
	for name, c := range map[string]struct{ items, template, values, settings, want string }{
		"JSON of a password":            {items: "{name: pw, type: password}", template: `{"p": repl{{ ConfigOption "pw" | toJson }}}`, values: `pw: {valuePlaintext: 'a"b'}`, want: `{"p": "a\"b"}`},
		"JSON of a text":                {items: "{name: a}", template: `repl{{ ConfigOption "a" | toJson }}`, values: `a: {value: 'a"b'}`, want: `"a\"b"`},
		"a map":                         {items: carriesMap, template: readsMap, want: "S none"},
		"a map that a branch changes":   {items: carriesMap, template: readsMap, values: "kind: {value: b}, carrier: {default: '{}'}", want: "L y"},
		"a variable":                    {items: "{name: ha, type: bool}, {name: n, default: '4'}", template: assigns, want: "1"},
		"a variable that a branch sets": {items: "{name: ha, type: bool}, {name: n, default: '4'}", template: assigns, values: "ha: {value: '1'}", want: "6"},
		"replace":                       {items: "{name: a, default: x.y}", template: `repl{{ ConfigOption "a" | replace "." "-" }}`, want: "x-y"},
		"a password from the licence":   {items: fromLicence, template: `repl{{ ConfigOption "pw" }}`, settings: "license: {seed: {value: theirs}}", want: "theirs"},
		"a password in its place":       {items: fromLicence, template: `repl{{ ConfigOption "pw" }}`, settings: "license: {seed: {value: theirs}}, all: {pw: mine}", want: "mine"},
		"JSON in the licence":           {items: licenceJSON, template: ifMaps, settings: "license: {extras_maps_api_key: {value: k}}", want: "key k"},
		"JSON that the licence lacks":   {items: licenceJSON, template: ifMaps, want: "off "},
		"a partly random value is kept": {items: partlyRandom, template: `repl{{ ConfigOption "master" }}`, values: "master: {value: sk-old}", want: "sk-old"},
		"a decrypted password":          {items: "{name: pw, type: password}", template: `repl{{ ConfigOption "pw" }}`, values: "pw: {value: " + looksSealed + "}", want: looksSealed},
		"a file's default":              {items: "{name: logo, type: file, default: aGk=}", template: `repl{{ ConfigOptionData "logo" }}`, want: "hi"},
		"hidden and required":           {items: "{name: a, hidden: true, required: true}", template: `<repl{{ ConfigOption "a" }}>`, want: "<>"},
		"a read-only value is not pinned": {
			items: `{name: host}, {name: url, readonly: true, value: 'https://repl{{ ConfigOption "host" }}'}`, template: `repl{{ ConfigOption "url" }}`,
			values: "host: {value: new}, url: {value: 'https://old'}", want: "https://new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := convert(t, kots.Input{Files: releaseOf(c.items, c.template), Decrypted: true}, c.values)
			expect(t, "the text", outOf(t, result, c.settings), c.want)
		})
	}
}

func TestTheRandomPartOfAValueIsGenerated(t *testing.T) {
	output, err := rendered(t, convert(t, kots.Input{Files: releaseOf(partlyRandom, `repl{{ ConfigOption "master" }}`)}, ""))
	if err != nil {
		t.Fatal(err)
	}
	c := output.Credentials[0]
	expect(t, "the credential", []any{c.Field, c.Source, len(c.Uses)}, "[config.generated.master generate 1]")
}

func TestAPrivateKeyIsACredentialWhateverItsName(t *testing.T) {
	key := base64.StdEncoding.EncodeToString([]byte("-----BEGIN PRIVATE KEY-----\n"))
	result := convert(t, kots.Input{Files: releaseOf("{name: bundle, type: file}", `repl{{ ConfigOptionData "bundle" }}`)}, "bundle: {value: "+key+"}")
	expect(t, "its file", string(result.Files["credentials/all.bundle"]), "-----BEGIN PRIVATE KEY-----\n")
}

func TestWhatWouldBeAGuessIsListed(t *testing.T) {
	for template, want := range map[string]string{
		`repl{{ ConfigOption "carrier" }}`:                                                       "it uses a map, or its JSON",
		`repl{{ $a := dict }}repl{{ $b := dict "a" $a }}repl{{ $_ := set $a "k" "v" }}`:          "not yet in use",
		`repl{{ $a := dict }}repl{{ $_ := set $a "a" $a }}`:                                      "not yet in use",
		`repl{{ RandomString 8 Namespace }}`:                                                     "only with fixed arguments",
		`repl{{ ConfigOption "kind" | Base64Decode }}`:                                           "not fixed text",
		`repl{{ $a := ConfigOption "kind" }}` + strings.Repeat(`repl{{ $a = print $a $a }}`, 64): "too large",
	} {
		result := convert(t, kots.Input{Files: releaseOf(carriesMap, template)}, "")
		if len(result.Untranslated) != 1 || !strings.Contains(result.Untranslated.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", template, result.Untranslated, want)
		}
	}
}
