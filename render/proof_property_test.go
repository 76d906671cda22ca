package render_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/podview"
	"github.com/lanyard-dev/lanyard/internal/testing/short"
)

// chainSteps each take a text through a pipeline. $salt is drawn by chance.
func chainSteps() (followed, others []string) {
	followed = []string{
		"b64enc", "sha1sum", "sha256sum", "sha512sum", "urlquery", "toString", `default "none"`, `required "is needed"`,
		`printf "user:%s"`, `printf "--key=%s"`, "print $salt", `print $salt | sha256sum`, `printf "%s:%s" $salt`, "b64enc | b64dec",
	}
	others = []string{
		"trim", "upper", "lower", "title", "nospace", "swapcase", "snakecase", "adler32sum", "b32enc", "quote", "squote", "toJson", "toYaml",
		"trunc 8", "trunc 32", "trunc 63", "trunc -4", "substr 1 20", "abbrev 40", "wrap 40", "repeat 2", "indent 2", "len | toString",
		`trimPrefix "live_"`, `trimSuffix "="`, `trimAll "/"`, `replace "/" "_"`, `replace "'" "''"`, `replace "+" "%2B"`, "html", "js",
		`splitList ":" | first`, `splitList "/" | last`, `regexFind "[A-Za-z0-9]+"`, "regexQuoteMeta", "base", "clean", "atoi | toString",
		`hasPrefix "live_" | ternary "a" "b"`, `contains "/" | toString`, `regexMatch "^[0-9]+$" | toString`, `eq "admin" | toString`,
		`print $salt | sha256sum | trunc 6`, `print $salt | adler32sum`, `print $salt | len | toString`,
	}
	return followed, others
}

// chainPlaces each put $value somewhere that a container reads. In each, Helm itself delivers any value unharmed.
func chainPlaces() []string {
	const (
		secret    = "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, "
		configMap = "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, "
		salt      = "{name: SALT, value: {{ quote $salt }} }"
	)
	pod := func(container, spec string) string {
		return "\n---\n{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, " + container + "}], " + spec + "} }"
	}
	variables := func(more string) string { return "env: [" + salt + ", " + more + "]" }
	mounted := func(source string) string {
		return pod(variables("")+", volumeMounts: [{name: v, mountPath: /v}]", "volumes: [{name: v, "+source+"}]")
	}
	return []string{
		pod(variables("{name: A, value: {{ toJson $value }} }"), ""),
		pod(variables("")+", args: [{{ toJson $value }}]", ""),
		pod(variables(`{{ if gt (len $value) 33 }}{name: LONG, value: "1"}{{ end }}`), ""),
		secret + "data: {a: {{ b64enc $value | quote }} } }" + pod(variables("{name: A, valueFrom: {secretKeyRef: {name: s, key: a} } }"), ""),
		secret + "stringData: {A: {{ toJson $value }} } }" + pod(variables("")+", envFrom: [{secretRef: {name: s} }]", ""),
		secret + `data: {a.json: {{ dict "a" $value | toJson | b64enc }} } }` + mounted("secret: {secretName: s}"),
		configMap + `data: {a.yaml: {{ dict "a" $value "b" 1 | toYaml | toJson }} } }` + mounted("configMap: {name: s}"),
		configMap + `data: {a: {{ printf "run --password %s now" $value | toJson }} } }` + mounted("configMap: {name: s}"),
		configMap + `data: {a: {{ tpl "{{ .value }}" (dict "value" $value) | toJson }} } }` + mounted("configMap: {name: s}"),
	}
}

func chainValues() []string {
	return []string{
		"Pw0123456789abcdefABCDEF01234567", "live_0123456789", "admin", "73190462850217", "wJalr/K7M+bPx~Rf.i_C-Y0==", "user:pass word",
		` it's "so" #1\`, "é€<&>", "ends in a break\n", strings.Repeat("Long0", 14), "-----BEGIN A-----\nAAAA\n-----END A-----", `{"a": "b"}`,
	}
}

// asRead parses the files, since Lanyard and Helm may each quote a value in their own way.
func asRead(t *testing.T, container podview.Container) []any {
	t.Helper()
	read := []any{container.Env, container.Argv}
	for name, file := range container.Files {
		var content any = file.Content
		if strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".yaml") {
			noError(t, yaml.Unmarshal([]byte(file.Content), &content))
		}
		read = append(read, name, content)
	}
	return read
}

// deliver renders, proves and syncs. It returns the error at which that stops.
func deliver(t *testing.T, template, value string) (podview.Container, error) {
	t.Helper()
	existing := secrets{"mine": {"pw": value}}
	p := withPassword(template)
	p.options.Settle = func(secret string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		existing[secret] = map[string]string{}
		for key, value := range drawn {
			existing[secret][key] = value.Reveal()
		}
		return drawn, nil
	}
	result, err := p.try(t)
	if err != nil {
		return podview.Container{}, err
	}
	warnings, err := result.Prove(t.Context(), "app", existing.valueOf)
	if err != nil {
		return podview.Container{}, err
	}
	if len(warnings) > 0 {
		t.Errorf("the proof could not be made: %v", warnings)
	}
	cluster := podview.New()
	cluster.Secrets = existing
	objects, err := result.Objects()
	noError(t, err)
	for _, o := range objects {
		noError(t, cluster.Add(o.Object))
	}
	if err := cluster.Derive(); err != nil {
		return podview.Container{}, err
	}
	containers, err := cluster.Containers()
	noError(t, err)
	return withoutHelpers(containers)["Pod/app/main"], nil
}

func TestAnyChainOfFunctionsGivesWhatHelmGivesOrStops(t *testing.T) {
	seeds := short.Seeds(1500)
	followed, others := chainSteps()
	delivered := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 16))
		chain := ".Values.password"
		for range random.IntN(4) {
			chain += " | " + pick(random, pick(random, followed, others)...)
		}
		draw := pick(random, "uuidv4", "randAlphaNum 8", "randNumeric 1", "randInt 0 2 | toString", `now | date "20060102"`, `tpl "{{ uuidv4 }}" .`)
		body := "{{ $value := " + chain + " }}" + pick(random, chainPlaces()...)
		value := pick(random, chainValues()...)

		got, err := deliver(t, "{{ $salt := "+draw+" }}"+body, value)
		if err != nil {
			if !strings.Contains(err.Error(), "config.password") {
				t.Errorf("seed %d: the stop does not name the field: %v\n%s", seed, err, body)
			}
			continue
		}
		delivered++
		want := pasted(t, fmt.Sprintf("{{ $salt := %q }}%s", got.Env["SALT"], body), map[string]any{"password": value})["Pod/app/main"]
		if got, want := asJSONText(asRead(t, got)), asJSONText(asRead(t, want)); got != want && !isSaferEncoding(got, want) {
			t.Errorf("seed %d: with %q and %s, Lanyard gives\n%s\nand Helm\n%s\nfor\n%s", seed, value, draw, got, want, body)
		}
	}
	t.Logf("%d of %d were delivered", delivered, seeds)
	if delivered < seeds/3 {
		t.Errorf("only %d of %d were delivered, so stopping is what passes this test", delivered, seeds)
	}
}

// isSaferEncoding allows for a space in a URL, which Lanyard writes as %20 since + means one only in a query.
func isSaferEncoding(lanyards, helms string) bool {
	return strings.ReplaceAll(lanyards, "%20", "+") == helms
}
