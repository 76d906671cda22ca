package render_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/render"
)

// holding is a project with one credential, config.c.
func holding(declaration, setting string) project {
	return project{fields: "c: {type: " + declaration + "}", settings: "c: " + setting, manifests: podWith(""), outside: map[string]string{"VAR": "from env", "./file": "line\r\n"}}
}

func TestAnInlineValueIsKeptAsTypedInItsOwnSecret(t *testing.T) {
	type data = map[string]string
	const docker = `{"auths":{"r.io":{"username":"u","password":"p","auth":"dTpw"}}}`
	login := data{".dockerconfigjson": docker, "server": "r.io", "username": "u", "password": "p"}
	type test struct {
		declaration, setting, secretType string
		want                             data
	}
	tests := []test{
		{"secret", `{value: " a\"b: #c\\d\n"}`, "Opaque", data{"value": " a\"b: #c\\d\n"}},
		{"secret", "{fromEnv: VAR}", "Opaque", data{"value": "from env"}},
		{"secret", "{fromFile: ./file}", "Opaque", data{"value": "line\r\n"}},
		{"secret, parts: [a, b]", "{a: 1, b: 2}", "Opaque", data{"a": "1", "b": "2"}},
		{"basicAuth", "{username: ann, fromEnv: VAR}", "kubernetes.io/basic-auth", data{"username": "ann", "password": "from env"}},
		{"tls", "{cert: C, key: K, ca: A}", "kubernetes.io/tls", data{"tls.crt": "C", "tls.key": "K", "ca.crt": "A"}},
		{"registry", "{server: r.io, username: u, password: p}", "kubernetes.io/dockerconfigjson", login},
		{"registry", "'" + docker + "'", "kubernetes.io/dockerconfigjson", login},
	}
	for _, text := range []string{"0123", "0189", "1e3", "12345678", "0x1F", "1_000", "1.10", "yes", "N", "a,b", "${{ app.name }}"} {
		tests = append(tests, test{"secret", text, "Opaque", data{"value": text}})
	}
	for _, test := range tests {
		t.Run(test.setting, func(t *testing.T) {
			r := holding(test.declaration, test.setting).render(t)
			name := r.credential("config.c").Secret
			same(t, r.secretData(name), test.want)
			r.has(test.secretType, "Secret/"+name, "type")
		})
	}
}

func TestNoInlineRefusesEveryInlineSource(t *testing.T) {
	for _, setting := range []string{canary, "{fromEnv: VAR}", "{fromFile: ./file}"} {
		p := holding("secret", setting)
		p.options.NoInline = true
		p.refused(t, "install.yaml:6:6: config.c: is inline", "secretRef")
	}
}

func TestAControllerIsAskedToWriteTheSecret(t *testing.T) {
	for name, test := range map[string]struct{ declaration, setting, kind, spec string }{
		"one value": {"secret", "{externalSecret: {secretStoreRef: {name: s}, key: db, property: pw}}", "ExternalSecret",
			"{secretStoreRef: {name: s, kind: SecretStore}, target: {name: NAME}, data: [{secretKey: value, remoteRef: {key: db, property: pw}}]}"},
		"parts": {"basicAuth", "{externalSecret: {secretStoreRef: {name: s, kind: ClusterSecretStore}, key: db, properties: {password: pw}}}", "ExternalSecret",
			`{secretStoreRef: {name: s, kind: ClusterSecretStore}, target: {name: NAME, template: {type: kubernetes.io/basic-auth, mergePolicy: Merge}},
			data: [{secretKey: password, remoteRef: {key: db, property: pw}}, {secretKey: username, remoteRef: {key: db, property: username}}]}`},
		"a generator's auth": {"registry", "{externalSecret: {generatorRef: {kind: QuayAccessToken, name: g}, server: a.test}}", "ExternalSecret",
			`{target: {name: NAME, template: {type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: '{{ dict "auths" (dict "a.test" (dict "auth" .auth)) | toJson }}'}}},
			dataFrom: [{sourceRef: {generatorRef: {apiVersion: generators.external-secrets.io/v1alpha1, kind: QuayAccessToken, name: g}}}]}`},
		"a generator's value": {"secret", "{externalSecret: {generatorRef: {kind: GithubAccessToken, name: g}, property: token}}", "ExternalSecret",
			`{target: {name: NAME, template: {type: Opaque, data: {value: "{{ .token }}"}}},
			dataFrom: [{sourceRef: {generatorRef: {apiVersion: generators.external-secrets.io/v1alpha1, kind: GithubAccessToken, name: g}}}]}`},
		"a certificate": {`tls, dnsNames: ["${{ app.name }}.example.com", 192.0.2.1]`, "{certificate: {issuerRef: {name: i, kind: ClusterIssuer}}}", "Certificate",
			"{secretName: NAME, issuerRef: {name: i, kind: ClusterIssuer}, dnsNames: [demo.example.com], ipAddresses: [192.0.2.1]}"},
	} {
		t.Run(name, func(t *testing.T) {
			r := holding(test.declaration, test.setting).render(t)
			secret := r.credential("config.c").Secret
			r.has(strings.ReplaceAll(test.spec, "NAME", secret), test.kind+"/"+secret, "spec")
			same(t, r.names(), []string{test.kind + "/" + secret, "Pod/app"})
		})
	}
}

