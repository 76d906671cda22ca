// Package storespec is what is known of stores without reaching one: the rules for
// their settings and names, and the form in which a cluster holds the settings.
// Rendering uses it, so it imports no store's client.
package storespec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// These are stored formats.
const (
	// SettingsRole is that of the ConfigMap that holds Settings.
	SettingsRole names.Role = "stores"
	// ConnectionRole names a connection's derived Secret and its PushSecrets.
	ConnectionRole names.Role = "connection"
	// ConnectionAnnotation names the connection that a derived Secret holds.
	ConnectionAnnotation = "lanyard.dev/connection"

	settingsKey     = "stores.json"
	settingsVersion = 1
)

// Settings say where the stores are, what is read from them and what is written to them.
// They are in a ConfigMap, so that the right to write recipes, which are Secrets, is no right to change any of that.
type Settings struct {
	Version int                     `json:"version"`
	Stores  map[string]config.Store `json:"stores"`
	// References are by the name of the Secret that holds the copy.
	References   map[string]Reference `json:"references,omitempty"`
	Publications []Publication        `json:"publications,omitempty"`
}

// A Reference is what a storeRef reads.
type Reference struct {
	Store string `json:"store"`
	Name  string `json:"name"`
	// Keys has the store's key for each key of the copy.
	Keys map[string]string `json:"keys"`
}

// A Publication copies keys of a connection's derived Secret to a store.
type Publication struct {
	config.Publication
	Secret string   `json:"secret"`
	Keys   []string `json:"keys"`
}

// SettingsName names an installation's ConfigMap.
func SettingsName(installation string) string { return names.Object(installation, SettingsRole, "") }

// ConfigMap returns the settings in their stored form.
func (s Settings) ConfigMap(installation, namespace string) (*corev1.ConfigMap, error) {
	s.Version = settingsVersion
	text, err := json.MarshalIndent(s, "", "  ")
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: SettingsName(installation), Namespace: namespace, Labels: names.Labels(installation, SettingsRole)},
		Data:       map[string]string{settingsKey: string(text) + "\n"},
	}, err
}

// Parse reads the data of a ConfigMap that Settings.ConfigMap made.
func Parse(data map[string]string) (Settings, error) {
	var s Settings
	decoder := json.NewDecoder(bytes.NewReader([]byte(data[settingsKey])))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil || s.Version != settingsVersion {
		return Settings{}, fmt.Errorf("its key %s does not hold store settings of version %d", settingsKey, settingsVersion)
	}
	return s, nil
}

// Location tells stores apart by where their secrets are, whatever their names and logins. It is a stored format.
func Location(s config.Store) string {
	switch {
	case s.Vault != nil:
		return "vault " + strings.TrimSuffix(s.Vault.Address, "/") + " " + strings.Trim(s.Vault.Namespace+"/"+VaultMount(s.Vault), "/")
	case s.AzureKeyVault != nil:
		return "azureKeyVault " + cmp.Or(s.AzureKeyVault.Cloud, "public") + " " + strings.ToLower(s.AzureKeyVault.Name)
	case s.Kubernetes != nil:
		k := s.Kubernetes
		cluster := k.Kubeconfig
		if k.KubeconfigRef != nil {
			cluster = k.KubeconfigRef.Name + "/" + k.KubeconfigRef.Key
		}
		return strings.TrimSpace("kubernetes " + k.Namespace + " " + cluster + " " + k.Context)
	case s.ExternalSecrets != nil:
		return "externalSecrets " + cmp.Or(s.ExternalSecrets.SecretStoreRef.Kind, "SecretStore") + " " + s.ExternalSecrets.SecretStoreRef.Name
	}
	return ""
}

// VaultMount returns the mount's path, with no slash at either end.
func VaultMount(v *config.VaultStore) string { return cmp.Or(strings.Trim(v.Mount, "/"), "secret") }

// RefreshInterval returns how often the agent reads a store.
func RefreshInterval(s config.Store) time.Duration {
	if interval, err := time.ParseDuration(s.RefreshInterval); err == nil {
		return max(interval, time.Second)
	}
	return time.Minute
}

// LoginSecret returns the Secret key that logging in to a store reads, or nil.
func LoginSecret(s config.Store) *config.SecretKeyRef {
	switch {
	case s.Kubernetes != nil:
		return s.Kubernetes.KubeconfigRef
	case s.Vault != nil && s.Vault.Auth.AppRole != nil:
		return s.Vault.Auth.AppRole.SecretIDRef
	case s.Vault != nil:
		return s.Vault.Auth.TokenRef
	}
	return nil
}

// LoginAccount returns the service account that logs in to a store, or "".
func LoginAccount(s config.Store, installation string) string {
	if s.Vault == nil || s.Vault.Auth.Kubernetes == nil {
		return ""
	}
	return cmp.Or(s.Vault.Auth.Kubernetes.ServiceAccount, names.AgentName(installation))
}

// IsThisCluster reports whether a store is a namespace of the installation's own cluster.
func IsThisCluster(s config.Store) bool {
	return s.Kubernetes != nil && s.Kubernetes.Kubeconfig == "" && s.Kubernetes.KubeconfigRef == nil
}
