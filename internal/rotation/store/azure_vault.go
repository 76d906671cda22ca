package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/keyvault/armkeyvault/v2"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
)

// controlPlaneVersion is the one that Microsoft documents for all three clouds. The SDK's own may be later.
const controlPlaneVersion = "2026-02-01"

// Provision makes the store itself exist, where its settings say how. Only an Azure vault can be made.
func (s *Store) Provision(ctx context.Context, dryRun bool) (event.Action, error) {
	a, isAzure := s.backend.(*azure)
	if !isAzure || a.settings.SubscriptionID == "" {
		return event.Unchanged, nil
	}
	options := &arm.ClientOptions{ClientOptions: a.options}
	options.APIVersion = controlPlaneVersion
	vaults, err := armkeyvault.NewVaultsClient(a.settings.SubscriptionID, a.credential, options)
	var action event.Action
	if err == nil {
		v := &azureVault{
			AzureKeyVaultStore: a.settings,
			vaults:             vaults,
			mode:               cmp.Or(s.settings.CreateMode, config.CreateModeDefault),
			env:                s.env,
			dryRun:             dryRun,
		}
		action, err = v.provision(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("store %s, vault %s: %w", s.name, a.settings.Name, err)
	}
	return action, nil
}

// An azureVault creates, recovers or updates a key vault. It never changes the settings: only the request says "recover".
type azureVault struct {
	config.AzureKeyVaultStore
	vaults *armkeyvault.VaultsClient
	mode   config.CreateMode
	env    Environment
	dryRun bool
}

const vaultPermission = "Microsoft.KeyVault/vaults/"

// isNoSuchVault does not take a missing resource group or subscription, or a proxy's 404, for a missing vault.
func isNoSuchVault(err error) bool {
	return azureFaultOf(err).is(http.StatusNotFound, "ResourceNotFound", "NotFound", "DeletedVaultNotFound", "VaultNotFound")
}

func (v *azureVault) provision(ctx context.Context) (event.Action, error) {
	existing, err := v.vaults.Get(ctx, v.ResourceGroup, v.Name, nil)
	if err == nil {
		return v.update(ctx, orZero(existing.Properties))
	}
	if !isNoSuchVault(err) {
		return "", fmt.Errorf("cannot tell whether it exists: %w", explainAzure(err, vaultPermission+"read"))
	}
	gone, err := v.deleted(ctx)
	mayCreateUnasked := v.mode == config.CreateModeDefault || v.mode == config.CreateModeCreateOrRecover
	switch {
	case errors.Is(err, errNoSubscriptionRight) && mayCreateUnasked:
		// Azure refuses to create a vault over a deleted one, so nothing is lost by trying.
		return event.Created, v.createUnasked(ctx)
	case err != nil:
		return "", err
	case gone == nil && v.mode == config.CreateModeRecover:
		return "", fmt.Errorf("createMode is recover, and no deleted vault in %s has this name\n  to create it, use createOrRecover", v.Location)
	case gone == nil:
		return event.Created, v.create(ctx, armkeyvault.CreateModeDefault, nil)
	}
	if err := v.checkDeleted(gone); err != nil {
		return "", err
	}
	if v.mode != config.CreateModePurgeThenCreate {
		return event.Recovered, v.recover(ctx, gone)
	}
	if err := v.purge(ctx); err != nil {
		return "", err
	}
	return event.Created, v.create(ctx, armkeyvault.CreateModeDefault, nil)
}

// recover looks at the vault afterwards, since Azure may bring it back as it was, whatever the request says.
func (v *azureVault) recover(ctx context.Context, gone *armkeyvault.DeletedVaultProperties) error {
	if err := v.create(ctx, armkeyvault.CreateModeRecover, gone); err != nil || v.dryRun {
		return err
	}
	recovered, err := v.vaults.Get(ctx, v.ResourceGroup, v.Name, nil)
	if err != nil {
		return fmt.Errorf("it is recovered, and cannot be read: %w", explainAzure(err, vaultPermission+"read"))
	}
	_, err = v.update(ctx, orZero(recovered.Properties))
	return err
}

// deleted returns nil only on Azure's word that there is none.
func (v *azureVault) deleted(ctx context.Context) (*armkeyvault.DeletedVaultProperties, error) {
	answer, err := v.vaults.GetDeleted(ctx, v.Name, v.Location, nil)
	if isNoSuchVault(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether it is deleted: %w", explainAtSubscription(err, readDeletedPermission))
	}
	return new(orZero(answer.Properties)), nil
}

const (
	readDeletedPermission = "Microsoft.KeyVault/locations/deletedVaults/read"
	purgePermission       = "Microsoft.KeyVault/locations/deletedVaults/purge/action"
)

var errNoSubscriptionRight = errors.New("grant it at the subscription: a deleted vault is in no resource group")

// explainAtSubscription is explainAzure for a request that no role on a resource group allows.
func explainAtSubscription(err error, permission string) error {
	if azureFaultOf(err).status == http.StatusForbidden {
		return fmt.Errorf("the permission %s is missing\n  %w", permission, errNoSubscriptionRight)
	}
	return explainAzure(err, permission)
}

// createUnasked creates the vault for an identity that may not look for a deleted one.
func (v *azureVault) createUnasked(ctx context.Context) error {
	err := v.create(ctx, armkeyvault.CreateModeDefault, nil)
	if errors.Is(err, errNameTaken) {
		return fmt.Errorf("its name is taken, perhaps by a deleted vault\n  use another; or, to recover it, grant %s at the subscription, "+
			"and use the createMode createOrRecover", readDeletedPermission)
	}
	return err
}

var errNameTaken = errors.New("its name is taken, or is deleted in another location or subscription\n  vault names are global: use another")

func (v *azureVault) checkDeleted(gone *armkeyvault.DeletedVaultProperties) error {
	id, err := arm.ParseResourceID(orZero(gone.VaultID))
	purging := v.mode == config.CreateModePurgeThenCreate
	owner := metadataOf(gone.Tags)[ownerMark]
	switch {
	case v.mode == config.CreateModeDefault:
		return errors.New("a deleted vault has this name\n" +
			"  set the store's createMode to createOrRecover; or to purgeThenCreate, which destroys all that was in it")
	case err != nil:
		return errors.New("a deleted vault has this name, and Azure does not say where it was\n  recover or purge it yourself")
	case !strings.EqualFold(id.ResourceGroupName, v.ResourceGroup):
		return fmt.Errorf("a deleted vault has this name, and it was in the resource group %s, not in %s\n  use that group, or another name",
			id.ResourceGroupName, v.ResourceGroup)
	case purging && orZero(gone.PurgeProtectionEnabled):
		return errors.New("it is deleted, and its purge protection forbids purging it\n  set the store's createMode to createOrRecover")
	case purging && owner != "" && owner != v.env.owner():
		return fmt.Errorf("it is deleted, and the installation %s created it, so it is not purged\n  use another name", owner)
	}
	return v.checkProtection(gone.PurgeProtectionEnabled)
}

func (v *azureVault) checkProtection(present *bool) error {
	if orZero(present) && v.EnablePurgeProtection != nil && !*v.EnablePurgeProtection {
		return errors.New("its purge protection is on, and can never be turned off\n  set enablePurgeProtection to true, or remove it")
	}
	return nil
}

func (v *azureVault) update(ctx context.Context, present armkeyvault.VaultProperties) (event.Action, error) {
	if err := v.checkProtection(present.EnablePurgeProtection); err != nil {
		return "", err
	}
	switch days := int(cmp.Or(orZero(present.SoftDeleteRetentionInDays), 90)); {
	case v.SoftDeleteRetentionInDays != 0 && v.SoftDeleteRetentionInDays != days:
		return "", fmt.Errorf("it keeps what is deleted for %d days, which cannot change\n"+
			"  set softDeleteRetentionInDays to that, or remove it", days)
	case orZero(present.EnablePurgeProtection) && v.mode == config.CreateModePurgeThenCreate:
		return "", errors.New("its purge protection is on, so purgeThenCreate cannot work\n  set the store's createMode to createOrRecover")
	case orZero(present.EnablePurgeProtection) || !orZero(v.EnablePurgeProtection):
		return event.Unchanged, nil
	case v.dryRun:
		return event.Updated, nil
	}
	patch := armkeyvault.VaultPatchParameters{Properties: &armkeyvault.VaultPatchProperties{EnablePurgeProtection: new(true)}}
	_, err := v.vaults.Update(ctx, v.ResourceGroup, v.Name, patch, nil)
	return event.Updated, explainAzure(err, vaultPermission+"write")
}

func (v *azureVault) parameters(
	mode armkeyvault.CreateMode, gone *armkeyvault.DeletedVaultProperties,
) armkeyvault.VaultCreateOrUpdateParameters {
	properties := &armkeyvault.VaultProperties{
		CreateMode: &mode, TenantID: &v.TenantID,
		SKU: &armkeyvault.SKU{Family: new(armkeyvault.SKUFamilyA), Name: new(armkeyvault.SKUNameStandard)},
	}
	// The API does not accept false.
	if orZero(v.EnablePurgeProtection) || orZero(orZero(gone).PurgeProtectionEnabled) {
		properties.EnablePurgeProtection = new(true)
	}
	// A recovery says nothing of access, so that the vault comes back with the model and the policies that it had.
	if gone != nil {
		return armkeyvault.VaultCreateOrUpdateParameters{Location: &v.Location, Properties: properties, Tags: gone.Tags}
	}
	properties.EnableRbacAuthorization = new(true)
	properties.AccessPolicies = []*armkeyvault.AccessPolicyEntry{}
	if v.SoftDeleteRetentionInDays != 0 {
		properties.SoftDeleteRetentionInDays = new(int32(v.SoftDeleteRetentionInDays))
	}
	tags := tagsOf(map[string]string{ownerMark: v.env.owner()})
	return armkeyvault.VaultCreateOrUpdateParameters{Location: &v.Location, Properties: properties, Tags: tags}
}

func (v *azureVault) create(ctx context.Context, mode armkeyvault.CreateMode, gone *armkeyvault.DeletedVaultProperties) error {
	if v.dryRun {
		return nil
	}
	poller, err := v.vaults.BeginCreateOrUpdate(ctx, v.ResourceGroup, v.Name, v.parameters(mode, gone), nil)
	if err == nil {
		err = await(ctx, v.env.Patience, poller)
	}
	switch {
	case err == nil:
		return nil
	case gone == nil && azureFaultOf(err).is(http.StatusConflict, "VaultAlreadyExists", "ConflictError"):
		return errNameTaken
	case gone != nil:
		return fmt.Errorf("cannot recover it: %w", explainAzure(err, vaultPermission+"write"))
	}
	return fmt.Errorf("cannot create it: %w", explainAzure(err, vaultPermission+"write"))
}

func (v *azureVault) purge(ctx context.Context) error {
	if v.dryRun {
		return nil
	}
	poller, err := v.vaults.BeginPurgeDeleted(ctx, v.Name, v.Location, nil)
	if err != nil {
		return fmt.Errorf("cannot purge it: %w", explainAtSubscription(err, purgePermission))
	}
	// Following the operation needs one more right. Without that, the deleted vault's absence tells as much.
	if err := await(ctx, v.env.Patience, poller); err != nil && azureFaultOf(err).status != http.StatusForbidden {
		return fmt.Errorf("cannot purge it: %w", explainAzure(err, purgePermission))
	}
	return converge(ctx, v.env.Patience, func() error {
		gone, err := v.deleted(ctx)
		if gone != nil {
			return fmt.Errorf("%w: its purge has not finished", errAgain)
		}
		return err
	})
}

func await[T any](ctx context.Context, patience time.Duration, poller *runtime.Poller[T]) error {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := poller.PollUntilDone(bounded, &runtime.PollUntilDoneOptions{Frequency: time.Second})
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("the operation has not finished after %s\n  try again later", patience)
	}
	return err
}
