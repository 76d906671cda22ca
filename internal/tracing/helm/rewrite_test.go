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
	r.Rewrites = Rewrites{MockKeys: true, Pinned: true}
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
	replacements := Rewrites{Pinned: true, MockKeys: true}.replacements(time.Now())
	f.Fuzz(func(t *testing.T, template string) {
		if edited := string(rewritten([]byte(template), scan(template), replacements)); parses(template) && !parses(edited) {
			t.Errorf("%q became %q", template, edited)
		}
	})
}
