package render_test

import (
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func evaluating(spec string) project {
	return project{manifests: thing(spec), fields: `
url: {type: string, default: "https://${{ config.host }}:${{ config.port }}"}
host: {type: string}
port: {type: integer, default: 443}
ratio: {type: number}
debug: {type: boolean}
unset: {type: string}
off: {when: "!config.debug", fields: {a: {type: string, default: a}}}
labels: {type: map}
token: {type: secret}
login: {type: basicAuth}
teams:
  type: array
  items:
    fields:
      name: {type: string}
      title: {type: string, default: "${{ item.name }} on ${{ config.host }}"}
      members: {type: array, items: {fields: {id: {type: string}, mail: {type: string, default: "${{ item.id }}@x"}}}}`, settings: `
host: 0123
ratio: 1.50
debug: yes
off: {a: ignored}
labels: {a: on}
token: {secretRef: {name: mine, key: k}}
login: {username: ann, secretRef: {name: db}}
teams: [{name: ops, members: [{id: bo}]}]`}
}

func TestAnExpressionGivesItsValue(t *testing.T) {
	for spec, want := range map[string]string{
		"v: ${{ config.host }}":                            `v: "0123"`,
		"v: ${{ config.port }}":                            "v: 443",
		"v: ${{ config.ratio }}":                           "v: 1.5",
		"v: ${{ config.debug }}":                           "v: true",
		"v: ${{ config.labels }}":                          `v: {a: "on"}`,
		"v: ${{ config.url }}/a":                           "v: https://0123:443/a",
		"v: ${{ config.teams }}":                           "v: [{name: ops, title: ops on 0123, members: [{id: bo, mail: bo@x}]}]",
		"v: $${{ config.host }}":                           "v: ${{ config.host }}",
		`v: '${{ {"a": {"b": "}}"}} }}'`:                   `v: {a: {b: "}}"}}`,
		"${{ app.name }}: ${{ app.version }}":              `demo: "1.10"`,
		"v: ${{ installation.namespace }}":                 "v: apps",
		"v: ${{ 'apps/v1' in cluster.apiVersions }}":       "v: true",
		"v: ${{ config.unset }}\nw: 1":                     "w: 1",
		"v: [a, '${{ config.off.a }}']":                    "v: [a]",
		"v: ${{ has(config.off.a) }}":                      "v: false",
		"v: ${{ config.login.username }}":                  "v: ann",
		"v: ${{ source(config.login) }}":                   "v: secretRef",
		"v: ${{ secretName(config.login) }}":               "v: db",
		"v: ${{ secretKey(config.token) }}":                "v: k",
		"v: ${{ serviceAccountName(config.token) }}\nw: 1": "w: 1",
		"v: ${{ base64('a?') + urlescape('a b/') }}":       "v: YT8=a%20b%2F",
	} {
		t.Run(spec, func(t *testing.T) { evaluating(spec).render(t).has(want, "Thing/app", "spec") })
	}
}

func TestABadExpressionIsExplained(t *testing.T) {
	const opaque = "a credential cannot be compared, measured or taken apart"
	for expression, want := range map[string]string{
		"${{ config.hots }}":                         `did you mean "host"?`,
		"${{ confg.host }}":                          `did you mean "config"?`,
		"${{ base46(config.host) }}":                 `did you mean "base64"?`,
		"${{ config.port + 'a' }}":                   "no matching overload",
		"${{ config.host":                            "is not closed",
		"a${{ config.unset }}":                       "reads config.unset, which has no value",
		"a${{ config.labels }}":                      "is not a single value",
		"${{ config.debug ? 1 : 2 }}":                "quote this",
		"${{ source(config.host) }}":                 "not a credential",
		"${{ config.token == 'a' }}":                 opaque,
		"${{ size(config.token) }}":                  opaque,
		"${{ sha256(config.token) < 'a' }}":          opaque,
		"${{ config.login.password.trim() }}":        opaque,
		"${{ config.labels[config.token] }}":         opaque,
		"${{ [config.token].all(t, t != 'a') }}":     opaque,
		"${{ 'a' in [config.token].map(t, t) }}":     opaque,
		"${{ ['a'].map(t, config.token)[0] < 'b' }}": opaque,
	} {
		t.Run(expression, func(t *testing.T) { evaluating("v: "+expression).refused(t, "app/all.yaml:7:", want) })
	}
}

func TestAFunctionOfACredentialIsComputedInTheCluster(t *testing.T) {
	p := evaluating("")
	p.manifests = podWith(`
env:
  - {name: BASE64, value: "${{ base64(config.token) }}"}
  - {name: SHA256, value: "${{ sha256(config.token) }}"}
  - {name: URL, value: "pg://u:${{ urlescape(config.token) }}@db/app"}
  - {name: CHOSEN, value: "${{ config.debug ? config.token : 'other' }}"}
  - {name: HTPASSWD, value: "${{ htpasswd('ann', config.token) }}"}`)
	env := withoutHelpers(p.render(t).containers(secrets{"mine": {"k": "a b"}}))["Pod/app/main"].Env
	noError(t, bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(env["HTPASSWD"], "ann:")), []byte("a b")))
	delete(env, "HTPASSWD")
	same(t, env, map[string]string{
		"BASE64": "YSBi", "SHA256": "c8687a08aa5d6ed2044328fa6a697ab8e96dc34291e8c2034ae8c38e6fcc6d65", "URL": "pg://u:a%20b@db/app", "CHOSEN": "a b",
	})
}

