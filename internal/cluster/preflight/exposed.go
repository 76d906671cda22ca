package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// checkExposures says who can read a credential because exposeIn has it written into an object.
func checkExposures(ctx context.Context, s Subject) (found problem.Findings, _ error) {
	for _, o := range s.Desired.Objects {
		list := exposure.Of(o.Desired.Object)
		i := slices.IndexFunc(s.Desired.Recipes, func(r *recipe.Recipe) bool { return r.ExposeIn != nil && r.Target.Name == list.Secret })
		if i < 0 {
			continue
		}
		resources := []schema.GroupResource{o.Resource.GroupResource()}
		if slices.ContainsFunc(list.Places, exposure.Place.IsInPodTemplate) {
			resources = append(resources, madeFromTemplate(o.Kind)...)
		}
		var readable []string
		for _, resource := range resources {
			readable = append(readable, resource.String())
		}
		where := ""
		if o.Namespace != "" {
			where = " in namespace " + o.Namespace
		}
		found.Warnings.Add(problem.Position{}, strings.Join(recipe.Fields(s.Desired.Recipes[i].Sources()), ", "),
			fmt.Sprintf("is written into %s, so whoever may read %s%s can read it", s.Desired.Recipes[i].Exposed(s.Desired.Input.Installation.Name),
				strings.Join(readable, " or "), where),
			describeReaders(ctx, s, o, resources))
	}
	return found, ctx.Err()
}

// madeFromTemplate returns the resources that get a copy of the pod template of an object of that kind.
func madeFromTemplate(kind string) []schema.GroupResource {
	pods := schema.GroupResource{Resource: "pods"}
	switch kind {
	case "StatefulSet", "DaemonSet":
		return []schema.GroupResource{{Group: "apps", Resource: "controllerrevisions"}, pods}
	case "CronJob":
		return []schema.GroupResource{{Group: "batch", Resource: "jobs"}, pods}
	case "Job":
		return []schema.GroupResource{pods}
	}
	return []schema.GroupResource{{Group: "apps", Resource: "replicasets"}, pods}
}

// A grant is a role, and those who have it in a namespace. The namespace is empty for all.
type grant struct {
	namespace string
	rules     []rbacv1.PolicyRule
	subjects  []rbacv1.Subject
}

// describeReaders names those whom RBAC lets read the object, and not the installation's Secrets.
func describeReaders(ctx context.Context, s Subject, o apply.Object, resources []schema.GroupResource) string {
	grants, err := listGrants(ctx, s, slices.Compact([]string{s.Desired.Namespace, cmp.Or(o.Namespace, s.Desired.Namespace)}))
	if err != nil {
		return "you may not list the roles and their bindings, so they are not named here"
	}
	knowSecrets := readersOf(grants, schema.GroupResource{Resource: "secrets"}, s.Desired.Namespace, "")
	var readers []string
	for _, resource := range resources {
		readers = append(readers, readersOf(grants, resource, o.Namespace, o.Name)...)
	}
	slices.Sort(readers)
	readers = slices.DeleteFunc(slices.Compact(readers), func(reader string) bool { return slices.Contains(knowSecrets, reader) })
	if len(readers) == 0 {
		return "no binding gives that right now to anyone who cannot read the installation's Secrets"
	}
	return "of those who cannot read the installation's Secrets, that is now: " + strings.Join(readers, ", ")
}

func listGrants(ctx context.Context, s Subject, namespaces []string) ([]grant, error) {
	client := s.Clients.Typed.RbacV1()
	clusterRoles, rolesErr := client.ClusterRoles().List(ctx, metav1.ListOptions{})
	clusterBindings, bindingsErr := client.ClusterRoleBindings().List(ctx, metav1.ListOptions{})
	if err := errors.Join(rolesErr, bindingsErr); err != nil {
		return nil, err
	}
	rules := map[string][]rbacv1.PolicyRule{}
	for _, role := range clusterRoles.Items {
		rules["ClusterRole/"+role.Name] = role.Rules
	}
	var grants []grant
	for _, binding := range clusterBindings.Items {
		grants = append(grants, grant{rules: rules["ClusterRole/"+binding.RoleRef.Name], subjects: binding.Subjects})
	}
	for _, namespace := range namespaces {
		roles, rolesErr := client.Roles(namespace).List(ctx, metav1.ListOptions{})
		bindings, bindingsErr := client.RoleBindings(namespace).List(ctx, metav1.ListOptions{})
		if err := errors.Join(rolesErr, bindingsErr); err != nil {
			return nil, err
		}
		inNamespace := maps.Clone(rules)
		for _, role := range roles.Items {
			inNamespace["Role/"+role.Name] = role.Rules
		}
		for _, binding := range bindings.Items {
			grants = append(grants, grant{namespace: namespace, rules: inNamespace[binding.RoleRef.Kind+"/"+binding.RoleRef.Name], subjects: binding.Subjects})
		}
	}
	return grants, nil
}

// readersOf leaves out the control plane's own accounts. With no name, it asks who may read any object of the resource.
func readersOf(grants []grant, resource schema.GroupResource, namespace, name string) []string {
	covers := func(list []string, wanted ...string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return item == "*" || slices.Contains(wanted, item) })
	}
	allows := func(rule rbacv1.PolicyRule) bool {
		return covers(rule.Verbs, "get", "list", "watch") && covers(rule.APIGroups, resource.Group) &&
			covers(rule.Resources, resource.Resource) && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, name))
	}
	var readers []string
	for _, g := range grants {
		if g.namespace != "" && g.namespace != namespace || !slices.ContainsFunc(g.rules, allows) {
			continue
		}
		for _, subject := range g.subjects {
			if subject.Namespace != metav1.NamespaceSystem && !strings.HasPrefix(subject.Name, "system:kube-") {
				readers = append(readers, subject.Kind+" "+path.Join(subject.Namespace, subject.Name))
			}
		}
	}
	return readers
}
