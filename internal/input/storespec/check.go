package storespec

import (
	"crypto/x509"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/lanyard-dev/lanyard/config"
)

// A Fault is a setting that cannot work.
type Fault struct {
	// Path leads to the setting, with dots.
	Path            string
	Message, Remedy string
}

type faults []Fault

func (f *faults) add(path, message, remedy string) {
	*f = append(*f, Fault{Path: path, Message: message, Remedy: remedy})
}

func (f *faults) when(wrong bool, path, message, remedy string) {
	if wrong {
		f.add(path, message, remedy)
	}
}

func count(set ...bool) int { return len(slices.DeleteFunc(set, func(is bool) bool { return !is })) }

// Check finds what the schema cannot say of a store.
func Check(s config.Store) []Fault {
	var f faults
	f.when(count(s.Kubernetes != nil, s.Vault != nil, s.AzureKeyVault != nil, s.ExternalSecrets != nil) != 1,
		"", "needs exactly one kind of store", "write one of kubernetes, vault, azureKeyVault and externalSecrets")
	interval, err := time.ParseDuration(s.RefreshInterval)
	f.when(s.RefreshInterval != "" && (err != nil || interval < time.Second), "refreshInterval", "expected a duration of at least 1s", "write it like 30s or 5m")
	f.when(s.CreateMode != "" && s.CreateMode != config.CreateModeDefault && (s.Kubernetes != nil || s.ExternalSecrets != nil),
		"createMode", "has meaning only for vault and azureKeyVault, which keep what was deleted", "remove it")
	switch {
	case s.Kubernetes != nil:
		f.when(s.Kubernetes.Kubeconfig != "" && s.Kubernetes.KubeconfigRef != nil, "kubernetes.kubeconfig", "kubeconfig and kubeconfigRef are both set", "keep one")
		f.when(s.Kubernetes.Context != "" && IsThisCluster(s), "kubernetes.context", "there is no kubeconfig to choose it from", "add kubeconfig or kubeconfigRef")
	case s.Vault != nil:
		f.vault(s.Vault)
	case s.AzureKeyVault != nil:
		f.azure(s.AzureKeyVault, s.CreateMode)
	case s.ExternalSecrets != nil:
		ref := s.ExternalSecrets.SecretStoreRef
		f.when(!slices.Contains([]string{"", "SecretStore", "ClusterSecretStore"}, ref.Kind) || ref.Group != "",
			"externalSecrets.secretStoreRef", "is not a store of External Secrets Operator", "use kind SecretStore or ClusterSecretStore, and no group")
	}
	return f
}

func (f *faults) vault(v *config.VaultStore) {
	address, err := url.Parse(v.Address)
	// The address is not echoed: it might hold a password.
	f.when(v.Address != "" && (err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" || address.User != nil || address.RawQuery+address.Fragment != ""),
		"vault.address", "is not an address, or holds more than one", "write it like https://vault.internal:8200, with no login or query")
	f.when(v.CACert != "" && (!x509.NewCertPool().AppendCertsFromPEM([]byte(v.CACert)) || strings.Contains(v.CACert, "PRIVATE KEY")),
		"vault.caCert", "is not certificates alone", "paste the CA's PEM text, without its key")
	f.when(count(v.Auth.TokenRef != nil, v.Auth.AppRole != nil, v.Auth.Kubernetes != nil) > 1, "vault.auth", "has more than one way to log in", "keep one")
	path := func(setting, path string) {
		f.when(path != "" && !isVaultPath(strings.Trim(path, "/")), "vault."+setting, "is not a path", vaultPathRule)
	}
	path("mount", v.Mount)
	path("namespace", v.Namespace)
	if v.Auth.AppRole != nil {
		path("auth.appRole.mount", v.Auth.AppRole.Mount)
	}
	if v.Auth.Kubernetes != nil {
		path("auth.kubernetes.mount", v.Auth.Kubernetes.Mount)
	}
}

func (f *faults) azure(a *config.AzureKeyVaultStore, mode config.CreateMode) {
	f.when(a.Name != "" && (!matches(`^[a-zA-Z](-?[a-zA-Z0-9])+$`, a.Name) || len(a.Name) < 3 || len(a.Name) > 24),
		"azureKeyVault.name", "is not a vault's name", "use 3 to 24 letters, digits and single hyphens, starting with a letter")
	managed := a.SubscriptionID+a.ResourceGroup+a.Location != "" || a.EnablePurgeProtection != nil || a.SoftDeleteRetentionInDays != 0
	f.when(managed && slices.Contains([]string{a.SubscriptionID, a.ResourceGroup, a.Location, a.TenantID}, ""),
		"azureKeyVault", "creating the vault needs subscriptionId, resourceGroup, location and tenantId", "add those that are missing; for a vault that someone else manages, give only its name")
	f.when(mode == config.CreateModePurgeThenCreate && a.EnablePurgeProtection != nil && *a.EnablePurgeProtection,
		"createMode", "purgeThenCreate cannot work with enablePurgeProtection, which forbids purging", "use createOrRecover")
}

// matches compiles on each call, which spares every start of the program.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

const vaultPathRule = "use letters, digits and _.@=+- with single slashes between the parts"

func isVaultPath(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return strings.Trim(part, ".") == "" || strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789_.@=+-") != ""
	})
}

