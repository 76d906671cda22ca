package render

import (
	"cmp"
	"maps"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/tracing/account"
)

// ownObjects are those that patches cannot reach: their errors might echo a value.
type ownObjects struct {
	secrets []*corev1.Secret
	recipes []recipe.Recipe
}

// addSources adds, for each credential, whatever makes its Secret or its account exist.
func (r *run) addSources() error {
	var patchable []any
	for _, c := range r.config.Credentials {
		switch {
		case c.Kind.IsInline() && c.Values != nil:
			r.own.secrets = append(r.own.secrets, r.inlineSecret(c))
		case c.Kind == config.SourceGenerate:
			r.own.recipes = append(r.own.recipes, generateRecipe(c))
		case c.Kind == config.SourceExternalSecret:
			patchable = append(patchable, r.externalSecret(c))
		case c.Kind == config.SourceCertificate:
			patchable = append(patchable, r.certificate(c))
		case c.Kind == config.SourceWorkloadIdentity:
			patchable = append(patchable, account.ServiceAccount(c.WorkloadIdentity, r.meta(c.Account, names.Account, c)))
		}
	}
	return r.addTyped(patchable...)
}

func (r *run) addTyped(objects ...any) error {
	for _, typed := range objects {
		o, err := manifest.FromTyped(typed)
		if err != nil {
			return err
		}
		r.objects = append(r.objects, o)
	}
	return nil
}

func (r *run) meta(name string, role names.Role, c *bind.Credential) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: r.in.Installation.Namespace,
		Labels: names.Labels(r.in.Installation.Name, role), Annotations: map[string]string{names.FieldAnnotation: c.Path},
	}
}

func secretType(c *bind.Credential) corev1.SecretType {
	switch {
	case c.Field.Type == config.TypeTLS:
		return corev1.SecretTypeTLS
	case c.Field.Type == config.TypeBasicAuth:
		return corev1.SecretTypeBasicAuth
	case c.Field.Type == config.TypeRegistry && c.Keys["dockerconfigjson"] != "":
		return corev1.SecretTypeDockerConfigJson
	}
	return corev1.SecretTypeOpaque
}

func (r *run) inlineSecret(c *bind.Credential) *corev1.Secret {
	secret := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: r.meta(c.Secret, names.Inline, c),
		Type: secretType(c), Data: map[string][]byte{},
	}
	for key, value := range c.Values {
		secret.Data[key] = []byte(value.Reveal())
	}
	return secret
}

func generateRecipe(c *bind.Credential) recipe.Recipe {
	g := &recipe.Generator{Field: c.Path, FormerFields: c.FormerPaths, Immutable: c.Field.Immutable}
	if c.Field.Type == config.TypeTLS {
		commonName := append(slices.Clone(c.DNSNames), c.Secret)[0]
		g.Certificate = &recipe.CertificateSpec{CommonName: commonName, DNSNames: c.DNSNames, PrivateKey: c.Generate.PrivateKey, Duration: c.Generate.Duration}
	} else {
		g.Values = map[string]recipe.ValueSpec{}
		for _, key := range c.Keys {
			g.Values[key] = recipe.ValueSpec{Length: c.Generate.Length, Charset: c.Generate.Charset, PrivateKey: c.Generate.PrivateKey}
		}
	}
	if c.Field.Type == config.TypeBasicAuth {
		// Databases take few characters in a name, and not many of them.
		if g.Values["username"] = (recipe.ValueSpec{Length: 16, Charset: "a-z"}); c.Username != "" {
			g.Values["username"] = recipe.ValueSpec{Text: c.Username}
		}
	}
	return recipe.Recipe{Target: recipe.Target{Name: c.Secret, Type: secretType(c)}, Generate: g}
}

// A custom is a resource of another project, with just the fields that Lanyard sets.
type custom[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

type externalSecretSpec struct {
	SecretStoreRef  config.ObjectRef `json:"secretStoreRef"`
	RefreshInterval string           `json:"refreshInterval,omitempty"`
	Target          struct {
		Name     string            `json:"name"`
		Template *externalTemplate `json:"template,omitempty"`
	} `json:"target"`
	Data []externalKey `json:"data"`
}

type externalTemplate struct {
	Type corev1.SecretType `json:"type"`
	// MergePolicy is Merge, since the default drops the fetched keys that are not templated.
	MergePolicy string `json:"mergePolicy"`
}

type externalKey struct {
	SecretKey string `json:"secretKey"`
	RemoteRef struct {
		Key      string `json:"key"`
		Property string `json:"property,omitempty"`
	} `json:"remoteRef"`
}

func (r *run) externalSecret(c *bind.Credential) *custom[externalSecretSpec] {
	source := c.ExternalSecret
	spec := externalSecretSpec{RefreshInterval: source.RefreshInterval}
	spec.SecretStoreRef = config.ObjectRef{Name: source.SecretStoreRef.Name, Kind: cmp.Or(source.SecretStoreRef.Kind, "SecretStore")}
	if spec.Target.Name = c.Secret; secretType(c) != corev1.SecretTypeOpaque {
		spec.Target.Template = &externalTemplate{Type: secretType(c), MergePolicy: "Merge"}
	}
	for _, part := range slices.Sorted(maps.Keys(c.Keys)) {
		key := externalKey{SecretKey: c.Keys[part]}
		key.RemoteRef.Key, key.RemoteRef.Property = source.Key, cmp.Or(source.Properties[part], source.Property)
		if key.RemoteRef.Property == "" && part != "dockerconfigjson" {
			key.RemoteRef.Property = part
		}
		spec.Data = append(spec.Data, key)
	}
	return &custom[externalSecretSpec]{metav1.TypeMeta{APIVersion: "external-secrets.io/v1", Kind: "ExternalSecret"}, r.meta(c.Secret, names.External, c), spec}
}

type certificateSpec struct {
	SecretName  string           `json:"secretName"`
	IssuerRef   config.ObjectRef `json:"issuerRef"`
	DNSNames    []string         `json:"dnsNames,omitempty"`
	IPAddresses []string         `json:"ipAddresses,omitempty"`
}

func (r *run) certificate(c *bind.Credential) *custom[certificateSpec] {
	spec := certificateSpec{SecretName: c.Secret, IssuerRef: c.Certificate.IssuerRef}
	for _, name := range c.DNSNames {
		if net.ParseIP(name) != nil {
			spec.IPAddresses = append(spec.IPAddresses, name)
		} else {
			spec.DNSNames = append(spec.DNSNames, name)
		}
	}
	return &custom[certificateSpec]{metav1.TypeMeta{APIVersion: "cert-manager.io/v1", Kind: "Certificate"}, r.meta(c.Secret, names.Certificate, c), spec}
}
