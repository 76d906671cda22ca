package render

import (
	"cmp"
	"net"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// addStores adds the recipes of what is read from stores and published to them, and the settings that sync needs for both.
func (r *run) addStores() error {
	installation := r.in.Installation
	if len(installation.Stores) == 0 {
		return nil
	}
	settings := storespec.Settings{Stores: installation.Stores, References: map[string]storespec.Reference{}}
	for _, c := range r.config.Credentials {
		if c.Kind == config.SourceStoreRef {
			settings.References[c.Secret] = referenceOf(c)
			r.own.recipes = append(r.own.recipes, recipe.Recipe{Target: recipe.Target{Name: c.Secret, Type: secretType(c)}, FromStore: &recipe.StoreCopy{Field: c.Path}})
		}
	}
	var err error
	if settings.Publications, err = r.addPublications(); err != nil {
		return err
	}
	for _, name := range manifest.SortedKeys(installation.Stores) {
		r.warnOfPlainHTTP(name, installation.Stores[name].Vault)
		r.prepareAgentFor(name, installation.Stores[name])
	}
	configMap, err := settings.ConfigMap(installation.Name, installation.Namespace)
	if err != nil {
		return err
	}
	return r.addTyped(configMap)
}

func referenceOf(c *bind.Credential) storespec.Reference {
	reference := storespec.Reference{Store: c.StoreRef.Store, Name: c.StoreRef.Name, Keys: map[string]string{}}
	for part, key := range c.Keys {
		reference.Keys[key] = cmp.Or(c.StoreRef.Keys[part], c.StoreRef.Key, key)
	}
	return reference
}

func (r *run) warnOfPlainHTTP(name string, vault *config.VaultStore) {
	if vault == nil {
		return
	}
	if address, err := url.Parse(vault.Address); err == nil && address.Scheme == "http" && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		r.report.Warnings.Add(r.in.Installation.At("stores", name, "vault", "address"), "stores."+name+".vault.address", "logins and values would cross the network unencrypted", "use https, with caCert for a private CA")
	}
}

func (r *run) prepareAgentFor(name string, s config.Store) {
	installation := r.in.Installation
	if !installation.Agent.Enabled {
		return
	}
	warn := func(lacks, remedy string) {
		r.report.Warnings.Add(installation.At("stores", name), "stores."+name, "the agent cannot reach it, as its pod has no "+lacks, remedy)
	}
	switch {
	case s.Vault != nil && storespec.LoginSecret(s) == nil && s.Vault.Auth.Kubernetes == nil:
		warn("VAULT_TOKEN or VAULT_SECRET_ID", "use auth.kubernetes, auth.tokenRef or auth.appRole.secretIdRef")
	case s.Kubernetes != nil && s.Kubernetes.Kubeconfig != "":
		warn("such file", "put the kubeconfig in a Secret, and name that with kubeconfigRef")
	case s.AzureKeyVault != nil && s.AzureKeyVault.ClientID != "":
		r.giveAgentIdentity(s.AzureKeyVault)
	}
}

func (r *run) giveAgentIdentity(azure *config.AzureKeyVaultStore) {
	const prefix = "azure.workload.identity/"
	for _, o := range r.objects {
		switch {
		case o.Component != "" || o.Name() != names.AgentName(r.in.Installation.Name):
		case o.Kind() == "ServiceAccount":
			annotations := manifest.Ensure(o.Content, "metadata", "annotations")
			if annotations[prefix+"client-id"] = azure.ClientID; azure.TenantID != "" {
				annotations[prefix+"tenant-id"] = azure.TenantID
			}
		case o.Kind() == "Deployment":
			manifest.Ensure(o.Content, "spec", "template", "metadata", "labels")[prefix+"use"] = "true"
			// The identity is injected into new pods only.
			manifest.Ensure(o.Content, "spec", "template", "metadata", "annotations")["lanyard.dev/azure-client-id"] = azure.ClientID
		}
	}
}

// storeRules are the agent's rights to its settings, to its logins, and to a store that is its own namespace.
func (r *run) storeRules() []rbacv1.PolicyRule {
	installation := r.in.Installation
	if len(installation.Stores) == 0 {
		return nil
	}
	var read, written, accounts []string
	for _, s := range installation.Stores {
		if login := storespec.LoginSecret(s); login != nil {
			read = append(read, login.Name)
		}
		if account := storespec.LoginAccount(s, installation.Name); account != "" {
			accounts = append(accounts, account)
		}
	}
	for _, c := range r.config.Credentials {
		if c.Kind == config.SourceStoreRef && r.isOwnNamespace(c.StoreRef.Store) {
			read = append(read, c.StoreRef.Name)
		}
	}
	for _, p := range installation.Publish {
		if r.isOwnNamespace(p.Store) {
			written = append(written, p.Name)
		}
	}
	return slices.DeleteFunc([]rbacv1.PolicyRule{
		namedRule(corev1.GroupName, "configmaps", []string{storespec.SettingsName(installation.Name)}, "get"),
		namedRule(corev1.GroupName, "secrets", read, "get"),
		namedRule(corev1.GroupName, "secrets", written, "get", "create", "patch", "delete"),
		namedRule(corev1.GroupName, "serviceaccounts/token", accounts, "create"),
	}, func(rule rbacv1.PolicyRule) bool { return len(rule.ResourceNames) == 0 })
}

func (r *run) isOwnNamespace(store string) bool {
	s := r.in.Installation.Stores[store]
	return storespec.IsThisCluster(s) && s.Kubernetes.Namespace == r.in.Installation.Namespace
}
