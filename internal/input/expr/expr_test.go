package expr

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

const declaration = `fields:
  domain: {type: string}
  note: {type: string}
  replicas: {type: integer}
  ratio: {type: number}
  hosts: {type: array}
  mail: {fields: {host: {type: string}}}
  password: {type: secret}
  token: {type: secret}
  login: {type: basicAuth}
  keys: {type: map, items: {type: secret}}
  list: {type: array, items: {type: secret}}
`

// testHost takes any text in capitals for a marker, and shows an encoding as a call.
type testHost struct{}

func (testHost) Describe(marker string) (Part, bool) {
	part := Part{Field: "config.password", Source: "secretRef", Secret: "db", Key: "pw"}
	return part, marker == strings.ToUpper(marker)
}

func (testHost) Encode(text string, _ recipe.Encoding) string { return "encoded(" + text + ")" }

func (testHost) Admit(_, text string, _ []Read) (string, error) { return text, nil }

// newScope leaves note, mail and token without a value.
func newScope(t *testing.T) Scope {
	t.Helper()
	group, err := config.ParseField("config", declaration)
	if err != nil {
		t.Fatal(err)
	}
	env, err := NewEnv(group.Fields)
	if err != nil {
		t.Fatal(err)
	}
	return Scope{Env: env, Host: testHost{}, Variables: map[string]any{"config": map[string]any{
		"domain":   "example.com",
		"replicas": int64(3),
		"ratio":    0.5,
		"hosts":    []any{"a", "b"},
		"password": "PASSWORD",
		"login":    map[string]any{"username": "USER", "password": "PASS"},
	}}}
}

func textNode(text string) *yamldoc.Node { return yamldoc.FromValue(text, problem.Position{}) }

func TestAScalarEvaluatesToItsValue(t *testing.T) {
	scope := newScope(t)
	for text, want := range map[string]string{
		`${{ config.replicas + 1 }}`:                    `4`,
		`${{ config.hosts }}`:                           `["a","b"]`,
		`${{ config.replicas }} of ${{ config.ratio }}`: `"3 of 0.5"`,
		`$${{ config.domain }}`:                         `"${{ config.domain }}"`,
		`${{ {"a": {"b": "}}"}} }}`:                     `{"a":{"b":"}}"}}`,
		`${{ has(config.mail.host) }}`:                  `false`,
		`${{ base64(config.domain) }}`:                  `"ZXhhbXBsZS5jb20="`,
		`${{ htpasswd("ann", config.password) }}`:       `"ann:encoded(PASSWORD)"`,
		`${{ source(config.login) }}`:                   `"secretRef"`,
		`${{ secretKey(config.password) }}`:             `"pw"`,
	} {
		value, err := scope.Tree(textNode(text), "values")
		if got, _ := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAnAbsentFieldDropsItsKeyButHidesAChartsDefaultCredential(t *testing.T) {
	tree, err := config.ParseNode("f", `{note: "${{ config.note }}", token: "${{ config.token }}", list: ["${{ config.token }}", null, 1]}`)
	if err != nil {
		t.Fatal(err)
	}
	scope := newScope(t)
	for forHelm, want := range map[bool]string{false: `{"list":[null,1]}`, true: `{"list":[null,1],"token":null}`} {
		scope.ForHelm = forHelm
		value, err := scope.Tree(tree, "values")
		if got, _ := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("ForHelm %t: got %s, %v; want %s", forHelm, got, err, want)
		}
	}
}

func TestHelmGetsFloatsOnlyWhereTheyPrintAsIntegers(t *testing.T) {
	scope := newScope(t)
	scope.ForHelm = true
	for text, want := range map[string]any{"${{ 999999 }}": float64(999999), "${{ 1000000 }}": int64(1000000)} {
		if got, err := scope.Tree(textNode(text), "values"); err != nil || got != want {
			t.Errorf("%s: got %T, %v; want %T", text, got, err, want)
		}
	}
}

func TestACredentialMayBePassedOnButNotLookedAt(t *testing.T) {
	const plain, credential, refused = "plain", "a credential", "refused"
	env := newScope(t).Env
	for source, want := range map[string]string{
		`config.domain == "a"`:                          plain,
		`has(config.password)`:                          plain,
		`source(config.login) == "secretRef"`:           plain,
		`size(config.list)`:                             plain,
		`"a" in config.keys`:                            plain,
		`config.keys.exists(name, name == "a")`:         plain,
		`"x" + config.password`:                         credential,
		`config.replicas > 1 ? config.password : "a"`:   credential,
		`config.list.map(each, base64(each)).join(",")`: credential,
		`config.keys["a"]`:                              credential,
		`bcrypt("plain text")`:                          credential,
		`config.password == "a"`:                        refused,
		`size(config.login.password)`:                   refused,
		`config.password.startsWith("a")`:               refused,
		`("x" + sha256(config.password)).upperAscii()`:  refused,
		`"a" in config.list`:                            refused,
		`config.list.exists(each, each == "a")`:         refused,
		`config.keys[config.password]`:                  refused,
		`{config.password: 1}`:                          refused,
	} {
		summary, err := env.Check(textNode("${{ "+source+" }}"), "values")
		got := plain
		switch {
		case err != nil && strings.Contains(err.Error(), "a credential cannot be compared"):
			got = refused
		case err != nil:
			got = err.Error()
		case summary.Credential:
			got = credential
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestAFaultyExpressionComesWithARemedy(t *testing.T) {
	scope := newScope(t)
	for text, want := range map[string]string{
		`${{ config.domian }}`:         `did you mean "domain"?`,
		`${{ confg.domain }}`:          `did you mean "config"?`,
		`${{ base46(config.domain) }}`: `did you mean "base64"?`,
		`${{ config.domain`:            "end it with }}",
		`a ${{ config.hosts }}`:        "or join() it",
		`a ${{ config.note }}`:         "reads config.note, which has no value",
		`${{ source(config.domain) }}`: "give it a field of type secret",
		`${{ duration("1s") }}`:        "convert it with string()",
	} {
		if _, err := scope.Tree(textNode(text), "values"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAConditionIsTrueOrFalse(t *testing.T) {
	scope := newScope(t)
	for source, want := range map[string]bool{
		``:                             true,
		`config.replicas > 2.5`:        true,
		` ${{ config.replicas > 3 }} `: false,
		`has(config.note)`:             false,
	} {
		if got, err := scope.Holds(source, problem.Position{}, "when"); err != nil || got != want {
			t.Errorf("%q: got %t, %v", source, got, err)
		}
	}
	if _, err := scope.Holds("config.domain", problem.Position{}, "when"); !strings.Contains(fmt.Sprint(err), "not true or false") {
		t.Errorf("a string as a condition: got %v", err)
	}
}

func TestAConditionTellsWhichWholePathsItReads(t *testing.T) {
	got, err := newScope(t).Env.CheckCondition(`has(config.token) && config.mail.host != ""`, problem.Position{}, "when")
	want := []Read{{Path: "config.token", PresenceOnly: true}, {Path: "config.mail.host"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