func TestAGeneratorsSettingsAreChecked(t *testing.T) {
	const generator = "generatorRef: {kind: ACRAccessToken, name: g}"
	holding("registry", "{externalSecret: {"+generator+"}}").refused(t, "server", "registry.example.com")
	holding("registry", "{externalSecret: {"+generator+`, server: 'a" }}'}}`).refused(t, "must be the registry")
	holding("secret", "{externalSecret: {"+generator+", key: k}}").refused(t, "takes the place of secretStoreRef and key")
	holding("secret", "{externalSecret: {"+generator+", property: 'a | b'}}").refused(t, "cannot be one of its outputs")
	holding("secret", "{externalSecret: {generatorRef: {kind: UUID, name: g}}}").refused(t, "no output named password", "it has uuid")
	holding("registry", "{externalSecret: {generatorRef: {kind: GithubAccessToken, name: g}, server: a.test}}").refused(t, "it has token")
	holding("secret", "{externalSecret: {key: k}}").refused(t, "secretStoreRef")
}

// These names are in users' clusters. If this test fails, the change is wrong.
func TestTheNamesOfLanyardsSecretsNeverChange(t *testing.T) {
	r := project{manifests: podWith(`env: [{name: A, value: "${{ config.cloud }}"}]`), fields: `
sessionKey: {type: secret, default: {generate: {}}}
db: {fields: {login: {type: basicAuth}}}
sso: {type: array, key: id, items: {fields: {id: {type: string}, secret: {type: secret}}}}
tls: {type: tls, dnsNames: [a]}
cloud: {type: secret}
aFieldWhoseNameIsFarTooLongToFitIntoTheNameOfASecret: {type: secret}`, settings: `
db: {login: {username: u, password: p}}
sso: [{id: Git.Hub, secret: {externalSecret: {secretStoreRef: {name: s}, key: k}}}]
tls: {certificate: {issuerRef: {name: i}}}
cloud: {workloadIdentity: {aws: {}}}
aFieldWhoseNameIsFarTooLongToFitIntoTheNameOfASecret: x`}.render(t)
	var got []string
	for _, c := range r.Credentials {
		got = append(got, c.Secret+c.ServiceAccount)
	}
	same(t, got, []string{
		"demo-a-field-whose-name-is-far-too-long-to-fit-inline-06b90a87",
		"demo-cloud-account-1d033e6f",
		"demo-db-login-inline-e9fad6af",
		"demo-session-key-generated-b28ad6fa",
		"demo-sso-git-hub-secret-external-8a3f83ce",
		"demo-tls-certificate-42270b3b",
	})
}

func TestARenamedFieldKeepsItsSecretAndTakesItsOldSetting(t *testing.T) {
	const item = "{type: array, key: id, items: {fields: {id: {type: string}, c: {type: secret}}}"
	for name, test := range map[string]struct{ before, after, old, current string }{
		"a field":      {"a: {type: secret}", "b: {type: secret, renamedFrom: [a]}", "a: x", "b: x"},
		"twice":        {"a: {type: secret}", "c: {type: secret, renamedFrom: [a, b]}", "a: x", "c: x"},
		"into a group": {"a: {type: secret}", "g: {fields: {b: {type: secret, renamedFrom: [a]}}}", "a: x", "g: {b: x}"},
		"out of one":   {"g: {fields: {a: {type: secret}}}", "b: {type: secret, renamedFrom: [g.a]}", "g: {a: x}", "b: x"},
		"within one":   {"g: {fields: {a: {type: secret}}}", "g: {fields: {b: {type: secret, renamedFrom: [g.a]}}}", "g: {a: x}", "g: {b: x}"},
		"a group":      {"g: {fields: {a: {type: secret}}}", "h: {renamedFrom: [g], fields: {a: {type: secret}}}", "g: {a: x}", "h: {a: x}"},
		"an array":     {"a: " + item + "}", "b: " + item + ", renamedFrom: [a]}", "a: [{id: i, c: x}]", "b: [{id: i, c: x}]"},
	} {
		t.Run(name, func(t *testing.T) {
			want := project{fields: test.before, settings: test.old}.render(t).Credentials[0].Secret
			for _, settings := range []string{test.old, test.current} {
				r := project{fields: test.after, settings: settings}.render(t)
				same(t, r.secretData(want), map[string]string{"value": "x"})
				same(t, strings.Contains(r.Warnings.Error(), "has been renamed"), settings == test.old)
			}
			if test.old[0] != test.current[0] {
				project{fields: test.after, settings: test.old + "\n" + test.current}.refused(t, "is the former name of")
			}
		})
	}
}

