package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

// vaultLargest is below the 1 MiB that Vault's integrated storage takes for one entry, with room for its envelope.
const vaultLargest = 1000 << 10

// A vault is a mount whose version is found on first use. A request of the wrong version can succeed and store nonsense.
type vault struct {
	client *vaultClient
	mount  string

	mutex  sync.Mutex
	engine backend
	uuid   string
}

func newVault(settings config.Store, env Environment) (backend, error) {
	client, err := newVaultClient(settings, env)
	if err != nil {
		return nil, err
	}
	return &vault{client: client, mount: storespec.VaultMount(settings.Vault)}, nil
}

func (v *vault) detect(ctx context.Context) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.engine != nil {
		return nil
	}
	path := "sys/internal/ui/mounts/" + v.mount
	reply, err := v.client.ask(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	if reply.status == http.StatusForbidden {
		return unavailable(fmt.Errorf("the login is not valid, or may use no mount named %s\n"+
			"  check the token, its policy and the store's mount", v.mount))
	}
	var mount struct {
		Type, Path, UUID string
		Options          struct{ Version string }
	}
	if err := reply.err(http.MethodGet, path); err != nil {
		return err
	}
	err = json.Unmarshal(reply.Data, &mount)
	isKeyValue := mount.Type == "kv" || mount.Type == "generic"
	if err != nil || !isKeyValue || mount.Path != v.mount+"/" {
		return fmt.Errorf("%s is not a key-value mount\n"+
			"  set mount to one that `vault secrets list` shows as kv, and put the rest of the path in the secret's name", v.mount)
	}
	if mount.Options.Version == "2" {
		v.engine = kv2{vaultClient: v.client, mount: v.mount}
	} else {
		v.engine = kv1{vaultClient: v.client, mount: v.mount}
	}
	v.uuid = mount.UUID
	return nil
}

// read finds the mount's version. The other methods rely on that, since each is only called after a read.
func (v *vault) read(ctx context.Context, name string) (*record, error) {
	if err := v.detect(ctx); err != nil {
		return nil, err
	}
	found, err := v.engine.read(ctx, name)
	if err == nil {
		found.identity = v.uuid
	}
	return found, err
}

func (v *vault) fits(next *record) error {
	if len(documentOf(next).text()) > vaultLargest {
		return errors.New("it would be larger than 1000 KiB, about the most that Vault stores by default\n" +
			"  publish fewer or shorter details")
	}
	return v.engine.fits(next)
}

func (v *vault) write(ctx context.Context, name string, current, next *record) error {
	return v.engine.write(ctx, name, current, next)
}

func (v *vault) delete(ctx context.Context, name string, current *record) error {
	return v.engine.delete(ctx, name, current)
}

func (v *vault) recover(ctx context.Context, name string, current *record) error {
	return v.engine.(softDeleter).recover(ctx, name, current)
}

func (v *vault) purge(ctx context.Context, name string) error {
	return v.engine.(softDeleter).purge(ctx, name)
}

var errNotVaults = errors.New("the answer is not one of a key-value mount")
