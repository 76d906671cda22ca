package kots_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"text/template"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/migrate/kots"
)

// Whatever it is given, it must not panic, and the files that it writes must parse.
func FuzzConvert(f *testing.F) {
	const values = "kind: ConfigValues\nspec: {values: {tls_key: {value: S0VZ}, use_tls: {value: '1'}, db_password: {valuePlaintext: x}}}"
	for _, name := range []string{"config.yaml", "chart.yaml", "tls.yaml"} {
		data, err := os.ReadFile("testdata/release/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, []byte(values))
	}
	f.Add([]byte("apiVersion: kots.io/v1beta1\nkind: HelmChart\n"), []byte(values))
	f.Add([]byte("apiVersion: kots.io/v1beta1\nkind: Config\nspec: {groups: [{items: [{name: a, default: 'repl{{ ConfigOption \"a\" }}'}, 1]}, x]}"), []byte(values))
	f.Add([]byte(`{apiVersion: kots.io/v1beta1, kind: Application, metadata: {name: a}, spec: {icon: "https://a.test/i.png", releaseNotes: n,
  allowRollback: true, additionalImages: [a:1], additionalNamespaces: [b], statusInformers: ['deployment/repl{{ Namespace }}']}}
---
{apiVersion: troubleshoot.sh/v1beta2, kind: Preflight, spec: {analyzers: [
  {clusterVersion: {outcomes: [{fail: {when: "< 1.29.0", message: old}}, {warn: {when: "< 1.31.0"}}, {pass: {}}]}},
  {nodeResources: {checkName: n, filters: {cpuCapacity: "2"}, outcomes: [{fail: {when: "min(memoryCapacity) < 8Gi"}}, {warn: {when: "count() < 3"}}]}},
  {distribution: {outcomes: [{fail: {when: "== kind"}}]}}, {storageClass: {storageClassName: s}}]}}`), []byte(values))
	f.Fuzz(func(t *testing.T, release, values []byte) {
		result, err := kots.Convert(kots.Input{Files: fstest.MapFS{"a.yaml": {Data: release}}, Values: values})
		if err != nil {
			return
		}
		if app, err := config.ParseApplication("app.yaml", result.Files["app.yaml"]); app == nil {
			t.Fatal(err)
		}
		if installation, err := config.ParseInstallation("install.yaml", result.Files["install.yaml"]); installation == nil {
			t.Fatal(err)
		}
	})
}

// A template is either listed, or gives what Go's own engine makes of it.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"", "0123456789", "each byte picks a rule of the grammar", "111\x05\x06\x00\x03\x01\x06 and longer ones make deeper templates", "010\x06\x01\x06\x04\x02\x05 with branches in them"} {
		f.Add([]byte(seed))
	}
	const items = `{name: host, default: web}, {name: port, default: "80"}, {name: note}, {name: pw, type: password}, {name: tls, type: bool, default: "0"},
      {name: cdn, default: edge, when: 'repl{{ ConfigOptionEquals "tls" "1" }}'}`
	f.Fuzz(func(t *testing.T, choices []byte) {
		g := &grammar{choices}
		options, given := map[string]string{"host": "web", "port": "80", "tls": "0", "cdn": "edge"}, ""
		for _, pair := range [][2]string{{"tls", "1"}, {"pw", "hunter2"}, {"note", "A b"}} {
			if g.pick("", "set") != "" {
				options[pair[0]], given = pair[1], given+fmt.Sprintf("%s: {value: %q}, ", pair[0], pair[1])
			}
		}
		source := g.expand("x repl{{ $v := TEXT }}BODY", 0)
		var want strings.Builder
		if err := template.Must(template.New("").Delims("repl{{", "}}").Funcs(kotsFunctions(options)).Parse(source)).Execute(&want, nil); err != nil {
			t.Fatal(err)
		}
		if result := convert(t, kots.Input{Files: releaseOf(items, source)}, given); len(result.Untranslated) == 0 {
			expect(t, source+" with "+given, outOf(t, result, ""), want.String())
		}
	})
}

// A grammar makes a well-typed template of any bytes.
type grammar struct{ choices []byte }

func (g *grammar) pick(among ...string) string {
	if len(g.choices) == 0 {
		return among[0]
	}
	choice := g.choices[0]
	g.choices = g.choices[1:]
	return among[int(choice)%len(among)]
}

func (g *grammar) expand(text string, depth int) string {
	// The first of each has an end.
	rules := map[string][]string{
		"BODY": {"repl{{ $v }}", "BODY BODY", "repl{{ TEXT }}", "repl{{ TEST }}", "repl{{ NUMBER }}", "repl{{ $v = TEXT }}BODY", "repl{{ if TEST }}BODYrepl{{ else }}BODYrepl{{ end }}", "repl{{ if TEXT }}BODYrepl{{ end }}"},
		"ITEM": {`"host"`, `"port"`, `"note"`, `"pw"`, `"tls"`, `"cdn"`},
		"TEXT": {
			"(ConfigOption ITEM)", `""`, `"1"`, `"true"`, `"a$"`, "(ternary TEXT TEXT TEST)", "(default TEXT TEXT)", `(printf "%s:%d" TEXT NUMBER)`, "(print TEXT TEXT)", "(print NUMBER NUMBER TEXT TEST)",
			"(Base64Encode TEXT)", "(ToLower TEXT)", `(dig "k" TEXT (dict "k" TEXT))`, "(or TEXT TEXT)",
		},
		"TEST":   {`(ConfigOptionEquals ITEM "1")`, "true", "false", "(not TEST)", "(and TEST TEST)", "(or TEST TEST)", "(eq TEXT TEXT)", "(ne TEXT TEXT)", "(empty TEXT)", "(ParseBool TEXT)", "(hasPrefix TEXT TEXT)", "(not (and TEST TEXT))"},
		"NUMBER": {"2", `(ConfigOption "port" | ParseInt)`, "(Mult NUMBER NUMBER)", "(ternary NUMBER NUMBER TEST)"},
	}
	return regexp.MustCompile("BODY|ITEM|TEXT|TEST|NUMBER").ReplaceAllStringFunc(text, func(symbol string) string {
		if depth > 3 {
			return g.expand(rules[symbol][0], depth)
		}
		return g.expand(g.pick(rules[symbol]...), depth+1)
	})
}

func kotsFunctions(options map[string]string) template.FuncMap {
	return template.FuncMap{
		"ConfigOption":       func(name string) string { return options[name] },
		"ConfigOptionEquals": func(name, value string) bool { return options[name] == value },
		"Base64Encode":       func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"ToLower":            strings.ToLower,
		"ParseBool":          func(text string) bool { value, _ := strconv.ParseBool(text); return value },
		"ParseInt":           strconv.Atoi,
		"Mult":               func(a, b int) int { return a * b },
		"ternary":            func(yes, no any, test bool) any { return map[bool]any{true: yes, false: no}[test] },
		"default":            func(fallback, text string) string { return cmp.Or(text, fallback) },
		"empty":              func(text string) bool { return text == "" },
		"hasPrefix":          func(prefix, text string) bool { return strings.HasPrefix(text, prefix) },
		"dict":               func(key, value string) map[string]string { return map[string]string{key: value} },
		"dig":                func(key, _ string, from map[string]string) string { return from[key] },
	}
}