func TestReorderingAKeyedArrayKeepsEachItemsSecret(t *testing.T) {
	p := project{fields: "sso: {type: array, key: id, items: {fields: {id: {type: string}, c: {type: secret}}}}", settings: "sso: [{id: a, c: A}, {id: b, c: B}]"}
	want := p.render(t).text()
	p.settings = "sso: [{id: b, c: B}, {id: a, c: A}]"
	r := p.render(t)
	same(t, r.text(), want)
	same(t, r.secretData(r.credential("config.sso[a].c").Secret), map[string]string{"value": "A"})
}

func TestASnapshotRendersTheSameObjectsLessTheInlineSecrets(t *testing.T) {
	p := project{
		fields: `
text: {type: string}
count: {type: integer}
unset: {type: string, default: fallback}
group: {fields: {login: {type: basicAuth}, on: {type: boolean}}}
generated: {type: secret, default: {generate: {length: 12}}}
absent: {type: secret}
registry: {type: registry, pullSecret: true}
sso: {type: array, key: id, items: {fields: {id: {type: string}, scope: {type: string, default: openid}, c: {type: secret}}}}
tokens: {type: map, items: {type: secret}}`,
		settings: `
text: "0123\n{{"
count: 12345678
group: {login: {username: ann, password: hunter2}, on: no}
registry: {server: r.io, username: u, password: hunter2}
sso: [{id: a, c: {fromEnv: VAR}}, {id: b, c: {secretRef: {name: s, key: 007}}}]
tokens: {x: hunter2, y: {externalSecret: {secretStoreRef: {name: s}, key: k}}}`,
		outside: map[string]string{"VAR": canary},
		manifests: podWith(`args: '${{ [config.text, string(config.count), config.unset, string(config.group.on), config.group.login.username, config.group.login.password,
  config.generated, config.tokens.x, config.tokens.y] + config.sso.map(p, p.scope + p.c) }}'`),
	}
	before := p.render(t)
	stored := asJSONText(before.Snapshot)
	if strings.Contains(stored, canary) || strings.Contains(stored, "fallback") {
		t.Errorf("the snapshot holds a credential or a default: %s", stored)
	}
	var snapshot render.Snapshot
	noError(t, json.Unmarshal([]byte(stored), &snapshot))
	p.settings, p.sources, p.outside = asJSONText(snapshot.Settings), snapshot.Sources, nil
	after := p.render(t)
	same(t, after.objects, slices.DeleteFunc(before.objects, func(o render.Object) bool { return o.GetLabels()["lanyard.dev/role"] == "inline" }))
	same(t, asJSONText(after.Snapshot), stored)
}

func TestNoWayOfPrintingShowsAnInlineValue(t *testing.T) {
	p := holding("secret", canary)
	in, err := p.input()
	noError(t, err)
	renderer, err := render.New(in)
	noError(t, err)
	result := p.render(t).Result
	for _, value := range []any{in, in.Installation, *in.Installation, in.Installation.Config, renderer, result, *result, result.Snapshot} {
		marshalled, _ := json.Marshal(value) // What cannot be marshalled shows nothing.
		text := string(marshalled)
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			text += fmt.Sprintf(verb, value)
		}
		if strings.Contains(text, canary) || strings.Contains(text, "aHVudGVyMg") {
			t.Errorf("printing a %T shows the value", value)
		}
	}
}

func TestACredentialThatIsOfNoUseGetsAWarning(t *testing.T) {
	for want, p := range map[string]project{
		"is set, but reaches nothing that": holding("secret", canary),
		"as its condition is false":        holding(`secret, when: "false"`, canary),
		"has an empty value":               holding("secret", `""`),
	} {
		mentions(t, p.render(t).Warnings.Error(), "install.yaml:6:6: config.c", want)
	}
}
