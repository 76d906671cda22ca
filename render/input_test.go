package render_test

import (
	"errors"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
)

const checkedFields = `
domain: {type: string, format: hostname}
mode: {type: string, enum: [internal, external]}
port: {type: integer, maximum: 65535}
debug: {type: boolean}
level: {type: integer, enum: [1, 2]}
host: {type: string, required: true, when: has(config.mode) && config.mode == "external"}
token: {type: secret}
hex: {type: secret, pattern: "^[0-9a-f]+$", sources: [secretRef, value]}
login: {type: basicAuth}
tls: {type: tls}
registry: {type: registry}
db: {fields: {password: {type: secret}}}
sso: {type: array, key: id, items: {fields: {id: {type: string}, secret: {type: secret, required: true}}}}`

func TestABadSettingIsExplainedWithoutItsCredential(t *testing.T) {
	for settings, want := range map[string][]string{
		"domian: a":            {"6:3: config.domian: unknown key", `did you mean "domain"?`},
		"domain: a b":          {"6:11: config.domain", "hostname"},
		"domain: [a]":          {"6:11: config.domain: expected a single value"},
		"domain: a\ndomain: b": {"7:3: config.domain: the key is a duplicate of the one on line 6"},
		"mode: extrenal":       {"6:9: config.mode", `did you mean "external"?`},
		"mode: external":       {"config.host: is required"},
		"port: 70000":          {"6:9: config.port", "65535"},
		"port: 010":            {"6:9: config.port: expected an integer"},
		"debug: maybe":         {"6:10: config.debug: expected a boolean"},
		"db.password: hunter2": {"6:3: config.db.password: unknown key", "write it nested"},
		"level: 3":             {"6:10: config.level: 3 is not one of the choices", "use one of: 1, 2"},
		"db: hunter2":          {"6:7: config.db: expected a map"},

		"token: {value: hunter2, secretRef: {name: a, key: b}}":         {"6:27: config.token: has two sources, value and secretRef", "keep exactly one"},
		"login: {username: a, password: hunter2, secretRef: {name: a}}": {"config.login: has two sources"},
		"token: {}":                         {"6:10: config.token: has no source"},
		"token: {secretref: {name: a}}":     {"6:11: config.token.secretref", `did you mean "secretRef"?`},
		"token: {hunter2}":                  {"6:11: config.token: unknown key", "quote it"},
		"token: [hunter2]":                  {"6:10: config.token", "quote it"},
		"token: *hunter2":                   {"6:10: token", "quote this value"},
		"token: !hunter2":                   {"6:10: config.token", "quote this value"},
		"token: &hunter2":                   {"6:10: config.token", "quote this value"},
		"token: @hunter2":                   {"install.yaml:6:", "quote this value"},
		"token: hunter2: x":                 {"install.yaml:6:", "quote this value"},
		"db: {password: x,hunter2}":         {"6:20: config.db: unknown key", "quote it"},
		"sso: [{id: a, secret: x,hunter2}]": {"config.sso[a]: unknown key", "quote it"},
		"hex: hunter2":                      {"6:8: config.hex", "does not match the pattern"},
		"hex: {generate: {}}":               {"config.hex: does not take the source generate", "secretRef, value"},
		"login: {username: a}":              {"config.login: has no source"},
		"login: {password: hunter2}":        {"lacks the part username"},
		"registry: hunter2":                 {"is not a docker config"},
		"token: {fromEnv: UNSET}":           {"6:20: config.token.fromEnv: the environment variable UNSET is unset"},
		"token: {fromEnv: hunter2}":         {"the environment variable named here is unset"},
		"token: {fromFile: ./gone}":         {"the file ./gone cannot be read"},
		"token: {generate: {length: 0}}":    {"config.token.generate.length: is out of range"},

		"token: {secretRef: {name: My_hunter2, key: k}}":          {"6:29: config.token.secretRef.name: is not a valid name"},
		"token: {secretRef: {name: a, key: hunter2!}}":            {"6:37: config.token.secretRef.key: is not a valid Secret key"},
		"token: {secretRef: {name: a}}":                           {"config.token.secretRef.key: is required"},
		"token: {secretRef: {name: a, key: k, namespace: infra}}": {"6:51: config.token.secretRef.namespace", `cannot read a Secret in "infra"`, "externalSecret"},
		"token: {secretRef: {name: infra/a, key: k}}":             {"cannot reach another namespace"},
		"login: {secretRef: {name: a, key: k}}":                   {"one key cannot hold the parts username, password"},
		"login: {secretRef: {name: a, keys: {pasword: k}}}":       {`did you mean "password"?`},
		"tls: {certificate: {issuerRef: {name: i}}}":              {"cert-manager needs a DNS name"},
		"token: {certificate: {issuerRef: {name: i}}}":            {"does not take the source certificate"},
		"token: {externalSecret: {key: k}}":                       {"secretStoreRef.name: is required"},
		"token: {workloadIdentity: {aws: {}, gcp: {}}}":           {"needs exactly one cloud"},
		"token: {workloadIdentity: {azure: {}}}":                  {"azure.clientId: is required"},
		"sso: [{id: a}]":                                          {"6:9: config.sso[a].secret: is required"},
		"sso: [{id: a, secret: x}, {id: a, secret: x}]":           {"6:34: config.sso[1].id", "give each item its own id"},
	} {
		t.Run(settings, func(t *testing.T) { project{fields: checkedFields, settings: settings}.refused(t, want...) })
	}
}

