package release

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// Preflight returns what would stop an apply, as an error that is a problem.List, and warnings.
func (s Site) Preflight(ctx context.Context, in render.Input) (problem.List, error) {
	p, err := s.plan(ctx, in, 0)
	if err != nil {
		return nil, err
	}
	p.checkRights(ctx)
	return p.warnings.Sorted(), p.problems.Err()
}

// needs are what the objects and the recipes read, by the name of the Secret or account.
type needs struct {
	// keys has, for each key, an object that needs it. The key "" is the Secret as a whole.
	keys     map[string]map[string]id
	pulled   map[string]bool
	accounts map[string]id
}

func (n *needs) add(secret, key string, by id) {
	if n.keys[secret] == nil {
		n.keys[secret] = map[string]id{}
	}
	n.keys[secret][key] = by
}

// needs reads the objects themselves, so that it cannot disagree with what is mounted.
func (p *plan) needs() *needs {
	n := &needs{keys: map[string]map[string]id{}, pulled: map[string]bool{}, accounts: map[string]id{}}
	for _, o := range p.objects {
		if o.Namespace != p.Namespace {
			continue
		}
		for _, pod := range podspec.Pods(o.asManifest()) {
			n.accounts[pod.ServiceAccount()] = o.id
			for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
				if read.Kind == podspec.Secret && !read.Optional {
					n.add(read.Name, read.Key, o.id)
				}
			}
		}
		for _, link := range podspec.Links(o.asManifest()) {
			n.addLink(link, o.id, p.credentialIn(link.Name).Field != "")
		}
	}
	for _, r := range p.parsedRecipes() {
		for _, source := range r.Sources() {
			n.add(source.Secret, source.Key, p.secretID(r.Target.Name))
		}
	}
	return n
}

// addLink takes a bare name, or a pair that only looks like a selector, for a Secret where a credential has it.
func (n *needs) addLink(link podspec.Link, by id, isCredential bool) {
	switch {
	case link.Kind != podspec.Secret || manifest.Get[bool](link.Node, "optional"):
	case link.Via == podspec.PullSecret:
		n.pulled[link.Name] = true
		n.add(link.Name, "", by)
	case link.Via == podspec.IngressTLS || isCredential:
		for _, key := range append([]string{""}, link.Keys...) {
			n.add(link.Name, key, by)
		}
	}
}

// provided returns the Secrets that this apply, or a controller that it instructs, will write.
func (p *plan) provided() map[string]bool {
	provided := map[string]bool{}
	for _, o := range p.objects {
		switch {
		case o.Namespace != p.Namespace:
		case o.isSecret():
			provided[o.Name] = true
		case o.is("cert-manager.io", "Certificate"):
			provided[manifest.Get[string](o.desired.Object, "spec", "secretName")] = true
		case o.is("external-secrets.io", "ExternalSecret"):
			provided[cmp.Or(manifest.Get[string](o.desired.Object, "spec", "target", "name"), o.Name)] = true
		}
	}
	for _, r := range p.parsedRecipes() {
		provided[r.Target.Name] = true
	}
	for secret := range p.chartMade {
		provided[secret] = true
	}
	return provided
}

// credentialIn returns the first credential that has this Secret, or the zero value.
func (p *plan) credentialIn(secret string) render.Credential {
	if i := slices.IndexFunc(p.result.Credentials, func(c render.Credential) bool { return c.Secret == secret && secret != "" }); i >= 0 {
		return p.result.Credentials[i]
	}
	return render.Credential{}
}

// liveSecret returns a Secret as it will be when sync runs, or nil.
func (p *plan) liveSecret(ctx context.Context, name string) (secret *corev1.Secret, err error) {
	if known, ok := p.secrets[name]; ok {
		return known, nil
	}
	if secret, err = p.secret(ctx, name); err == nil {
		p.secrets[name] = secret
	}
	return secret, err
}

func (p *plan) checkReferences(ctx context.Context) error {
	n, provided := p.needs(), p.provided()
	for _, c := range p.result.Credentials {
		if c.Secret == "" {
			continue
		}
		secret, err := p.liveSecret(ctx, c.Secret)
		p.redactor.addCredential(c, secret)
		switch {
		case err != nil:
			p.problems.Add(c.Position, c.Field, err.Error(), "Lanyard reads it to check it, and to tell when it changes")
		case secret != nil && p.checkKeys(c, secret, n.keys[c.Secret]):
			p.checkValues(c, secret, n.pulled[c.Secret])
		case secret == nil && !provided[c.Secret] && n.keys[c.Secret] != nil:
			p.reportMissing(ctx, c)
		}
		provided[c.Secret] = true
	}
	for _, name := range manifest.SortedKeys(n.keys) {
		if !provided[name] {
			p.checkOtherSecret(ctx, name, n.keys[name])
		}
	}
	return p.checkAccounts(ctx, n.accounts)
}

