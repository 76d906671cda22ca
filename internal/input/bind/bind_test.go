package bind_test

import (
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
)

func application(t *testing.T, sections string) *config.Application {
	t.Helper()
	app, err := config.ParseApplication("app.yaml", []byte("apiVersion: lanyard.dev/v1\nkind: Application\nname: shop\nversion: 1\n"+sections))
	sample.Must(t, err)
	return app
}

func declare(t *testing.T, fields string) *bind.Declaration {
	t.Helper()
	declaration, err := bind.Declare(application(t, "config: {"+fields+"}").Config)
	sample.Must(t, err)
	return declaration
}

func input(t *testing.T, settings string) bind.Input {
	t.Helper()
	const head = "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: shop\n"
	installation, err := config.ParseInstallation("install.yaml", []byte(head+"config: {"+settings+"}"))
	sample.Must(t, err)
	variables, err := bind.Builtins(application(t, ""), installation, "1.34.0", nil)
	sample.Must(t, err)
	return bind.Input{Installation: installation, Variables: variables}
}

func mustBind(t *testing.T, fields, settings string) *bind.Config {
	t.Helper()
	bound, err := declare(t, fields).Bind(input(t, settings))
	sample.Must(t, err)
	return bound
}

// values returns the config as expressions see it, with SECRET/KEY for each part of a credential.
func values(bound *bind.Config) any {
	return bound.Variables(func(part bind.Part) string { return part.Secret + "/" + part.Keys[part.Name] })["config"]
}

func TestEachFieldGetsItsValue(t *testing.T) {
	for name, c := range map[string]struct{ fields, settings, want string }{
		"text stays as typed":     {"a: {type: string}, b: {type: string}", "a: 0123, b: yes", "{a: '0123', b: 'yes'}"},
		"an unset field":          {"a: {type: string}", "", "{}"},
		"null means the default":  {"a: {type: integer, default: 2}", "a: null", "{a: 2}"},
		"a default reads forward": {"a: {type: integer, default: '${{ config.b + 1 }}'}, b: {type: integer, default: 1}", "b: 5", "{a: 6, b: 5}"},
		"a false condition hides a group": {
			"g: {when: config.use, fields: {a: {type: string, required: true}}}, use: {type: boolean, default: false}",
			"g: {a: x}",
			"{use: false}",
		},
		"an item's default reads the item": {
			"l: {type: array, items: {fields: {a: {type: string}, b: {type: string, default: '${{ item.a }}!'}}}}",
			"l: [{a: p}, {a: q, b: r}]",
			"{l: [{a: p, b: p!}, {a: q, b: r}]}",
		},
		"a former path":            {"g: {fields: {a: {type: string, renamedFrom: [old]}}}", "old: x", "{g: {a: x}}"},
		"a former name in a group": {"g: {fields: {a: {type: string, renamedFrom: [old]}}}", "g: {old: x}", "{g: {a: x}}"},
		"a renamed group":          {"g: {renamedFrom: [old], fields: {a: {type: string}}}", "old: {a: x}", "{g: {a: x}}"},
		"credentials in a map":     {"m: {type: map, items: {type: secret}}", "m: {a: {secretRef: {name: s, key: k}}}", "{m: {a: s/k}}"},
		"a lone username joins the default's source": {
			"a: {type: basicAuth, default: {secretRef: {name: s}}}",
			"a: {username: app}",
			"{a: {username: app, password: s/password}}",
		},
	} {
		t.Run(name, func(t *testing.T) { sample.Equal(t, values(mustBind(t, c.fields, c.settings)), c.want) })
	}
}