func TestEveryProblemIsReportedAtOnceWithItsPlaceAndRemedy(t *testing.T) {
	_, err := project{
		fields: checkedFields, settings: "domian: a\nport: 70000\ntoken: {}\nmode: external\nlogin: {secretRef: {name: _, keys: {password: '!'}}}",
		extra: "components: {ap: {}}",
	}.try(t)
	problems, _ := errors.AsType[config.Problems](err)
	var fields []string
	for _, p := range problems {
		if fields = append(fields, p.Field); p.File != "install.yaml" || p.Line == 0 || p.Column == 0 || p.Remedy == "" {
			t.Errorf("a problem lacks its place or its remedy: %v", p)
		}
	}
	same(t, fields, []string{"config.host", "config.domian", "config.port", "config.token", "config.login.secretRef.name", "config.login.secretRef.keys.password", "components.ap"})
}

func TestABadDeclarationIsExplained(t *testing.T) {
	for fields, want := range map[string][]string{
		"a: {type: strng}":                          {"app.yaml:6:13: config.a.type", `did you mean "string"?`},
		"a: {type: password, default: x}":           {`"password" is not one of the choices`},
		"a: {type: string, requird: true}":          {"app.yaml:6:21", `did you mean "required"?`},
		"a: {type: string, enum: [a, ~]}":           {"app.yaml:6:31: config.a.enum[1]: the item is empty"},
		"a: {title: A}":                             {"config.a: the field has no type"},
		"a-b: {type: string}":                       {"expressions could not name this field"},
		"a: {type: integer, pattern: x}":            {"pattern has no meaning for type integer"},
		"a: {type: string, multipleOf: 2}":          {"multipleOf has no meaning for type string"},
		"a: {type: secret, const: x}":               {"const has no meaning for type secret"},
		"a: {type: string, pattern: '('}":           {"config.a.pattern", "RE2"},
		"a: {type: string, format: hostnam}":        {`did you mean "hostname"?`},
		"a: {type: secret, default: hunter2}":       {"an Application is published"},
		"a: {type: secret, sources: [certificate]}": {"config.a.sources", "certificate does not suit type secret"},
		"a: {type: secret, parts: [value]}":         {"is the name of a source"},
		"a: {type: array, items: {type: secret}}":   {"needs a key"},
		"a: {type: string, when: app.name}":         {"config.a.when", "not true or false"},
		"a: {type: string, when: has(config.a)}":    {"config.a → config.a"},

		"a: {type: array, key: name, items: {fields: {nam: {type: string}}}}":                   {`did you mean "nam"?`},
		"a: {type: string}\nb: {type: string, renamedFrom: [a]}":                                {"is also the path of config.a"},
		"a: {type: string, default: '${{ config.b }}'}\nb: {type: string, when: has(config.a)}": {"config.a → config.b → config.a", "break the cycle"},
		"a: {type: secret}\nb: {type: string, default: '${{ config.a }}'}":                      {"would copy a credential"},
		"a:\n  type: string\n  default: ${{ true ? 'b' : 'c' }}":                                {"app.yaml:8:14", "quote this"},
		"a: {type: string, default: ${{ app.name }}}":                                           {"app.yaml:6:", "quote this"},
	} {
		t.Run(fields, func(t *testing.T) { project{fields: fields}.refused(t, want...) })
	}
}

func TestABadDefaultIsFoundThoughItIsNotUsed(t *testing.T) {
	for declaration, want := range map[string]string{
		"type: integer, default: many":                   "expected an integer",
		"type: string, enum: [one], default: on":         `did you mean "one"?`,
		"type: array, minItems: 1, default: []":          "minimum 1 items",
		"type: secret, default: {generate: {lenght: 3}}": `did you mean "length"?`,
	} {
		t.Run(declaration, func(t *testing.T) {
			project{fields: "a: {when: 'false', " + declaration + "}"}.refused(t, "app.yaml:6:", "config.a.default", want)
		})
	}
}

func TestABadComponentIsExplained(t *testing.T) {
	const app = "manifests: {path: app}"
	for components, want := range map[string]string{
		"- {name: a}": "needs exactly one of helm, kustomize and manifests",
		"- {name: a, " + app + "}\n- {name: a, " + app + "}":                                 "another component has this name",
		"- {name: a, dependsOn: [b], " + app + "}\n- {name: b, dependsOn: [a], " + app + "}": "a → b → a",
		"- {name: web, dependsOn: [wep], " + app + "}":                                       `did you mean "web"?`,
		"- {name: a, releaseName: 'A ${{ app.name }}', helm: {chart: chart}}":                "is not a valid release name",
		"- {name: a, timeout: 10, " + app + "}":                                              "is not a duration",
		"- {name: a, manifests: {path: ../app}}":                                             "outside the Application's folder",
		"- {name: a, manifests: {path: gone}}":                                               "gone cannot be read",
		"- {name: a, helm: {chart: 'oci://registry.invalid/a'}}":                             "needs a version",
		"- {name: a, when: 'false', helm: {chart: chart, values: {a: '${{ config.b }}'}}}":   "undefined field 'b'",
	} {
		t.Run(components, func(t *testing.T) { project{components: components}.refused(t, "app.yaml:", want) })
	}
}
