package account

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
)

// A Grant is a role that an account gets because a pod's own account had it.
type Grant struct{ Field, Account, Binding, Role string }

// Input is the objects of all components, and the credentials that they were rendered with.
type Input struct {
	Namespace   string
	Objects     []*manifest.Object
	Credentials []*bind.Credential
	// Surveys are by component.
	Surveys map[string]*Survey
}

type assigner struct {
	Input
	grants   []Grant
	problems problem.List
	// bound are the bindings that the components gave each of their accounts.
	bound map[string][]*manifest.Object
}

// Assign makes each pod that would have read a credential run as its service account.
// It changes the objects in place. Its error is a problem.List.
func Assign(in Input) ([]Grant, error) {
	a := &assigner{Input: in}
	a.Credentials = slices.DeleteFunc(slices.Clone(a.Credentials), func(c *bind.Credential) bool { return c.Account == "" })
	if len(a.Credentials) == 0 {
		return nil, nil
	}
	a.findBindings()
	used := map[string]bool{}
	for _, o := range a.Objects {
		for _, pod := range podspec.Pods(o) {
			if c := a.accountFor(o, pod); c != nil {
				used[c.Account] = true
				a.runAs(pod, c)
			}
		}
	}
	for _, c := range a.Credentials {
		if !used[c.Account] {
			a.problems.Add(c.At, c.Path, fmt.Sprintf("no pod would have read this credential, so none runs as %s", c.Account),
				"pass the credential, or serviceAccountName() of it, to the component that needs it; or use another source")
		}
	}
	return a.grants, a.problems.Err()
}

func (a *assigner) accountFor(o *manifest.Object, pod podspec.Pod) *bind.Credential {
	var fields []string
	if survey := a.Surveys[o.Component]; survey != nil {
		fields = survey.readers[idOf(o, pod)]
	}
	var chosen *bind.Credential
	for _, c := range a.Credentials {
		pullsWith := c.Field.PullSecret && o.Namespace() == a.Namespace
		switch {
		case !pullsWith && !slices.Contains(fields, c.Path) && c.Account != pod.ServiceAccount():
		case o.Namespace() != a.Namespace:
			a.problems.Add(c.At, c.Path, fmt.Sprintf("%s is in namespace %s, and cannot run as an account of %s", o, o.Namespace(), a.Namespace), "render it into the installation's namespace")
		case chosen != nil && chosen.Account != c.Account:
			a.problems.Add(c.At, c.Path, fmt.Sprintf("%s would need two service accounts: %s for this field, and %s for %s", o, c.Account, chosen.Account, chosen.Path),
				"give both fields the same serviceAccountRef, or give one of them keys")
		case chosen == nil || c.AzureIdentity:
			chosen = c
		}
	}
	return chosen
}

func (a *assigner) runAs(pod podspec.Pod, c *bind.Credential) {
	if c.AzureIdentity {
		manifest.Ensure(pod.Template, "metadata", "labels")["azure.workload.identity/use"] = "true"
	}
	own := pod.ServiceAccount()
	if own == c.Account {
		return
	}
	if account := Find(a.Objects, own); account != nil {
		if mount := account.Content["automountServiceAccountToken"]; mount != nil && pod.Spec["automountServiceAccountToken"] == nil {
			pod.Spec["automountServiceAccountToken"] = mount
		}
		InheritPullSecrets(pod, account)
	}
	delete(pod.Spec, "serviceAccount")
	pod.Spec["serviceAccountName"] = c.Account
	for _, binding := range a.bound[own] {
		a.grant(binding, c)
	}
}

// Find returns the rendered ServiceAccount of that name, or nil.
func Find(objects []*manifest.Object, name string) *manifest.Object {
	if i := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Is("ServiceAccount") && o.Name() == name }); i >= 0 {
		return objects[i]
	}
	return nil
}

// InheritPullSecrets copies an account's pull Secrets to a pod, as admission does only for a pod that has none.
func InheritPullSecrets(pod podspec.Pod, account *manifest.Object) {
	if len(manifest.Maps(pod.Spec, "imagePullSecrets")) > 0 {
		return
	}
	var inherited []manifest.Map
	for _, secret := range manifest.Maps(account.Content, "imagePullSecrets") {
		inherited = append(inherited, manifest.Map{"name": secret["name"]})
	}
	manifest.SetMaps(pod.Spec, "imagePullSecrets", inherited)
}

func (a *assigner) findBindings() {
	a.bound = map[string][]*manifest.Object{}
	for _, o := range a.Objects {
		if o.Kind() != "RoleBinding" && o.Kind() != "ClusterRoleBinding" {
			continue
		}
		for _, subject := range manifest.Maps(o.Content, "subjects") {
			namespace := cmp.Or(manifest.Get[string](subject, "namespace"), o.Namespace())
			if name := manifest.Get[string](subject, "name"); subject["kind"] == "ServiceAccount" && namespace == a.Namespace {
				a.bound[name] = append(a.bound[name], o)
			}
		}
	}
}

func (a *assigner) grant(binding *manifest.Object, c *bind.Credential) {
	if slices.Contains(a.bound[c.Account], binding) || slices.ContainsFunc(a.grants, func(g Grant) bool { return g.Account == c.Account && g.Binding == nameOf(binding, a.Namespace) }) {
		return
	}
	subject := manifest.Map{"kind": "ServiceAccount", "name": c.Account, "namespace": a.Namespace}
	manifest.SetMaps(binding.Content, "subjects", append(manifest.Maps(binding.Content, "subjects"), subject))
	role := manifest.Get[string](binding.Content, "roleRef", "kind") + "/" + manifest.Get[string](binding.Content, "roleRef", "name")
	a.grants = append(a.grants, Grant{c.Path, c.Account, nameOf(binding, a.Namespace), role})
}

func nameOf(binding *manifest.Object, home string) string {
	if namespace := binding.Namespace(); namespace != "" && namespace != home {
		return binding.String() + " in " + namespace
	}
	return binding.String()
}