func TestAnOperatorsTextStaysText(t *testing.T) {
	components := map[string]project{
		"tpl":       {template: thing("v: {{ tpl .Values.v . | quote }}"), values: "v: ${{ config.text }}"},
		"unquoted":  {template: thing("v: {{ .Values.v }}"), values: "v: ${{ config.text }}"},
		"toYaml":    {template: thing("{{- tpl (toYaml .Values) . | nindent 2 }}"), values: "v: ${{ config.text }}"},
		"a default": {template: thing("v: {{ tpl .Values.v . }}"), values: "v: ${{ config.copy }}"},
		"an item":   {template: thing("v: {{ tpl (first .Values.v).text . }}"), values: "v: ${{ config.items }}"},
		"a map":     {template: thing("v: {{ tpl .Values.v.a . }}"), values: "v: ${{ config.labels }}"},
		"manifests": {manifests: thing("v: ${{ config.text }}")},
	}
	for name, p := range components {
		for _, text := range []string{`{{ fail "ran" }}`, "a\n  added: true", "a\n---\nkind: Added", "a\rb", "${{ app.name }}"} {
			t.Run(name+" "+text, func(t *testing.T) {
				p.fields = "text: {type: string}\ncopy: {type: string, default: '${{ config.text }}'}\nlabels: {type: map}\nitems: {type: array, items: {fields: {text: {type: string}}}}"
				p.settings = strings.ReplaceAll("text: T\nlabels: {a: T}\nitems: [{text: T}]", "T", asJSONText(text))
				r := p.render(t)
				r.has("v: "+asJSONText(text), "Thing/app", "spec")
				same(t, r.names(), []string{"Thing/app"})
			})
		}
	}
}

func TestTwoOfAnOperatorsTextsCannotJoinIntoATemplate(t *testing.T) {
	r := project{
		fields: "a: {type: string}\nb: {type: string}", settings: "a: x{\nb: '{ fail 1 }}'",
		values: "v: ${{ config.a }}${{ config.b }}", template: thing("v: {{ tpl .Values.v . | quote }}"),
	}.render(t)
	r.has("v: x{{ fail 1 }}", "Thing/app", "spec")
}

func TestAVendorsOwnTemplateInAValueStillRuns(t *testing.T) {
	r := project{
		fields: "a: {type: string}", settings: "a: '{{ 1 }}'",
		values: "v: '{{ .Release.Name }} ${{ config.a }}'", template: thing("v: {{ tpl .Values.v . | quote }}"),
	}.render(t)
	r.has("v: app {{ 1 }}", "Thing/app", "spec")
}

func TestLinesOfAnOperatorsTextStayInsideAFile(t *testing.T) {
	r := project{
		fields: "a: {type: string}", settings: `a: "one\ntwo: 2"`, values: "v: ${{ config.a }}",
		template: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  app.yaml: |\n    motd: {{ .Values.v }}\n  motd: {{ .Values.v | quote }}",
	}.render(t)
	r.has(`{app.yaml: "motd: \"one\\ntwo: 2\"\n", motd: "one\ntwo: 2"}`, "ConfigMap/app", "data")
}

func TestALoopGoesThroughAMapInTheOrderOfItsKeys(t *testing.T) {
	p := project{
		fields:    "m: {type: map}",
		settings:  "m: {e: v, b: v, g: v, a: v, f: v, c: v, h: v, d: v, i: v}",
		manifests: thing(`"${{ config.m.map(k, k + {'z': 1, 'x': 2, 'y': 3}.filter(j, j != 'y').join('')).join(' ') }}"`),
	}
	result, err := p.try(t)
	if err != nil {
		t.Fatal(err)
	}
	if text := (rendering{Result: result, t: t}).text(); !strings.Contains(text, "axz bxz cxz dxz exz fxz gxz hxz ixz") {
		t.Errorf("got %s", text)
	}
}
