package sourcekind

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// storeRefKind is a secret in one of the Installation's stores, of which sync keeps a copy.
func storeRefKind() kind {
	return kind{
		name:              config.SourceStoreRef,
		writer:            bySync,
		schema:            schemaOf[config.StoreRef]("A secret in one of the Installation's stores."),
		read:              readStoreRef,
		provide:           provideStoreCopy,
		checkInstallation: checkStoreRef,
	}
}

func readStoreRef(r *reader) {
	var ref config.StoreRef
	if !r.decode(&ref) {
		return
	}
	r.require("name", ref.Name)
	r.require("store", ref.Store)
	stores := r.in.Installation.Stores
	if _, known := stores[ref.Store]; !known && ref.Store != "" {
		r.refuse("store", fmt.Sprintf("the Installation has no store %q", ref.Store),
			"add it under stores, or "+problem.Suggest(ref.Store, manifest.SortedKeys(stores)))
	}
	named := manifest.SortedKeys(ref.Keys)
	needed := r.neededParts(named)
	r.checkParts("keys", named, needed)
	if ref.Key != "" && (len(needed) > 1 || len(named) > 0) {
		r.refuse("key", "one key cannot hold the parts "+strings.Join(needed, ", "), "write keys: {"+needed[0]+": …}")
	}
	r.Settings = ref
	r.Secret = r.ownName(names.Store)
	r.useDefaultKeys(needed)
}

func checkStoreRef(c *Credential, installation *config.Installation) error {
	var problems problem.List
	ref := c.Settings.(config.StoreRef)
	store := installation.Stores[ref.Store]
	if store.ExternalSecrets != nil {
		problems.Add(c.At, c.Path, "only External Secrets Operator reads the store "+ref.Store, "use externalSecret in place of storeRef")
	}
	for _, fault := range storespec.CheckName(store, ref.Name) {
		problems.Add(c.At, c.Path+".storeRef."+fault.Path, fault.Message, fault.Remedy)
	}
	for _, publication := range installation.Publish {
		sameStore := storespec.Location(installation.Stores[publication.Store]) == storespec.Location(store)
		if sameStore && publication.Name == ref.Name {
			problems.Add(c.At, c.Path, "reads a secret that the installation also publishes", "publish under another name")
		}
	}
	return problems.Err()
}

func provideStoreCopy(c *Credential, _ *config.Installation) Provision {
	ref := c.Settings.(config.StoreRef)
	keys := map[string]string{}
	for part, key := range c.Keys {
		keys[key] = cmp.Or(ref.Keys[part], ref.Key, key)
	}
	return Provision{
		Recipe: &recipe.Recipe{
			Target:    recipe.Target{Name: c.Secret, Type: c.secretType()},
			FromStore: &recipe.StoreCopy{Field: c.Path},
		},
		StoreReference: &storespec.Reference{Store: ref.Store, Name: ref.Name, Keys: keys},
	}
}
