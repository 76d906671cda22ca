package render

import (
	"cmp"
	"context"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/tracing/own"
)

// storesOnAWS finds the stores that do not name their provider, and whose SecretStore leads to AWS Secrets Manager.
// It looks among the objects, and in the cluster if there is one.
func (r *run) storesOnAWS(ctx context.Context, objects []*manifest.Object) (found map[string]bool, warnings problem.List) {
	installation := r.in.Installation
	found = map[string]bool{}
	for _, publication := range installation.Publish {
		store := installation.Stores[publication.Store].ExternalSecrets
		if store == nil || store.Provider != "" || found[publication.Store] {
			continue
		}
		kind := cmp.Or(store.SecretStoreRef.Kind, "SecretStore")
		for _, o := range objects {
			if o.Kind() == kind && o.Name() == store.SecretStoreRef.Name && own.IsSecretsManager(o.Content) {
				found[publication.Store] = true
			}
		}
		if found[publication.Store] || r.options.Cluster.Lookup == nil {
			continue
		}
		// Whoever may not read the store has to name its provider.
		live, _ := r.options.Cluster.Lookup(ctx, "external-secrets.io/v1", kind, installation.Namespace, store.SecretStoreRef.Name)
		if len(live) == 1 && own.IsSecretsManager(live[0].Object) {
			found[publication.Store] = true
			warnings.Add(installation.At("stores", publication.Store), "stores."+publication.Store,
				"it leads to AWS Secrets Manager, which `lanyard render` cannot see", "add provider: awsSecretsManager under externalSecrets")
		}
	}
	return found, warnings
}