// AzureName maps a secret's name to Azure's, which has no slash. It is a stored format.
func AzureName(name string) string { return strings.ReplaceAll(name, "/", "--") }

// CheckName finds a name that a store cannot hold.
func CheckName(s config.Store, name string) []Fault {
	var f faults
	switch {
	case s.Kubernetes != nil:
		f.when(len(validation.IsDNS1123Subdomain(name)) > 0, "name", "is not a valid Secret name", "use lowercase letters, digits, - and .; the namespace is the store's")
	case s.Vault != nil:
		f.when(!isVaultPath(name), "name", "is not a path within the mount", vaultPathRule)
	case s.AzureKeyVault != nil:
		f.when(!matches(`^[0-9A-Za-z-]{1,127}$`, AzureName(name)), "name", "is not a name that Azure Key Vault can hold", "use at most 127 letters, digits and -; a / becomes --")
	}
	return f
}

// CheckPublication finds a name, a label or a reader that a store cannot hold.
func CheckPublication(s config.Store, p config.Publication) []Fault {
	f := faults(CheckName(s, p.Name))
	// With these left out, no two names that are written are the same to Azure.
	f.when(len(f) == 0 && s.AzureKeyVault != nil && !matches(`^[a-z0-9]+([-/][a-z0-9]+)*$`, p.Name),
		"name", "could collide with another in Azure Key Vault, which ignores case and gets -- for /", "use lowercase letters and digits, with single - or / between them")
	f.when(len(p.Labels) > 0 && s.ExternalSecrets != nil, "labels", "a PushSecret takes them in a form that depends on its provider", "set its spec.data[].metadata with a patch")
	f.when(len(p.SharedWith) > 0 && s.Kubernetes == nil, "sharedWith", "has meaning only in a kubernetes store", "grant access in the store itself")
	for _, reader := range p.SharedWith {
		f.when(!matches(`^[-a-z0-9]+/([-a-z0-9]+|\*)$`, reader), "sharedWith", reader+" names no installation", "write NAMESPACE/INSTALLATION or NAMESPACE/*")
	}
	for name, value := range p.Labels {
		f.label(s, name, value)
	}
	slices.SortStableFunc(f, func(a, b Fault) int { return strings.Compare(a.Path+a.Message, b.Path+b.Message) })
	return f
}

func (f *faults) label(s config.Store, name, value string) {
	lower := strings.ToLower(name)
	f.when(strings.HasPrefix(lower, "lanyard.dev/") || strings.HasPrefix(lower, "lanyard-"), "labels", name+" is a name that Lanyard keeps for itself", "use another prefix")
	f.when(len(validation.IsQualifiedName(name)) > 0 || len(name) > 128, "labels", name+" is not a label's name", "write it like team or example.com/team, in at most 128 characters")
	if s.Kubernetes != nil {
		f.when(len(validation.IsValidLabelValue(value)) > 0, "labels", "the value of "+name+" is not one that a label can have", "use at most 63 letters, digits, -, _ and .")
		return
	}
	f.when(value == "" || len(value) > 256 || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' }),
		"labels", "the value of "+name+" is empty, too long or not one line", "use 1 to 256 bytes")
}
