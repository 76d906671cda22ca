package own

import (
	"net"
	"net/url"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// Connections has the details of each published connection, by its name and then by key.
type Connections map[string]map[string][]recipe.Segment

// Stores returns the recipes of what is read from stores and published to them, and the settings that sync needs for both.
// foundOnAWS names the stores whose SecretStore was seen to lead to AWS Secrets Manager.
func Stores(
	installation *config.Installation, credentials []*sourcekind.Credential, connections Connections, foundOnAWS map[string]bool,
) (Set, error) {
	if len(installation.Stores) == 0 {
		return Set{}, nil
	}
	set := Set{Warnings: storeWarnings(installation)}
	settings := storespec.Settings{Stores: installation.Stores, References: map[string]storespec.Reference{}}
	for _, c := range credentials {
		if provision := c.Provision(installation); provision.StoreReference != nil {
			settings.References[c.Secret] = *provision.StoreReference
			set.Recipes = append(set.Recipes, *provision.Recipe)
		}
	}
	var typed []any
	derived := map[string]bool{}
	for _, p := range installation.Publish {
		made := connectionRecipe(installation, p.Connection, connections[p.Connection])
		if !derived[p.Connection] {
			derived[p.Connection] = true
			set.Recipes = append(set.Recipes, made)
		}
		publication := storespec.Publication{Publication: p, Secret: made.Target.Name, Keys: manifest.SortedKeys(made.Keys)}
		if installation.Stores[p.Store].ExternalSecrets != nil {
			typed = append(typed, pushSecret(installation, publication, foundOnAWS))
		} else {
			settings.Publications = append(settings.Publications, publication)
		}
	}
	configMap, err := settings.ConfigMap(installation.Name, installation.Namespace)
	if err != nil {
		return Set{}, err
	}
	set.Objects, err = fromTyped(append(typed, configMap)...)
	return set, err
}

// connectionRecipe derives the Secret that holds a connection's details, from which they are copied to stores.
func connectionRecipe(installation *config.Installation, name string, details map[string][]recipe.Segment) recipe.Recipe {
	return recipe.Recipe{
		Target: recipe.Target{
			Name:        names.Object(installation.Name, storespec.ConnectionRole, name),
			Annotations: map[string]string{storespec.ConnectionAnnotation: name},
		},
		Keys: details,
	}
}

func storeWarnings(installation *config.Installation) problem.List {
	var warnings problem.List
	for _, name := range manifest.SortedKeys(installation.Stores) {
		store := installation.Stores[name]
		if store.Vault != nil && isRemotePlainHTTP(store.Vault.Address) {
			warnings.Add(installation.At("stores", name, "vault", "address"), "stores."+name+".vault.address",
				"logins and values would cross the network unencrypted", "use https, with caCert for a private CA")
		}
		if lacks, remedy := whatAgentLacks(store); lacks != "" && installation.Agent.Enabled {
			warnings.Add(installation.At("stores", name), "stores."+name, "the agent cannot reach it, as its pod has no "+lacks, remedy)
		}
	}
	return warnings
}

func isRemotePlainHTTP(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" {
		return false
	}
	return parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback()
}

// whatAgentLacks names what a store's login takes from the operator's machine, if anything.
func whatAgentLacks(store config.Store) (lacks, remedy string) {
	switch {
	case store.Vault != nil && storespec.LoginSecret(store) == nil && store.Vault.Auth.Kubernetes == nil:
		return "VAULT_TOKEN or VAULT_SECRET_ID", "use auth.kubernetes, auth.tokenRef or auth.appRole.secretIdRef"
	case store.Kubernetes != nil && store.Kubernetes.Kubeconfig != "":
		return "such file", "put the kubeconfig in a Secret, and name that with kubeconfigRef"
	}
	return "", ""
}
