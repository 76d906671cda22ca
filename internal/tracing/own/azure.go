package own

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// azureIdentity returns the identity with which the agent logs in to Azure Key Vault, or nil.
// The other stores exchange the same token for identities of their own. One that names no tenant gets that of the agent's account,
// so the account takes an identity with no tenant if there is any.
func azureIdentity(installation *config.Installation) (identity *config.AzureIdentity) {
	tenants := map[string]string{}
	for _, name := range manifest.SortedKeys(installation.Stores) {
		if vault := installation.Stores[name].AzureKeyVault; vault != nil && vault.ClientID != "" {
			tenants[vault.ClientID] = cmp.Or(vault.TenantID, tenants[vault.ClientID])
		}
	}
	for _, client := range manifest.SortedKeys(tenants) {
		if identity == nil || tenants[client] == "" {
			identity = &config.AzureIdentity{ClientID: client, TenantID: tenants[client]}
		}
	}
	return identity
}

// giveAzureIdentity marks a service account and its pods for Azure Workload Identity.
func giveAzureIdentity(account *corev1.ServiceAccount, pod *corev1.PodTemplateSpec, identity *config.AzureIdentity) {
	const prefix = "azure.workload.identity/"
	metav1.SetMetaDataAnnotation(&account.ObjectMeta, prefix+"client-id", identity.ClientID)
	if identity.TenantID != "" {
		metav1.SetMetaDataAnnotation(&account.ObjectMeta, prefix+"tenant-id", identity.TenantID)
	}
	// The Deployment's selector shares the map of labels, and must stay as it is.
	pod.Labels = maps.Clone(pod.Labels)
	pod.Labels[prefix+"use"] = "true"
	// The identity is injected into new pods only, so a new client ID has to change the template.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "lanyard.dev/azure-client-id", identity.ClientID)
}
