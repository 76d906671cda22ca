package render

import (
	"encoding/json"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// addConsole gives the console the rights of an apply, within the namespace only.
func (r *run) addConsole() error {
	if !r.in.Installation.Console.Enabled {
		return nil
	}
	rules, err := r.consoleRules()
	if err != nil {
		return err
	}
	meta := r.consoleMeta()
	return r.addTyped(
		&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"}, ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "RoleBinding"}, ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name, Namespace: meta.Namespace}},
		})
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

func (r *run) consoleRules() ([]rbacv1.PolicyRule, error) {
	resources := usualResources()
	// Kubernetes lets nobody write a Role with rights that they lack.
	var passedOn []rbacv1.PolicyRule
	for _, o := range r.objects {
		if o.Namespace() != r.in.Installation.Namespace {
			continue
		}
		resources[o.Group()] = append(resources[o.Group()], r.pluralOf(o))
		if o.Group() == rbacv1.GroupName && o.Kind() == "Role" {
			rules, err := rulesOf(o)
			if err != nil {
				return nil, err
			}
			passedOn = append(passedOn, rules...)
		}
	}
	var rules []rbacv1.PolicyRule
	for _, group := range manifest.SortedKeys(resources) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{group}, Resources: slices.Compact(slices.Sorted(slices.Values(resources[group]))),
			Verbs: []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		})
	}
	return slices.Concat(rules, passedOn, r.storeRules()), nil
}

// pluralOf has to guess, as rendering asks no cluster, unless the kind's CRD is rendered too.
func (r *run) pluralOf(o *manifest.Object) string {
	for _, crd := range r.objects {
		if crd.IsCRD() && crd.ParseFully() == nil && manifest.Get[string](crd.Content, "spec", "group") == o.Group() && manifest.Get[string](crd.Content, "spec", "names", "kind") == o.Kind() {
			return manifest.Get[string](crd.Content, "spec", "names", "plural")
		}
	}
	if o.Kind() == "Gateway" {
		return "gateways" // The guess would be "gatewaies".
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: o.Kind()})
	return plural.Resource
}

func rulesOf(role *manifest.Object) (rules []rbacv1.PolicyRule, err error) {
	if err := role.ParseFully(); err != nil {
		return nil, err
	}
	text, err := json.Marshal(role.Content["rules"])
	if err == nil {
		err = json.Unmarshal(text, &rules)
	}
	if err != nil {
		return nil, fmt.Errorf("the rules of %s cannot be read: %w", role, err)
	}
	return rules, nil
}
