package render_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

const oneConfigMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

// billionLaughs has few bytes and many values.
func billionLaughs() string {
	text := "x-0: &a0 [x, x, x]\n"
	for level := 1; level < 20; level++ {
		text += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", level, level-1)
	}
	return text
}

func TestInputPastALimitIsRefused(t *testing.T) {
	largeAliases := "x-a: &a " + strings.Repeat("x", 50_000) + "\nx-b: [" + strings.Repeat("*a, ", 1000) + "]\n"
	nested := func(depth int) string { return "x-a: " + strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	const ten = "[1,2,3,4,5,6,7,8,9,10]"
	kustomization := func(resource string) project {
		return project{components: "- {name: app, kustomize: {path: app}}", manifests: resource, files: map[string]string{"app/kustomization.yaml": "resources: [all.yaml]"}}
	}
	for name, c := range map[string]struct {
		project
		want string
	}{
		"file size":            {project{extra: strings.Repeat("#", 32<<20)}, "install.yaml: the file is larger than 32 MiB"},
		"nesting":              {project{extra: nested(101)}, "nests deeper than 100 levels"},
		"keys":                 {project{extra: strings.Repeat("x-a: 1\n", 10_000)}, "more than 10000 keys"},
		"many aliases":         {project{extra: billionLaughs()}, "aliases expand to more than"},
		"large aliases":        {project{extra: largeAliases}, "aliases expand to more than"},
		"aliases in kustomize": {kustomization(oneConfigMap + billionLaughs()), "aliases expand to more than"},
		"aliases in values":    {project{template: oneConfigMap, files: map[string]string{"chart/values.yaml": largeAliases}}, "aliases expand to more than"},
		"aliases in output":    {project{template: oneConfigMap + largeAliases}, "32 MiB with its aliases expanded"},
		"nesting in output":    {project{template: oneConfigMap + nested(201)}, "deeper than 200 levels"},
		"a chart's file":       {project{template: strings.Repeat("#", 5<<20+1)}, "larger than Helm's limit of 5 MiB"},
		"template output":      {project{template: `{{ range until 33 }}{{ repeat 1048576 "#" }}{{ end }}`}, "write more than 32 MiB"},
		"one call":             {project{template: `{{ "x" | repeat 1000000 | repeat 1000000 }}`}, "repeat would write more than 32 MiB"},
		"a count":              {project{template: `{{ until 2000000000 }}`}, "until would count past 1000000"},
		"documents":            {project{template: "{{ range until 50001 }}\n---\na: b{{ end }}"}, "more than 50000 documents"},
		"expression cost": {project{manifests: oneConfigMap + "x: ${{ " + strings.Repeat(ten+".map(i, ", 8) + "1" + strings.Repeat(")", 8) + " }}"},
			"app/all.yaml:4:4: x: the expression costs more than the limit"},
	} {
		t.Run(name, func(t *testing.T) { c.refused(t, c.want) })
	}
}

func TestARefusalLeavesNothingRunningAndHarmsNoOtherRender(t *testing.T) {
	t.Setenv(limit.StepsVariable, "20000")
	const (
		ten    = "[0,1,2,3,4,5,6,7,8,9]"
		costly = `"${{ string(` + ten + ".map(a, " + ten + `.map(b, a + b)).size()) }}"`
	)
	var fields, entries strings.Builder
	for i := range 100 {
		fmt.Fprintf(&fields, "f%d: {type: string, default: %s}\n", i, costly)
		fmt.Fprintf(&entries, "f%d: %s\n", i, costly)
	}
	data := "data:\n" + indented(entries.String(), 2)
	for name, p := range map[string]project{
		"a template":       {template: `{{ range 1000000000000 }}{{ end }}`},
		"a chart's values": {template: oneConfigMap, values: entries.String()},
		"manifests":        {manifests: oneConfigMap + data},
		"defaults":         {manifests: oneConfigMap, fields: fields.String()},
		"a patch":          {manifests: oneConfigMap, extra: "patches:\n- patch:\n" + indented(oneConfigMap+data, 4)},
	} {
		t.Run(name, func(t *testing.T) {
			// The bubble fails the test if a goroutine that a render started is still there at its end.
			synctest.Test(t, func(t *testing.T) {
				beside := make(chan error, 1)
				go func() {
					_, err := project{template: "{{ range 15000 }}{{ end }}" + oneConfigMap}.try(t)
					beside <- err
				}()
				if _, err := p.try(t); !problem.Is(err, limit.ErrExceeded) {
					t.Errorf("got %.300v", err)
				}
				noError(t, <-beside)
			})
		})
	}
}

func FuzzLoadAndRender(f *testing.F) {
	const consumer = `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, env: [{name: A, value: "${{ config.a }}"}]}]}}`
	for _, seed := range [][2]string{
		{"a: {type: secret, default: {generate: {length: 8}}, renamedFrom: [b]}", "b: {secretRef: {name: n, key: k}}"},
		{"a: {type: string, enum: [x, z], default: '${{ config.b + \"\" }}'}\nb: {type: string, format: hostname, when: 'true'}", "b: &x x\na: *x"},
		{"a: {type: integer, minimum: 1}\nl: {type: array, key: id, items: {fields: {id: {type: string}, s: {type: basicAuth}}}}", "a: 0x1\nl: [{id: i, s: {username: u, password: p}}]"},
		{"a: {type: boolean}\ng: {fields: {t: {type: tls, dnsNames: [a]}, r: {type: registry, pullSecret: true}, m: {type: map}}}", "a: yes\ng: {t: {certificate: {issuerRef: {name: i}}}, r: {fromEnv: X}, m: {k: v}}"},
		{"a: {type: secret, pattern: '^a'}\np: {type: secret, parts: [k, l]}", "a: {externalSecret: {secretStoreRef: {name: s}, key: k}}\np: {workloadIdentity: {aws: {roleARN: r}}}"},
	} {
		f.Add(seed[0], seed[1], "patches: [{target: {kind: Pod}, patch: [{op: add, path: /a, value: 1}]}]")
	}
	f.Fuzz(func(t *testing.T, fields, settings, extra string) {
		p := project{fields: fields, settings: settings, extra: extra, manifests: consumer}
		if marker.Appears(fields + settings + extra) {
			return
		}
		result, err := p.try(t)
		if err == nil && marker.Appears(rendering{Result: result, t: t}.text()) || err != nil && (err.Error() == "" || marker.Appears(err.Error())) {
			t.Errorf("a marker is in the output or the error, or the error is empty: %v", err)
		}
	})
}
