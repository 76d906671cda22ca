package own

import (
	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/sourcekind"
)

// Sources returns, for each credential, whatever makes its Secret or its service account exist.
// Copies from stores are left to Stores.
func Sources(installation *config.Installation, credentials []*sourcekind.Credential) (Set, error) {
	var set Set
	var typed []any
	for _, c := range credentials {
		provision := c.Provision(installation)
		if provision.Secret != nil {
			set.Secrets = append(set.Secrets, provision.Secret)
		}
		if provision.Recipe != nil && provision.StoreReference == nil {
			set.Recipes = append(set.Recipes, *provision.Recipe)
		}
		if provision.Object != nil {
			typed = append(typed, provision.Object)
		}
	}
	var err error
	set.Objects, err = fromTyped(typed...)
	return set, err
}
