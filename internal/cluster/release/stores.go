package release

import (
	"context"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// StoreFolder returns what a store's paths are relative to. An Installation that comes from history has none.
func StoreFolder(in render.Input) string {
	if in.Sources != nil {
		return ""
	}
	return filepath.Dir(in.Installation.At().File)
}

// Stores returns the stores as a render describes them.
func (r Release) Stores(in render.Input, result *render.Result) (*rotation.Stores, error) {
	settings, err := storeSettings(in, result)
	stores := r.newStores(settings)
	stores.Env.Folder = StoreFolder(in)
	return stores, err
}

func storeSettings(in render.Input, result *render.Result) (storespec.Settings, error) {
	if len(in.Installation.Stores) == 0 {
		return storespec.Settings{}, nil
	}
	objects, err := result.Objects()
	if err != nil {
		return storespec.Settings{}, err
	}
	name := storespec.SettingsName(in.Installation.Name)
	var data map[string]string
	for _, o := range objects {
		if o.Component == "" && o.GetKind() == "ConfigMap" && o.GetName() == name {
			data, _, _ = unstructured.NestedStringMap(o.Object, "data") // Parse reports what is then missing.
		}
	}
	settings, err := storespec.Parse(data)
	if err != nil {
		return settings, fmt.Errorf("a patch has changed the ConfigMap %s: %w", name, err)
	}
	return settings, nil
}

func (r Release) newStores(settings storespec.Settings) *rotation.Stores {
	stores := rotation.NewStores(settings, r.Clients.Typed, r.Namespace, r.Name)
	stores.Env.Logins = r.Logins
	stores.Former = r.records().FormerStores
	return stores
}

// openStores returns the stores for an apply. One whose account is yet to be created cannot be read in the preview.
func (op operation) openStores(c comparison) (*rotation.Stores, error) {
	stores, err := op.Stores(c.desired.Input, c.desired.Result)
	if err != nil {
		return nil, err
	}
	stores.Lenient = true
	for name, store := range stores.Stores {
		account := apply.AccountID(op.Namespace, storespec.LoginAccount(store, op.Name))
		isNew := c.changes.Any(func(change apply.Change) bool { return change.ID == account && change.Live == nil })
		stores.Pending[name] = isNew && stores.Env.Getenv("VAULT_TOKEN") == ""
	}
	return stores, nil
}

// unpublish removes the installation's connections from the stores. The ledger and the history say what was published where.
func (op operation) unpublish(ctx context.Context) error {
	pass := op.pass()
	pass.Stores = op.newStores(storespec.Settings{})
	pass.Stores.Lenient = true
	report, err := pass.Run(ctx)
	op.journal.notePass("", report)
	op.journal.warn(pass.Stores.Warnings...)
	return err
}
