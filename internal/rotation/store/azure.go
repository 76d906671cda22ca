package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

const (
	azureLargest  = 25 << 10
	azureMostTags = 15
	// azureMarkPrefix stands for markPrefix, since the tags of a vault cannot have a slash. It is a stored format.
	azureMarkPrefix = "lanyard-"
	// wholeKey holds the whole value of a secret that Lanyard did not publish.
	wholeKey = "value"
)

// An azure keeps all keys in one secret, as a JSON object. They change together, and Azure's rules for names do not touch them.
type azure struct {
	settings   config.AzureKeyVaultStore
	env        Environment
	options    azcore.ClientOptions
	credential azcore.TokenCredential
	secrets    *azsecrets.Client
}

func newAzure(store config.Store, env Environment) (backend, error) {
	settings := *store.AzureKeyVault
	endpoints, domain := azureCloud(settings.Cloud)
	options := azcore.ClientOptions{
		Cloud: endpoints,
		// The SDK obeys Retry-After.
		Retry:     policy.RetryOptions{MaxRetries: 3, RetryDelay: 200 * time.Millisecond},
		Transport: env.AzureTransport,
	}
	if env.AzureTransport == nil {
		options.Transport = newHTTPClient("")
	}
	credential, err := azureCredential(settings, env, options)
	if err != nil {
		return nil, err
	}
	secrets, err := azsecrets.NewClient("https://"+settings.Name+"."+domain, credential, &azsecrets.ClientOptions{ClientOptions: options})
	if err != nil {
		return nil, err
	}
	return &azure{settings: settings, env: env, options: options, credential: credential, secrets: secrets}, nil
}

// azureCredential uses the store's own identity in a pod with workload identity, whose variables can name only one.
func azureCredential(settings config.AzureKeyVaultStore, env Environment, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	if env.AzureCredential != nil {
		return env.AzureCredential, nil
	}
	if tokenFile := env.Getenv("AZURE_FEDERATED_TOKEN_FILE"); tokenFile != "" && settings.ClientID != "" {
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options,
			ClientID:      settings.ClientID,
			TenantID:      cmp.Or(settings.TenantID, env.Getenv("AZURE_TENANT_ID")),
			TokenFilePath: tokenFile,
		})
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, TenantID: settings.TenantID})
}

// azureCloud returns a cloud's endpoints, and the domain of its vaults.
func azureCloud(name string) (endpoints cloud.Configuration, domain string) {
	switch name {
	case "china":
		return cloud.AzureChina, "vault.azure.cn"
	case "government":
		return cloud.AzureGovernment, "vault.usgovcloudapi.net"
	default:
		return cloud.AzurePublic, "vault.azure.net"
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func metadataOf(tags map[string]*string) map[string]string {
	metadata := map[string]string{}
	for name, value := range tags {
		if mark, ok := strings.CutPrefix(name, azureMarkPrefix); ok {
			name = markPrefix + mark
		}
		metadata[name] = orZero(value)
	}
	return metadata
}

func tagsOf(metadata map[string]string) map[string]*string {
	tags := map[string]*string{}
	for name, value := range metadata {
		if mark, ok := strings.CutPrefix(name, markPrefix); ok {
			name = azureMarkPrefix + mark
		}
		tags[name] = &value
	}
	return tags
}

func (a *azure) read(ctx context.Context, name string) (*record, error) {
	secret, err := a.secrets.GetSecret(ctx, storespec.AzureName(name), "", nil)
	if azureFaultOf(err).is(http.StatusNotFound, "SecretNotFound") {
		return a.readDeleted(ctx, name)
	}
	if err != nil {
		return nil, explainAzure(err, "secrets/get")
	}
	found := &record{state: live, metadata: metadataOf(secret.Tags)}
	var members document
	isObject := json.Unmarshal([]byte(orZero(secret.Value)), &members) == nil
	if !isObject {
		members = nil
	}
	members.fill(found)
	isPublished := isObject && found.metadata[ownerMark] != ""
	if !isPublished && members[wholeKey] == nil {
		found.values[wholeKey] = config.NewSensitive(orZero(secret.Value))
	}
	return found, nil
}

func (a *azure) readDeleted(ctx context.Context, name string) (*record, error) {
	secret, err := a.secrets.GetDeletedSecret(ctx, storespec.AzureName(name), nil)
	if azureFaultOf(err).is(http.StatusNotFound, "SecretNotFound") {
		return &record{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether it is deleted: %w", explainAzure(err, "secrets/get"))
	}
	return &record{state: deleted, metadata: metadataOf(secret.Tags)}, nil
}

func (*azure) fits(next *record) error {
	if len(documentOf(next).text()) > azureLargest {
		return errors.New("it would be larger than 25 KB, the most that Azure Key Vault holds\n" +
			"  split the connection, or publish shorter details")
	}
	if len(next.metadata) > azureMostTags {
		return fmt.Errorf("its labels and Lanyard's marks are %d tags, and Azure Key Vault keeps %d\n  use fewer labels",
			len(next.metadata), azureMostTags)
	}
	return nil
}

// write has no check-and-set to use.
func (a *azure) write(ctx context.Context, name string, _, next *record) error {
	_, err := a.secrets.SetSecret(ctx, storespec.AzureName(name), azsecrets.SetSecretParameters{
		Value: new(documentOf(next).text()), ContentType: new("application/json"), Tags: tagsOf(next.metadata),
	}, nil)
	return explainAzure(err, "secrets/set")
}

// delete waits for the secret to show as deleted. Until then it looks absent, and could not be recovered.
func (a *azure) delete(ctx context.Context, name string, _ *record) error {
	answer, err := a.secrets.DeleteSecret(ctx, storespec.AzureName(name), nil)
	if azureFaultOf(err).is(http.StatusNotFound, "SecretNotFound") {
		return nil
	}
	if err != nil || answer.RecoveryID == nil {
		return explainAzure(err, "secrets/delete")
	}
	return converge(ctx, a.env.Patience, func() error {
		found, err := a.readDeleted(ctx, name)
		if err == nil && found.state != deleted {
			return fmt.Errorf("%w: its deletion has not finished", errAgain)
		}
		return err
	})
}

func (a *azure) recover(ctx context.Context, name string, _ *record) error {
	if _, err := a.secrets.RecoverDeletedSecret(ctx, storespec.AzureName(name), nil); err != nil {
		return fmt.Errorf("cannot recover it: %w", explainAzure(err, "secrets/recover"))
	}
	return nil
}

func (a *azure) purge(ctx context.Context, name string) error {
	secret, err := a.secrets.GetDeletedSecret(ctx, storespec.AzureName(name), nil)
	if err != nil {
		return explainAzure(err, "secrets/get")
	}
	if level := cmp.Or(orZero(orZero(secret.Attributes).RecoveryLevel), "Purgeable"); !strings.Contains(level, "Purgeable") {
		return errors.New("it is deleted, and the vault's purge protection forbids purging it\n" +
			"  set the store's createMode to createOrRecover")
	}
	if _, err := a.secrets.PurgeDeletedSecret(ctx, storespec.AzureName(name), nil); err != nil {
		return fmt.Errorf("cannot purge it: %w", explainAzure(err, "secrets/purge"))
	}
	return nil
}
