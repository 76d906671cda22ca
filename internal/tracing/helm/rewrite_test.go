package helm

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"text/template/parse"
	"time"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

func chartOf(t *testing.T, template string) *Chart {
	t.Helper()
	c, err := Load(fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		"values.yaml":      {Data: []byte("{range: 1, repeat: 2, keys: {a: 1}, list: [x, z], text: \"a\\nb\"}")},
		"templates/a.yaml": {Data: []byte(template)},
	}, ".")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func release() Release { return Release{Name: "r", KubeVersion: "1.34.0"} }

// awkwardTemplates have rewritten words where a scanner could misread them.
func awkwardTemplates() []string {
	return []string{
		"a:{{ range .Values.list }}\n - {{ . }}{{ end }}",
		"a: {{- range $i, $x := .Values.list -}}\n  {{ $i }}{{ else }}none{{ end }}",
		"a: {{range until 5}}{{if eq . 1}}{{continue}}{{else if eq . 3}}{{break}}{{end}} {{.}}{{end}}",
		`a: {{ range list "}}" "-}}" }}{{ . }}{{ end }}`,
		"a: {{ range list `range }}` '}' }} {{ . }}{{ end }}",
		`a: range {{/* range " }} repeat */}}{{- /* it's */ -}} {{ .Values.range }} {{ $range := .Values.repeat }}{{ $range }}`,
		`a: {{ repeat 3 "x" }} {{ "z" | repeat (add 1 1 | int) | upper }} {{ repeat 2 (repeat 2 ")|") -}} .`,
		`a: |{{ .Values.text | nindent (int .Values.repeat) }}{{ "\n" }}{{ indent (len "ab") .Values.text }}{{ nindent 2 "c" }}`,
		`a: {{ range keys .Values.keys }}{{ . }}{{ end }} {{ (keys .Values.keys) | len }} {{ gt now.Year 2000 }}`,
		`a: {{ range $i := until 100 }}{{ $i }}{{ end }} {{ until (int .Values.repeat) }} {{ 3 | until | len }} {{ until -2 }} {{ until 000 }}`,
		`a: {{ until 1e3 | len }} {{ repeat 3.0 "a" }}`,
		`a: {{ lookup "v1" "Secret" "n" "s" | toJson }} {{ lookup "v1" "Secret" "" "" | toJson }}`,
		`a: {{ .Values.missing }} {{ .Values.range | }} {{ .Values.list -}} . {{ .Values.missing | quote }} {{ toYaml nil }} {{ cat nil 1 }}`,
		`a: {{ .Values.missing | toJson }} {{ toString .Values.keys }} {{ (deepCopy .Values).range }} {{ default print "" }} {{ 1.5 }}`,
		`a: {{ .Chart.Name }} {{ .Files.Get "none" | len }} {{ len .Files.AsConfig }} {{ toJson .Chart }}`,
		"{{- define \"d\" -}}\n {{ include \"e\" . }} \n{{- end -}}\n{{ define \"e\" }} {{ . }} {{ end }}a: [{{ template \"d\" upper \"b\" }}] {",
		`{{ define "d" }}first {{ . }}{{ end }}{{ define "d" }} {{/* blank, so the first stays */}} {{ end }}a: {{ template "d" 1 }}`,
		`a: {{ block "b" toJson .Values.list }}{{ range list }}{{ else }}{{ . }}{{ end }}{{ end }}`,
		`a: {{ if false }}{{ else if $x := upper "x" }}{{ $x = lower $x }}{{ $x }}{{ else }}{{ end }}{{ with 0 }}{{ else with 2 }}{{ . }}{{ end }}`,
		`a: {{ tpl "plain <no value>" . }} {{ tpl "" . }} {{ . | tpl "{{ .Values.range }}" | quote }} {{ tpl "{{ . }}" nil }}.`,
		`a: {{ tpl "{{ define \"t\" }}{{ . }}!{{ end }}{{ tpl \"{{ include ` + "`t`" + ` 1 }}\" . }}" . }} {{ tpl "{{/* */}}" . }}.`,
		`a: {{ merge (dict "a" (dict "b" 1)) (dict "a" (dict "c" 2)) nil (dict "d" 3) }} {{ mergeOverwrite nil .Values.keys (dict "a" 2) }}`,
		`a: {{ mustMerge (dict) }} {{ mustMergeOverwrite (dict "a" 0) .Values.keys }} {{ $d := dict }}{{ $_ := set $d "d" $d }}{{ len (merge (dict) $d) }}`,
		`a: {{ seq 3 }} {{ seq 2 4 }} {{ seq 9 -3 1 }} {{ untilStep 0 9 4 }} {{ untilStep 0 9 0 }} {{ wrapWith 2 "|" "abc de" }} {{ join "," nil }}.`,
		`a: {{ split "." "a.b" }} {{ splitn "." 2 "a.b.c" }} {{ splitList "" "ab" }} {{ regexSplit "b" "abc" -1 }} {{ regexFindAll "." "ab" 1 }}`,
		`a: {{ mustRegexSplit "b" "abc" -1 }} {{ mustRegexFindAll "." "ab" -1 }} {{ replace "" "-" "ab" }} {{ squote 1 2 }} {{ uniq (list 1 1) }}`,
		`a: {{ regexReplaceAll "(a)" "ab" "$1$1" }} {{ regexReplaceAllLiteral "a" "ab" "$1" }} {{ mustRegexReplaceAll "a" "ab" "c" }}`,
		`a: {{ mustRegexReplaceAllLiteral "a" "ab" "c" }} {{ printf "%5d|%[1]*[2]s|%%" 3 "x" }} {{ println 1 2 | trim }} {{ (fromYaml "b: 1").b }}`,
		`a: {{ date "2006-01" 86400 }} {{ date_in_zone "15" 0 "UTC" }} {{ htmlDate 0 }} {{ htmlDateInZone (toDate "2006" "2001") "UTC" }}`,
		`a: {{ durationRound "26h" }} {{ ago "x" }} {{ values .Values.keys }} {{ shuffle "aa" }} {{ randInt 3 4 }} {{ len uuidv4 }}`,
		`a: {{ sha1sum "a" }} {{ "a\nb" | sha256sum }} {{ sha512sum "" }} {{ urlquery "a b" 1 }} {{ urlquery .Values.missing }}`,
		`a: {{ randAlpha 1 | len }} {{ randAlphaNum 2 | len }} {{ randAscii 3 | len }} {{ randNumeric 4 | len }} {{ randBytes 3 | len }}`,
		`{{ define "d" }}{{ range . }}{{ . }}{{ end }}{{ end }}a: {{ include "d" .Values.list }}`,
	}
}

