package own

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
)

type pushSecretSpec struct {
	SecretStoreRefs []config.ObjectRef `json:"secretStoreRefs"`
	DeletionPolicy  string             `json:"deletionPolicy"`
	RefreshInterval string             `json:"refreshInterval"`
	Selector        pushSelector       `json:"selector"`
	Data            []wholeSecret      `json:"data"`
}

type pushSelector struct {
	Secret config.ObjectRef `json:"secret"`
}

// A wholeSecret names no key and no property, so that all details go in one write. Key by key, Azure's provider
// would keep only the last, and AWS's would nest tls.crt, and delete the whole secret when one detail is removed.
type wholeSecret struct {
	Match struct {
		RemoteRef struct {
			RemoteKey string `json:"remoteKey"`
		} `json:"remoteRef"`
	} `json:"match"`
	Metadata *pushMetadata `json:"metadata,omitempty"`
}

// A pushMetadata is for AWS alone. The other providers refuse a key that they do not know.
type pushMetadata struct {
	metav1.TypeMeta `json:",inline"`
	Spec            struct {
		SecretPushFormat string `json:"secretPushFormat"`
	} `json:"spec"`
}

// awsSecretsManager is the provider of that name in a store's settings.
const awsSecretsManager = "awsSecretsManager"

// IsSecretsManager reports whether a SecretStore or a ClusterSecretStore leads to AWS Secrets Manager.
func IsSecretsManager(secretStore manifest.Map) bool {
	return manifest.Get[string](secretStore, "spec", "provider", "aws", "service") == "SecretsManager"
}

// pushSecret has External Secrets Operator make a publication.
func pushSecret(installation *config.Installation, p storespec.Publication, foundOnAWS map[string]bool) *manifest.Custom[pushSecretSpec] {
	store := installation.Stores[p.Store]
	declared := store.ExternalSecrets.SecretStoreRef
	ref := config.ObjectRef{Name: declared.Name, Kind: cmp.Or(declared.Kind, "SecretStore")}
	var data wholeSecret
	data.Match.RemoteRef.RemoteKey = p.Name
	if store.ExternalSecrets.Provider == awsSecretsManager || foundOnAWS[p.Store] {
		// The default is SecretBinary, which ECS and most other readers cannot use.
		data.Metadata = &pushMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "kubernetes.external-secrets.io/v1alpha1", Kind: "PushSecretMetadata"}}
		data.Metadata.Spec.SecretPushFormat = "string"
	}
	return &manifest.Custom[pushSecretSpec]{
		TypeMeta: metav1.TypeMeta{APIVersion: "external-secrets.io/v1alpha1", Kind: "PushSecret"},
		ObjectMeta: metav1.ObjectMeta{
			// The name says where the PushSecret writes. If renaming a store replaced
			// the PushSecret, deleting the old one would delete the published secret.
			Name:      names.Object(installation.Name, storespec.ConnectionRole, p.Name+" "+ref.Name+" "+ref.Kind),
			Namespace: installation.Namespace,
			Labels:    names.Labels(installation.Name, storespec.ConnectionRole),
		},
		Spec: pushSecretSpec{
			SecretStoreRefs: []config.ObjectRef{ref},
			// A patch may set this to None. Otherwise DeferRemoteDeletion does.
			DeletionPolicy:  "Delete",
			RefreshInterval: storespec.RefreshInterval(store).String(),
			Selector:        pushSelector{Secret: config.ObjectRef{Name: p.Secret}},
			Data:            []wholeSecret{data},
		},
	}
}

// DeferRemoteDeletion leaves it to Lanyard to turn on the policy Delete, just before it deletes a PushSecret whose secret is to go.
// Under that policy the operator would also delete the remote secret on a plain uninstall, and whenever the source Secret is missing.
func DeferRemoteDeletion(o *manifest.Object) {
	isOwn := o.Component == "" && o.Group() == "external-secrets.io" && o.Kind() == "PushSecret"
	if isOwn && manifest.Get[string](o.Content, "spec", "deletionPolicy") == "Delete" {
		manifest.Ensure(o.Content, "spec")["deletionPolicy"] = "None"
		manifest.Ensure(o.Content, "metadata", "annotations")[names.UnpublishAnnotation] = "true"
	}
}