func TestABadSettingIsOneProblem(t *testing.T) {
	const keyed = "l: {type: array, key: id, items: {fields: {id: {type: string}, port: {type: integer, minimum: 1}}}}"
	for _, c := range []struct{ fields, settings, want string }{
		{"a: {type: string, required: true}", "", "config.a: is required"},
		{"host: {type: string}", "hots: x", "hots"},
		{"a: {type: string, renamedFrom: [old]}", "a: x, old: z", "config.old: is the former name of config.a, which is set too"},
		{"l: {type: array}", "l: [x, null]", "config.l[1]: the item is empty"},
		{keyed, "l: [{id: x}, {id: x}]", "config.l[1].id: the key is missing, or is that of an earlier item"},
		{keyed, "l: [{id: x, port: 0}]", "config.l[x].port: "},
		// The fields that read a bad one add no problem of their own.
		{"a: {type: integer}, b: {type: string, when: config.a > 1}", "a: x", "config.a: "},
		{"a: {type: integer}, b: {type: integer, required: true, default: '${{ config.a }}'}", "a: x", "config.a: "},
	} {
		t.Run(c.want, func(t *testing.T) {
			problems := declare(t, c.fields).Evaluate(input(t, c.settings)).Problems
			sample.Equal(t, len(problems), "1")
			sample.Fails(t, problems.Err(), c.want)
		})
	}
}

func TestFieldsThatCannotBeOrderedOrToldApartAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		"a: {type: boolean, when: config.b}, b: {type: boolean, when: config.a}": "config.a → config.b → config.a",
		"a: {type: string, renamedFrom: [b]}, b: {type: string}":                 `"b" is also the path of config.b`,
		"l: {type: array, items: {type: secret}}":                                "an array that holds credentials needs a key",
		"a: {type: secret}, b: {type: string, default: '${{ config.a }}'}":       "this would copy a credential into the config",
	} {
		_, err := bind.Declare(application(t, "config: {"+fields+"}").Config)
		sample.Fails(t, err, want)
	}
}

func TestASnapshotHasWhatTheOperatorGaveAndNoCredential(t *testing.T) {
	bound := mustBind(t,
		"a: {type: string}, b: {type: string, default: x}, m: {type: map, items: {type: secret}}, unset: {type: secret}",
		"a: given, m: {one: {value: canary}}")
	sample.Equal(t, bound.Snapshot.Settings, "{a: given, m: {one: {}}}")
	stored := `{"stored":{"kind":"value","secret":"` + bound.Credential("config.m[one]").Secret + `","keys":{"":"value"}}}`
	sample.Equal(t, bound.Snapshot.Sources, "{config.unset: '', 'config.m[one]': '"+stored+"'}")
}

func TestOnlyAnOperatorsTextIsRisky(t *testing.T) {
	bound := mustBind(t,
		`plain: {type: string}, lines: {type: string}, m: {type: map},
		vendors: {type: string, default: "a\nb"}, copied: {type: string, default: '${{ config.lines }}'}`,
		`plain: x, lines: "a\nb", m: {k: "{{ x }}"}`)
	for read, want := range map[expr.Read]bool{
		{Path: "config.plain"}:                     false,
		{Path: "config.vendors"}:                   false,
		{Path: "config.lines"}:                     true,
		{Path: "config.lines", PresenceOnly: true}: false,
		{Path: "config.copied"}:                    true,
		{Path: "config.m.k"}:                       true,
		{Path: "config"}:                           true,
	} {
		if got := bound.IsRisky([]expr.Read{read}); got != want {
			t.Errorf("%+v: got %v, want %v", read, got, want)
		}
	}
}

func TestAProvidersSuffixDoesNotMakeAClusterAPreRelease(t *testing.T) {
	app := application(t, "requires: {kubeVersion: '>=1.30'}")
	_, err := bind.Builtins(app, &config.Installation{}, "v1.30.2-eks-1a2b", nil)
	sample.Must(t, err)
	_, err = bind.Builtins(app, &config.Installation{}, "1.29.9", nil)
	sample.Fails(t, err, "shop needs Kubernetes >=1.30, not 1.29.9")
}

func TestOnlyWebAddressesAreLinked(t *testing.T) {
	declaration := declare(t, "host: {type: string}, unset: {type: string}")
	bound, err := declaration.Bind(input(t, "host: shop.test"))
	sample.Must(t, err)
	links := declaration.Links(bound, []config.Link{
		{Title: "kept", URL: "https://${{ config.host }}"},
		{Title: "turned off", URL: "https://a.test", When: "false"},
		{Title: "reads an absent field", URL: "https://${{ config.unset }}"},
		{Title: "another scheme", URL: "ftp://a.test"},
	})
	sample.Equal(t, links, "[{title: kept, url: 'https://shop.test'}]")
}