func TestRewritesLeaveWhatHelmRenders(t *testing.T) {
	for _, template := range awkwardTemplates() {
		c := chartOf(t, template)
		values, err := chartutil.ToRenderValues(c.chart, nil, chartutil.ReleaseOptions{}, nil)
		want, helmErr := engine.Render(c.chart, values)
		got, ourErr := c.Render(t.Context(), release())
		if err := errors.Join(err, helmErr, ourErr); err != nil {
			t.Errorf("%s: %v", template, err)
		} else if want := want["c/templates/a.yaml"] + "\n"; got[0].Text != want {
			t.Errorf("%s: got %q, and Helm renders %q", template, got[0].Text, want)
		}
	}
}

func TestALoopEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := chartOf(t, "{{ range 1000000000000 }}{{ end }}").Render(ctx, release()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKeysAreRealWhereAMockWouldNotDo(t *testing.T) {
	r := release()
	r.Rewrites = Rewrites{MockKeys: true, Pins: NewPins(time.Now())}
	for template, isReal := range map[string]bool{
		`{{ (genSelfSignedCertWithKey "a" nil nil 1 (genCA "a" 1).Key).Cert }}`:                   true,
		`{{ (genCA "` + marker.NewTable(marker.First).Add("a", recipe.Segment{}) + `" 1).Cert }}`: true,
		`{{ genPrivateKey "ecdsa" }}`:                                   true,
		`{{ (genSignedCert "a" nil (list "a") 1 (genCA "a" 1)).Cert }}`: false,
		`{{ genPrivateKey "rsa" }}`:                                     false,
	} {
		documents, err := chartOf(t, template).Render(t.Context(), r)
		if err != nil || strings.Contains(documents[0].Text, "\npinned\n") == isReal {
			t.Errorf("%s: got %v, %v", template, documents, err)
		}
	}
}

func parses(template string) bool {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(template, "", "", map[string]*parse.Tree{})
	return err == nil
}

func FuzzRewrittenTemplatesStillParse(f *testing.F) {
	for _, template := range slices.Concat(awkwardTemplates(), []string{"{{ range", `{{ repeat 1 "`, "{{/*", "{{ keys ( }}"}) {
		f.Add(template)
	}
	rewrites := Rewrites{Markers: marker.NewTable(marker.First), Pins: NewPins(time.Now()), MockKeys: true}
	f.Fuzz(func(t *testing.T, template string) {
		if edited := string(prepare("a", []byte(template)).rewrite(rewrites)); parses(template) && !parses(edited) {
			t.Errorf("%q became %q", template, edited)
		}
	})
}
