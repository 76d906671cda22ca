package config

// A Store is a secret store. Exactly one of Kubernetes, Vault, AzureKeyVault and ExternalSecrets is set.
// It holds no credential, only the names of Secrets that do.
type Store struct {
	Kubernetes      *KubernetesStore      `json:"kubernetes,omitempty"`
	Vault           *VaultStore           `json:"vault,omitempty"`
	AzureKeyVault   *AzureKeyVaultStore   `json:"azureKeyVault,omitempty"`
	ExternalSecrets *ExternalSecretsStore `json:"externalSecrets,omitempty"`

	CreateMode      CreateMode `json:"createMode,omitempty" jsonschema:"enum=default,enum=recover,enum=createOrRecover,enum=purgeThenCreate" jsonschema_description:"What to do about a name that is soft-deleted."`
	RefreshInterval string     `json:"refreshInterval,omitempty" jsonschema_description:"How often the agent reads the store. The default is 1m."`
}

// CreateMode says how to get a secret or a vault whose name may be soft-deleted.
type CreateMode string

// The modes. They make no difference to a secret or a vault that exists.
const (
	// CreateModeDefault creates, and fails if a deleted one has the name.
	CreateModeDefault CreateMode = "default"
	// CreateModeRecover recovers, and fails if no deleted one has the name.
	CreateModeRecover CreateMode = "recover"
	// CreateModeCreateOrRecover does whichever is possible.
	CreateModeCreateOrRecover CreateMode = "createOrRecover"
	// CreateModePurgeThenCreate first destroys a deleted one, for good.
	CreateModePurgeThenCreate CreateMode = "purgeThenCreate"
)

// A SecretKeyRef is a key of a Secret in the installation's namespace.
type SecretKeyRef struct {
	Name string `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$,maxLength=253"`
	Key  string `json:"key,omitempty" jsonschema:"required,pattern=^[-._a-zA-Z0-9]+$,maxLength=253"`
}

// A KubernetesStore is the Secrets of a namespace, in this cluster or in another.
type KubernetesStore struct {
	Namespace     string        `json:"namespace,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=63"`
	Kubeconfig    string        `json:"kubeconfig,omitempty" jsonschema_description:"A file that leads to another cluster."`
	KubeconfigRef *SecretKeyRef `json:"kubeconfigRef,omitempty" jsonschema_description:"A Secret that holds such a file. The agent needs this form."`
	Context       string        `json:"context,omitempty"`
}

// A VaultStore is a key-value mount of HashiCorp Vault, of either version.
type VaultStore struct {
	Address   string    `json:"address,omitempty" jsonschema:"required"`
	Mount     string    `json:"mount,omitempty" jsonschema_description:"The default is secret."`
	Namespace string    `json:"namespace,omitempty"`
	CACert    string    `json:"caCert,omitempty" jsonschema_description:"A private CA's certificates, as PEM."`
	Auth      VaultAuth `json:"auth,omitzero"`
}

// VaultAuth says how to log in to Vault. At most one field is set; with none, VAULT_TOKEN is used.
type VaultAuth struct {
	TokenRef   *SecretKeyRef        `json:"tokenRef,omitempty"`
	AppRole    *VaultAppRoleAuth    `json:"appRole,omitempty"`
	Kubernetes *VaultKubernetesAuth `json:"kubernetes,omitempty"`
}

// VaultAppRoleAuth logs in with a role ID and a secret ID.
type VaultAppRoleAuth struct {
	RoleID      string        `json:"roleId,omitempty" jsonschema:"required"`
	SecretIDRef *SecretKeyRef `json:"secretIdRef,omitempty" jsonschema_description:"The default is the variable VAULT_SECRET_ID."`
	Mount       string        `json:"mount,omitempty" jsonschema_description:"The default is approle."`
}

// VaultKubernetesAuth logs in with a service account's token.
type VaultKubernetesAuth struct {
	Role           string `json:"role,omitempty" jsonschema:"required"`
	Mount          string `json:"mount,omitempty" jsonschema_description:"The default is kubernetes."`
	ServiceAccount string `json:"serviceAccount,omitempty" jsonschema:"pattern=^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$,maxLength=253" jsonschema_description:"The default is the agent's."`
	Audience       string `json:"audience,omitempty"`
}

// An AzureKeyVaultStore is the secrets of an Azure key vault.
type AzureKeyVaultStore struct {
	Name     string `json:"name,omitempty" jsonschema:"required"`
	Cloud    string `json:"cloud,omitempty" jsonschema:"enum=public,enum=china,enum=government"`
	TenantID string `json:"tenantId,omitempty"`
	ClientID string `json:"clientId,omitempty" jsonschema_description:"The agent's workload identity."`

	// With SubscriptionID, ResourceGroup, Location and TenantID, Lanyard creates or recovers the vault itself.
	SubscriptionID            string `json:"subscriptionId,omitempty"`
	ResourceGroup             string `json:"resourceGroup,omitempty"`
	Location                  string `json:"location,omitempty"`
	EnablePurgeProtection     *bool  `json:"enablePurgeProtection,omitempty" jsonschema_description:"It can never be turned off."`
	SoftDeleteRetentionInDays int    `json:"softDeleteRetentionInDays,omitempty" jsonschema:"minimum=7,maximum=90" jsonschema_description:"The default is 90. It is fixed when the vault is created."`
}

// An ExternalSecretsStore is a store of External Secrets Operator. Publishing to it renders a PushSecret.
type ExternalSecretsStore struct {
	SecretStoreRef ObjectRef `json:"secretStoreRef,omitzero" jsonschema:"required"`
	// Provider matters only where a push has to ask for text.
	Provider string `json:"provider,omitempty" jsonschema:"enum=awsSecretsManager" jsonschema_description:"Set it for AWS Secrets Manager, which otherwise gets binary secrets."`
}

// A Publication writes one of the Application's connections to a store.
type Publication struct {
	Connection string            `json:"connection,omitempty" jsonschema:"required"`
	Store      string            `json:"store,omitempty" jsonschema:"required"`
	Name       string            `json:"name,omitempty" jsonschema:"required"`
	Labels     map[string]string `json:"labels,omitempty" jsonschema_description:"Labels in Kubernetes, custom metadata in Vault, tags in Azure."`
	SharedWith []string          `json:"sharedWith,omitempty" jsonschema_description:"Who may read it from a kubernetes store, as NAMESPACE/INSTALLATION or NAMESPACE/*."`
}