func (p *plan) reportMissing(ctx context.Context, c render.Credential) {
	if c.Source.IsInline() {
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("its value is gone with the Secret %q, and history holds no values", c.Secret), "apply an Installation that sets the field")
		return
	}
	remedy := "create it, or correct secretRef.name"
	if all, err := p.Metadata.Resource(secrets()).Namespace(p.Namespace).List(ctx, metav1.ListOptions{Limit: 500}); err == nil {
		var existing []string
		for _, secret := range all.Items {
			existing = append(existing, secret.Name)
		}
		if closest := problem.Closest(c.Secret, existing); closest != "" {
			remedy = fmt.Sprintf("did you mean %q? Otherwise, create it", closest)
		}
	}
	p.problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q does not exist in namespace %s", c.Secret, p.Namespace), remedy)
}

func (p *plan) checkKeys(c render.Credential, secret *corev1.Secret, needed map[string]id) (complete bool) {
	complete = true
	for _, part := range manifest.SortedKeys(c.Keys) {
		key := c.Keys[part]
		_, isNeeded := needed[key]
		_, wholeIsNeeded := needed[""]
		_, has := secret.Data[key]
		legacyPullSecret := secret.Type == corev1.SecretTypeDockercfg && !isNeeded
		if has || !isNeeded && !wholeIsNeeded || legacyPullSecret || c.Source != config.SourceSecretRef && !c.Source.IsInline() {
			continue
		}
		setting := strings.TrimSuffix("secretRef.keys."+part, "s.")
		p.problems.Add(c.Position, c.Field, fmt.Sprintf("Secret %q has no key %q", c.Secret, key), fmt.Sprintf("it has: %s\nset %s to one of these", listKeys(secret), setting))
		complete = false
	}
	return complete
}

func listKeys(secret *corev1.Secret) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "), "no keys")
}

// checkOtherSecret only warns of a Secret that no field names: a hook or an operator may be about to write it.
func (p *plan) checkOtherSecret(ctx context.Context, name string, needed map[string]id) {
	list, at, field := &p.warnings, problem.Position{}, ""
	if installation := p.input.Installation; name == installation.Images.PullSecret {
		list, at, field = &p.problems, installation.At("images", "pullSecret"), "images.pullSecret"
	}
	secret, err := p.liveSecret(ctx, name)
	for _, key := range manifest.SortedKeys(needed) {
		switch {
		case err != nil:
			list.Add(at, field, err.Error(), "")
		case secret == nil:
			list.Add(at, field, fmt.Sprintf("%s needs the Secret %q, which does not exist", needed[key], name), "create it, unless the application does")
		case key != "" && secret.Data[key] == nil:
			list.Add(at, field, fmt.Sprintf("%s needs the key %q of Secret %q", needed[key], key, name), "it has: "+listKeys(secret))
		}
	}
}

func (p *plan) checkAccounts(ctx context.Context, accounts map[string]id) error {
	for _, name := range manifest.SortedKeys(accounts) {
		i := slices.IndexFunc(p.result.Credentials, func(c render.Credential) bool { return c.ServiceAccount == name })
		rendered := slices.ContainsFunc(p.objects, func(o *object) bool { return o.id == id{"", "ServiceAccount", p.Namespace, name} })
		if rendered || name == "default" {
			continue
		}
		list, c := &p.warnings, render.Credential{}
		if i >= 0 {
			list, c = &p.problems, p.result.Credentials[i]
		}
		account, err := fetchOne(ctx, func() (*corev1.ServiceAccount, error) {
			return p.Typed.CoreV1().ServiceAccounts(p.Namespace).Get(ctx, name, metav1.GetOptions{})
		})
		if list.AddError(c.Position, c.Field, err); err == nil && account == nil {
			list.Add(c.Position, c.Field, fmt.Sprintf("%s runs as the ServiceAccount %q, which does not exist in namespace %s", accounts[name], name, p.Namespace), "create it, or correct its name")
		}
	}
	return ctx.Err()
}

// checkRequirements leaves out the Kubernetes version, which rendering has checked.
func (p *plan) checkRequirements(ctx context.Context) error {
	app := p.input.Application
	for _, api := range app.Requires.APIs {
		if !slices.Contains(p.apis.Versions, api) {
			p.problems.Add(app.At("requires", "apis"), "requires.apis", "the cluster does not serve "+api, "install what provides it")
		}
	}
	if !app.Requires.DefaultStorageClass {
		return nil
	}
	at, field := app.At("requires", "defaultStorageClass"), "requires.defaultStorageClass"
	classes, err := fetch(ctx, func() (*storagev1.StorageClassList, error) {
		return p.Typed.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	})
	switch {
	case apierrors.IsForbidden(err):
		p.warnings.Add(at, field, "is not checked, as you may not list storage classes", "")
	case err != nil:
		return err
	case !slices.ContainsFunc(classes.Items, isDefaultClass):
		p.problems.Add(at, field, "the cluster has no default StorageClass", "annotate one with storageclass.kubernetes.io/is-default-class=true")
	}
	return nil
}

func isDefaultClass(class storagev1.StorageClass) bool {
	return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" || class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}
