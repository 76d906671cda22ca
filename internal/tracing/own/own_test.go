package own_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/testing/sample"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

const (
	withAgent   = "agent: {enabled: true, image: lanyard}"
	withConsole = "console: {enabled: true, image: lanyard, tlsSecret: admin-tls}"
)

func installation(t *testing.T, sections ...string) *config.Installation {
	t.Helper()
	const head = "apiVersion: lanyard.dev/v1\nkind: Installation\nname: shop\nnamespace: shop\n"
	parsed, err := config.ParseInstallation("install.yaml", []byte(head+strings.Join(sections, "\n")))
	sample.Must(t, err)
	return parsed
}

// restartedFor returns the YAML of a workload that is restarted when the Secret changes.
func restartedFor(secret, kind, metadata string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {%s, annotations: {%s: '[{"secret": %q, "key": "k"}]'}}}`,
		kind, metadata, names.RestartOnAnnotation, secret)
}

// roleInput has a console, a derived Secret, and workloads with and without a reason to restart.
func roleInput(t *testing.T, sections ...string) own.RoleInput {
	in := own.RoleInput{Installation: installation(t, append(sections, withAgent, withConsole)...)}
	console, err := own.Console(in.Installation)
	sample.Must(t, err)
	in.Objects = append(console.Objects, sample.Objects(t,
		restartedFor("derived", "Deployment", "name: web"),
		restartedFor("mounted", "StatefulSet", "name: db"),
		restartedFor("foreign", "Deployment", "name: elsewhere, namespace: other"),
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: static}}")...)
	in.Recipes = append(console.Recipes, recipe.Recipe{
		Target: recipe.Target{Name: "derived"},
		Keys:   map[string][]recipe.Segment{"k": {{Field: "config.k", Secret: "source", Key: "k"}}},
	})
	return in
}

func rulesOf(t *testing.T, makeRole func(own.RoleInput) ([]*manifest.Object, error), in own.RoleInput) []rbacv1.PolicyRule {
	objects, err := makeRole(in)
	sample.Must(t, err)
	var role rbacv1.Role
	sample.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[0].Content, &role))
	return role.Rules
}

// allowed returns the names of the objects on which the rules allow a verb, with * for all.
func allowed(rules []rbacv1.PolicyRule, verb, resource string) []string {
	var objects []string
	for _, rule := range rules {
		if !slices.Contains(rule.Verbs, verb) || !slices.Contains(rule.Resources, resource) {
			continue
		}
		if len(rule.ResourceNames) == 0 {
			objects = append(objects, "*")
		}
		objects = append(objects, rule.ResourceNames...)
	}
	return slices.Compact(slices.Sorted(slices.Values(objects)))
}

func TestTheAgentsRoleNamesOnlyWhatItsWorkNeeds(t *testing.T) {
	ledger := names.Object("shop", names.Ledger, "")
	derivedRecipe := recipe.SecretName("shop", "derived")
	plain := roleInput(t)
	chartMade := names.Object("shop", names.ChartMade, "main")
	random := roleInput(t)
	random.Recipes[len(random.Recipes)-1].Keys["made"] = []recipe.Segment{{Secret: chartMade, Key: "k"}}
	reloader := roleInput(t)
	reloader.Reloader = true
	stores := roleInput(t,
		"stores: {here: {kubernetes: {namespace: shop}}, corp: {vault: {address: 'https://v.test', auth: {kubernetes: {role: r}}}}}",
		"publish: [{connection: c, store: here, name: published}, {connection: c, store: corp, name: remote}]")
	for _, c := range []struct {
		name           string
		in             own.RoleInput
		verb, resource string
		want           []string
	}{
		{"plain", plain, "get", "secrets", []string{"derived", "mounted", derivedRecipe, ledger, "source"}},
		{"plain", plain, "patch", "secrets", []string{"derived", ledger}},
		{"plain", plain, "delete", "secrets", nil},
		{"plain", plain, "patch", "deployments", []string{"web"}},
		{"plain", plain, "patch", "statefulsets", []string{"db"}},
		{"plain", plain, "patch", "daemonsets", nil},
		{"plain", plain, "create", "serviceaccounts/token", nil},
		{"a chart-made value", random, "patch", "secrets", []string{"derived", ledger, chartMade}},
		{"Reloader", reloader, "get", "secrets", []string{"derived", derivedRecipe, ledger, "source"}},
		{"Reloader", reloader, "patch", "deployments", nil},
		{"stores", stores, "delete", "secrets", []string{"published"}},
		{"stores", stores, "create", "serviceaccounts/token", []string{names.AgentName("shop")}},
	} {
		rules := rulesOf(t, own.AgentRole, c.in)
		if got := allowed(rules, c.verb, c.resource); !slices.Equal(got, c.want) {
			t.Errorf("%s: %s %s: got %v, want %v", c.name, c.verb, c.resource, got, c.want)
		}
		for _, rule := range rules {
			if len(rule.ResourceNames) == 0 && !slices.Equal(rule.Resources, []string{"events"}) {
				t.Errorf("%s: the rule for %v names no object", c.name, rule.Resources)
			}
		}
	}
}

func TestTheConsolesRoleCoversWhatIsRenderedInItsNamespace(t *testing.T) {
	in := own.RoleInput{Installation: installation(t, withConsole), Objects: sample.Objects(t,
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.test, names: {kind: Mouse, plural: mice}}}",
		"{apiVersion: a.test/v1, kind: Mouse}",
		"{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway}",
		"{apiVersion: a.test/v1, kind: Widget, metadata: {namespace: other}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [''], resources: [pods/exec], verbs: [create]}]}")}
	rules := rulesOf(t, own.ConsoleRole, in)
	for resource, want := range map[string]bool{
		"mice":                      true,
		"gateways":                  true,
		"pods/exec":                 true,
		"cronjobs":                  true,
		"widgets":                   false,
		"customresourcedefinitions": false,
	} {
		if got := allowed(rules, "create", resource) != nil; got != want {
			t.Errorf("%s: got %v, want %v", resource, got, want)
		}
	}
}

func TestTheConsoleIsRestartedOnlyForItsToken(t *testing.T) {
	console, err := own.Console(installation(t, withConsole))
	sample.Must(t, err)
	deployment := console.Objects[len(console.Objects)-1]
	sample.Equal(t, own.RestartKeys(deployment), "[{secret: shop-console, key: token}]")
}

func TestAPullSecretIsDerivedOnlyWhereTheKubeletCannotReadTheSource(t *testing.T) {
	derived := names.Object("shop", names.Derived, "pull/registry")
	for name, c := range map[string]struct {
		credential sourcekind.Credential
		want       string
	}{
		"the kubelet's key": {sourcekind.Credential{Secret: "own", Keys: map[string]string{"dockerconfigjson": ".dockerconfigjson"}}, "[[own mirror] 0]"},
		"another key":       {sourcekind.Credential{Secret: "own", Keys: map[string]string{"dockerconfigjson": "k"}}, "[[" + derived + " mirror] 1]"},
		"a service account": {sourcekind.Credential{Account: "puller"}, "[[mirror] 0]"},
	} {
		c.credential.Path = "config.registry"
		c.credential.Field = &config.Field{Type: config.TypeRegistry, PullSecret: true}
		secrets, recipes := own.PullSecrets(installation(t, "images: {pullSecret: mirror}"), []*sourcekind.Credential{&c.credential})
		var named []string
		for _, secret := range secrets {
			named = append(named, secret.Name)
		}
		if got := fmt.Sprint([]any{named, len(recipes)}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAStoreThatIsUnsafeOrOutOfTheAgentsReachIsWarnedOf(t *testing.T) {
	const login = "auth: {kubernetes: {role: r}}"
	for store, want := range map[string]string{
		"vault: {address: 'https://v.test', " + login + "}":        "",
		"vault: {address: 'http://127.0.0.1:8200', " + login + "}": "",
		"vault: {address: 'http://v.test', " + login + "}":         "logins and values would cross the network unencrypted",
		"vault: {address: 'https://v.test'}":                       "the agent cannot reach it, as its pod has no VAULT_TOKEN or VAULT_SECRET_ID",
		"kubernetes: {namespace: b, kubeconfig: ./other}":          "the agent cannot reach it, as its pod has no such file",
	} {
		set, err := own.Stores(installation(t, withAgent, "stores: {corp: {"+store+"}}"), nil, nil, nil)
		sample.Must(t, err)
		var messages []string
		for _, warning := range set.Warnings {
			messages = append(messages, warning.Message)
		}
		if got := strings.Join(messages, "; "); got != want {
			t.Errorf("%s: got %q, want %q", store, got, want)
		}
	}
}
