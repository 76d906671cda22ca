package sourcekind

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// externalSecretKind is a Secret that External Secrets Operator writes.
func externalSecretKind() kind {
	return kind{
		name:    config.SourceExternalSecret,
		writer:  byController,
		schema:  schemaOf[config.ExternalSecret]("External Secrets Operator writes the Secret."),
		read:    readExternalSecret,
		provide: provideExternalSecret,
	}
}

func readExternalSecret(r *reader) {
	var source config.ExternalSecret
	if !r.decode(&source) {
		return
	}
	if source.GeneratorRef == (config.GeneratorRef{}) {
		r.checkRemoteKey(source)
	} else {
		r.checkGenerator(source)
	}
	r.checkDuration("refreshInterval", source.RefreshInterval, 0)
	named := manifest.SortedKeys(source.Properties)
	needed := r.neededParts(named)
	r.checkParts("properties", named, needed)
	if source.Property != "" && (len(needed) > 1 || len(named) > 0) {
		r.refuse("property", "one property cannot hold the parts "+strings.Join(needed, ", "), "write properties: {"+needed[0]+": …}")
	}
	r.Settings = source
	r.Secret = r.ownName(names.External)
	r.useDefaultKeys(needed)
}

func (r *reader) checkRemoteKey(source config.ExternalSecret) {
	r.checkName("secretStoreRef.name", source.SecretStoreRef.Name)
	r.checkChoice("secretStoreRef.kind", source.SecretStoreRef.Kind, "SecretStore", "ClusterSecretStore")
	r.require("key", source.Key)
	if source.Server != "" {
		r.refuse("server", "has meaning only beside generatorRef", "remove it")
	}
}

type externalSecretSpec struct {
	SecretStoreRef  config.ObjectRef `json:"secretStoreRef,omitzero"`
	RefreshInterval string           `json:"refreshInterval,omitempty"`
	Target          externalTarget   `json:"target"`
	Data            []externalKey    `json:"data,omitempty"`
	DataFrom        []generated      `json:"dataFrom,omitempty"`
}

type externalTarget struct {
	Name     string            `json:"name"`
	Template *externalTemplate `json:"template,omitempty"`
}

type externalTemplate struct {
	Type corev1.SecretType `json:"type"`
	// MergePolicy is Merge where there is no Data, since the default drops the fetched keys that are not templated.
	MergePolicy string            `json:"mergePolicy,omitempty"`
	Data        map[string]string `json:"data,omitempty"`
}

type externalKey struct {
	SecretKey string    `json:"secretKey"`
	RemoteRef remoteRef `json:"remoteRef"`
}

type remoteRef struct {
	Key      string `json:"key"`
	Property string `json:"property,omitempty"`
}

func provideExternalSecret(c *Credential, installation *config.Installation) Provision {
	source := c.Settings.(config.ExternalSecret)
	spec := externalSecretSpec{RefreshInterval: source.RefreshInterval, Target: externalTarget{Name: c.Secret}}
	if source.GeneratorRef == (config.GeneratorRef{}) {
		spec.readFromStore(c, source)
	} else {
		spec.readFromGenerator(c, source)
	}
	return Provision{Object: &manifest.Custom[externalSecretSpec]{
		TypeMeta:   metav1.TypeMeta{APIVersion: "external-secrets.io/v1", Kind: "ExternalSecret"},
		ObjectMeta: c.objectMeta(installation, c.Secret, names.External),
		Spec:       spec,
	}}
}

func (spec *externalSecretSpec) readFromStore(c *Credential, source config.ExternalSecret) {
	spec.SecretStoreRef = config.ObjectRef{Name: source.SecretStoreRef.Name, Kind: cmp.Or(source.SecretStoreRef.Kind, "SecretStore")}
	if c.secretType() != corev1.SecretTypeOpaque {
		spec.Target.Template = &externalTemplate{Type: c.secretType(), MergePolicy: "Merge"}
	}
	for _, part := range manifest.SortedKeys(c.Keys) {
		remote := remoteRef{Key: source.Key, Property: propertyOf(part, source)}
		spec.Data = append(spec.Data, externalKey{SecretKey: c.Keys[part], RemoteRef: remote})
	}
}

// propertyOf is empty for a part that is the whole of the remote secret.
func propertyOf(part string, source config.ExternalSecret) string {
	property := cmp.Or(source.Properties[part], source.Property)
	if property == "" && part != "dockerconfigjson" {
		return part
	}
	return property
}
