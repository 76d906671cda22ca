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
	// bindings are the role bindings that the components rendered, by each account that they name.
	bindings map[string][]*manifest.Object
}

// Assign makes each pod that would have read a credential run as its service account.
// It changes the objects in place. Its error is a problem.List.
func Assign(in Input) ([]Grant, error) {
	a := &assigner{Input: in}
	a.Credentials = slices.DeleteFunc(slices.Clone(a.Credentials), func(c *bind.Credential) bool { return c.Account == "" })
	if len(a.Credentials) == 0 {
		return nil, nil
	}
	a.bindings = bindingsByAccount(in.Objects, in.Namespace)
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

// accountFor returns the credential whose account the pod is to run as, or nil.
func (a *assigner) accountFor(o *manifest.Object, pod podspec.Pod) *bind.Credential {
	var chosen *bind.Credential
	for _, c := range a.Credentials {
		if !a.needs(o, pod, c) {
			continue
		}
		switch {
		case o.Namespace() != a.Namespace:
			message := fmt.Sprintf("%s is in namespace %s, and cannot run as an account of %s", o, o.Namespace(), a.Namespace)
			a.problems.Add(c.At, c.Path, message, "render it into the installation's namespace")
		case chosen != nil && chosen.Account != c.Account:
			message := fmt.Sprintf("%s would need two service accounts: %s for this field, and %s for %s", o, c.Account, chosen.Account, chosen.Path)
			a.problems.Add(c.At, c.Path, message, "give both fields the same serviceAccountRef, or give one of them keys")
		case chosen == nil || c.AzureIdentity:
			// Of two fields that share an account, the one that needs a label on the pod counts.
			chosen = c
		}
	}
	return chosen
}

// needs reports whether the pod would have read the credential, pulls its images with it, or names its account already.
func (a *assigner) needs(o *manifest.Object, pod podspec.Pod, c *bind.Credential) bool {
	survey := a.Surveys[o.Component]
	reads := survey != nil && slices.Contains(survey.readers[idOf(o, pod)], c.Path)
	pullsWith := c.Field.PullSecret && o.Namespace() == a.Namespace
	return reads || pullsWith || c.Account == pod.ServiceAccount()
}

// runAs gives the pod the credential's account, and keeps what the pod's own account gave it.
func (a *assigner) runAs(pod podspec.Pod, c *bind.Credential) {
	if c.AzureIdentity {
		manifest.Ensure(pod.Template, "metadata", "labels")["azure.workload.identity/use"] = "true"
	}
	own := pod.ServiceAccount()
	if own == c.Account {
		return
	}
	if account := Find(a.Objects, own); account != nil {
		const automount = "automountServiceAccountToken"
		if account.Content[automount] != nil && pod.Spec[automount] == nil {
			pod.Spec[automount] = account.Content[automount]
		}
		InheritPullSecrets(pod, account)
	}
	delete(pod.Spec, "serviceAccount")
	pod.Spec["serviceAccountName"] = c.Account
	for _, binding := range a.bindings[own] {
		a.grant(binding, c)
	}
}

// Find returns the rendered ServiceAccount of that name, or nil.
func Find(objects []*manifest.Object, name string) *manifest.Object {
	for _, o := range objects {
		if o.Is("ServiceAccount") && o.Name() == name {
			return o
		}
	}
	return nil
}

// InheritPullSecrets copies an account's pull Secrets to a pod that has none, as the API server would.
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

// bindingsByAccount returns the role bindings of each service account of the namespace.
func bindingsByAccount(objects []*manifest.Object, namespace string) map[string][]*manifest.Object {
	bindings := map[string][]*manifest.Object{}
	for _, o := range objects {
		if o.Kind() != "RoleBinding" && o.Kind() != "ClusterRoleBinding" {
			continue
		}
		for _, subject := range manifest.Maps(o.Content, "subjects") {
			subjectNamespace := cmp.Or(manifest.Get[string](subject, "namespace"), o.Namespace())
			if subject["kind"] == "ServiceAccount" && subjectNamespace == namespace {
				name := manifest.Get[string](subject, "name")
				bindings[name] = append(bindings[name], o)
			}
		}
	}
	return bindings
}

// grant adds the credential's account to a binding, unless it is there already.
func (a *assigner) grant(binding *manifest.Object, c *bind.Credential) {
	name := nameOf(binding, a.Namespace)
	isGranted := slices.ContainsFunc(a.grants, func(g Grant) bool { return g.Account == c.Account && g.Binding == name })
	if isGranted || slices.Contains(a.bindings[c.Account], binding) {
		return
	}
	subject := manifest.Map{"kind": "ServiceAccount", "name": c.Account, "namespace": a.Namespace}
	manifest.SetMaps(binding.Content, "subjects", append(manifest.Maps(binding.Content, "subjects"), subject))
	roleRef := binding.Content["roleRef"]
	role := manifest.Get[string](roleRef, "kind") + "/" + manifest.Get[string](roleRef, "name")
	a.grants = append(a.grants, Grant{Field: c.Path, Account: c.Account, Binding: name, Role: role})
}

func nameOf(binding *manifest.Object, home string) string {
	if namespace := binding.Namespace(); namespace != "" && namespace != home {
		return binding.String() + " in " + namespace
	}
	return binding.String()
}
