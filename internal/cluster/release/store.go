package release

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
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
func (s Site) Stores(in render.Input, result *render.Result) (*rotation.Stores, error) {
	settings, err := settingsIn(in, result)
	stores := s.newStores(settings)
	stores.Env.Folder = StoreFolder(in)
	return stores, err
}

func settingsIn(in render.Input, result *render.Result) (storespec.Settings, error) {
	if len(in.Installation.Stores) == 0 {
		return storespec.Settings{}, nil
	}
	objects, err := result.Objects()
	if err != nil {
		return storespec.Settings{}, err
	}
	var data map[string]string
	for _, o := range objects {
		if o.Component == "" && o.GetKind() == "ConfigMap" && o.GetName() == storespec.SettingsName(in.Installation.Name) {
			data, _, _ = unstructured.NestedStringMap(o.Object, "data")
		}
	}
	settings, err := storespec.Parse(data)
	if err != nil {
		err = fmt.Errorf("a patch has changed the ConfigMap %s: %w", storespec.SettingsName(in.Installation.Name), err)
	}
	return settings, err
}

func (s Site) newStores(settings storespec.Settings) *rotation.Stores {
	stores := rotation.NewStores(settings, s.Typed, s.Namespace, s.Name)
	stores.Former = s.formerStores
	return stores
}

// formerStores returns those of each revision, newest first.
func (s Site) formerStores(ctx context.Context) (former []config.Store, err error) {
	loaded, _, err := s.loadState(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Backward(loaded.Revisions) {
		stores, err := s.storesOf(ctx, &r)
		if err != nil {
			return nil, err
		}
		former = slices.AppendSeq(former, maps.Values(stores))
	}
	return former, nil
}

func (s Site) storesOf(ctx context.Context, r *revision) (map[string]config.Store, error) {
	stored, err := s.loadConfig(ctx, r)
	if err != nil {
		return nil, err
	}
	installation, err := config.ParseInstallation(fmt.Sprintf("revision %d", r.Number), []byte(stored.Installation))
	if err != nil {
		return nil, err
	}
	return installation.Stores, nil
}

// presentStores keeps a rollback from reading a store where it used to be, which could bring back an old credential.
func (s Site) presentStores(ctx context.Context, loaded *state, target *revision) (map[string]config.Store, error) {
	present := map[string]config.Store{}
	for _, r := range loaded.Revisions {
		if r.Number < target.Number {
			continue
		}
		stores, err := s.storesOf(ctx, &r)
		if err != nil {
			return nil, err
		}
		maps.Copy(present, stores)
	}
	return present, nil
}

// openStores comes before the preview, which reads the stores and writes to none.
func (p *plan) openStores(context.Context) (err error) {
	if p.stores, err = p.Stores(p.input, p.result); err != nil {
		return err
	}
	p.stores.Lenient = true
	for name, s := range p.stores.Stores {
		account := id{"", "ServiceAccount", p.Namespace, storespec.LoginAccount(s, p.Name)}
		isNew := slices.ContainsFunc(p.objects, func(o *object) bool { return o.id == account && o.live == nil })
		p.stores.Pending[name] = isNew && p.stores.Env.Getenv("VAULT_TOKEN") == ""
	}
	return nil
}

// hideCopies keeps the values that sync has just copied out of messages.
func (d *deployment) hideCopies(ctx context.Context) error {
	for _, c := range d.result.Credentials {
		if c.Source != config.SourceStoreRef {
			continue
		}
		secret, err := d.secret(ctx, c.Secret)
		if err != nil {
			return err
		}
		d.redactor.addCredential(c, secret)
	}
	return nil
}

// unpublish comes before the ledger and the history go, which say what was published and where.
func (u *removal) unpublish(ctx context.Context) error {
	pass := u.pass()
	pass.Stores = u.newStores(storespec.Settings{})
	pass.Stores.Lenient = true
	report, err := pass.Run(ctx)
	u.noteSync("", report)
	u.warnings.Append(pass.Stores.Warnings...)
	return err
}

func (c *CredentialStatus) inspectCopy(secret *corev1.Secret, problems *problem.List) {
	state := rotation.StateOfCopy(secret)
	if c.Copied = state.CopiedAt; state.Failure == "" {
		return
	}
	problems.Add(problem.Position{}, c.Field, fmt.Sprintf("its value is the last good one, and is %s old", time.Since(state.CopiedAt).Round(time.Second)),
		fmt.Sprintf("since %s: %s", state.FailingSince.Format(time.RFC3339), state.Failure))
}
