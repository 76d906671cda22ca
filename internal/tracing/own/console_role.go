package own

import (
	"encoding/json"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// ConsoleRole returns the console's Role and its binding, if the console is enabled.
// The Role has the rights of an apply, within the namespace only.
func ConsoleRole(in RoleInput) ([]*manifest.Object, error) {
	if !in.Installation.Console.Enabled {
		return nil, nil
	}
	rules, err := consoleRules(in)
	if err != nil {
		return nil, err
	}
	return roleAndBinding(consoleMeta(in.Installation), rules)
}

// usualResources are granted whether or not they are rendered now, as the console cannot
// add to its own rights when a setting turns one on. A namespace's admin has them all.
func usualResources() map[string][]string {
	return map[string][]string{
		"":                    {"configmaps", "events", "persistentvolumeclaims", "pods", "secrets", "serviceaccounts", "services"},
		"apps":                {"daemonsets", "deployments", "replicasets", "statefulsets"},
		"autoscaling":         {"horizontalpodautoscalers"},
		"batch":               {"cronjobs", "jobs"},
		"coordination.k8s.io": {"leases"},
		"networking.k8s.io":   {"ingresses", "networkpolicies"},
		"policy":              {"poddisruptionbudgets"},
		rbacv1.GroupName:      {"rolebindings", "roles"},
	}
}

func consoleRules(in RoleInput) ([]rbacv1.PolicyRule, error) {
	plurals := usualResources()
	// Kubernetes lets nobody write a Role with rights that they lack.
	var passedOn []rbacv1.PolicyRule
	for _, o := range in.Objects {
		if o.Namespace() != in.Installation.Namespace {
			continue
		}
		plurals[o.Group()] = append(plurals[o.Group()], pluralOf(o, in.Objects))
		if o.Group() == rbacv1.GroupName && o.Kind() == "Role" {
			rules, err := rulesOf(o)
			if err != nil {
				return nil, err
			}
			passedOn = append(passedOn, rules...)
		}
	}
	var rules []rbacv1.PolicyRule
	for _, group := range manifest.SortedKeys(plurals) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{group},
			Resources: slices.Compact(slices.Sorted(slices.Values(plurals[group]))),
			Verbs:     []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		})
	}
	// The logs of tests, of failed Jobs and of a support bundle.
	rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}})
	return slices.Concat(rules, passedOn, storeRules(in)), nil
}

// pluralOf reads the resource name of an object's kind from its CRD, if that is among
// the objects. Otherwise it has to guess, as rendering asks no cluster.
func pluralOf(o *manifest.Object, objects []*manifest.Object) string {
	for _, crd := range objects {
		if !crd.IsCRD() {
			continue
		}
		if err := crd.ParseFully(); err != nil {
			continue
		}
		spec := crd.Content["spec"]
		if manifest.Get[string](spec, "group") == o.Group() && manifest.Get[string](spec, "names", "kind") == o.Kind() {
			return manifest.Get[string](spec, "names", "plural")
		}
	}
	if o.Kind() == "Gateway" {
		return "gateways" // The guess would be "gatewaies".
	}
	plural, _ := apimeta.UnsafeGuessKindToResource(kubeschema.GroupVersionKind{Kind: o.Kind()})
	return plural.Resource
}

func rulesOf(role *manifest.Object) ([]rbacv1.PolicyRule, error) {
	var rules []rbacv1.PolicyRule
	text, err := json.Marshal(role.Content["rules"])
	if err == nil {
		err = json.Unmarshal(text, &rules)
	}
	if err != nil {
		return nil, fmt.Errorf("the rules of %s cannot be read: %w", role, err)
	}
	return rules, nil
}
