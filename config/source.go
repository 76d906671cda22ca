package config

// A SourceKind names a place that a credential can come from. It is the source's key in a file,
// and what source() returns in an expression.
type SourceKind string

// The kinds of source.
const (
	SourceSecretRef         SourceKind = "secretRef"
	SourceExternalSecret    SourceKind = "externalSecret"
	SourceCertificate       SourceKind = "certificate"
	SourceStoreRef          SourceKind = "storeRef"
	SourceServiceAccountRef SourceKind = "serviceAccountRef"
	SourceWorkloadIdentity  SourceKind = "workloadIdentity"
	SourceGenerate          SourceKind = "generate"
	SourceFromEnv           SourceKind = "fromEnv"
	SourceFromFile          SourceKind = "fromFile"
	SourceValue             SourceKind = "value"
)

// sourceKinds lists every kind, in the order in which messages and `lanyard init` suggest them: references first.
func sourceKinds() []SourceKind {
	return []SourceKind{
		SourceSecretRef,
		SourceExternalSecret,
		SourceCertificate,
		SourceStoreRef,
		SourceServiceAccountRef,
		SourceWorkloadIdentity,
		SourceGenerate,
		SourceFromEnv,
		SourceFromFile,
		SourceValue,
	}
}

// IsInline reports whether the config itself supplies the value.
func (k SourceKind) IsInline() bool {
	return k == SourceValue || k == SourceFromEnv || k == SourceFromFile
}

// IsAccount reports whether the source is a service account, which has no value.
func (k SourceKind) IsAccount() bool {
	return k == SourceServiceAccountRef || k == SourceWorkloadIdentity
}

// suits reports whether the source can supply a credential of that type.
func (k SourceKind) suits(t Type) bool {
	switch {
	case k == SourceCertificate:
		return t == TypeTLS
	case k == SourceGenerate:
		return t != TypeRegistry
	case k.IsAccount():
		return t != TypeTLS
	}
	return true
}

// A SecretRef is a Secret in the installation's namespace that someone else writes.
type SecretRef struct {
	Name string `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$,maxLength=253"`
	// Namespace, if set, must be the installation's namespace, since pods cannot read Secrets in another.
	Namespace string            `json:"namespace,omitempty"`
	Key       string            `json:"key,omitempty" jsonschema:"pattern=^[-._a-zA-Z0-9]+$,maxLength=253"`
	Keys      map[string]string `json:"keys,omitempty" jsonschema_description:"The Secret's key for each part."`
	MadeBy    string            `json:"madeBy,omitempty" jsonschema_description:"The component after which the Secret appears. An apply waits for it."`
}

// Generate has Lanyard make the value once, in the cluster.
type Generate struct {
	Length int `json:"length,omitempty" jsonschema:"minimum=1,maximum=4096" jsonschema_description:"The default is 32."`
	// Charset is the name of an alphabet, or the characters themselves.
	Charset    string `json:"charset,omitempty" jsonschema_description:"alphanumeric (the default), urlSafe, hex, numeric, alpha, lowercase, ascii; or the characters themselves."`
	PrivateKey string `json:"privateKey,omitempty" jsonschema:"enum=rsa,enum=ecdsa,enum=ed25519"`
	Duration   string `json:"duration,omitempty" jsonschema_description:"How long a certificate is valid. The default is 8760h."`
	Every      string `json:"every,omitempty" jsonschema_description:"How often the agent replaces the value, as in 720h; or never. The default is the field's rotation.every."`
}

// An ExternalSecret has External Secrets Operator write the Secret: from a Key in a store, or from a generator.
type ExternalSecret struct {
	SecretStoreRef  ObjectRef         `json:"secretStoreRef,omitzero"`
	Key             string            `json:"key,omitempty"`
	Property        string            `json:"property,omitempty"`
	Properties      map[string]string `json:"properties,omitempty" jsonschema_description:"The remote property for each part. The default is the part's name."`
	RefreshInterval string            `json:"refreshInterval,omitempty"`
	GeneratorRef    GeneratorRef      `json:"generatorRef,omitzero" jsonschema_description:"A generator, in the place of secretStoreRef and key."`
	Server          string            `json:"server,omitempty" jsonschema_description:"The registry that a generator's login is for, unless the generator says so itself."`
}

// A GeneratorRef names a generator of External Secrets Operator, such as an ECRAuthorizationToken.
type GeneratorRef struct {
	APIVersion string `json:"apiVersion,omitempty" jsonschema_description:"The default is generators.external-secrets.io/v1alpha1."`
	Kind       string `json:"kind,omitempty" jsonschema:"required"`
	Name       string `json:"name,omitempty" jsonschema:"required"`
}

// A Certificate has cert-manager write the Secret.
type Certificate struct {
	IssuerRef ObjectRef `json:"issuerRef,omitzero" jsonschema:"required"`
	// CA says that the issuer returns its CA, which makes the part "ca" present.
	CA bool `json:"ca,omitempty" jsonschema_description:"The issuer returns its CA."`
}

// An ObjectRef names an issuer or a secret store.
type ObjectRef struct {
	Name  string `json:"name,omitempty" jsonschema:"required"`
	Kind  string `json:"kind,omitempty"`
	Group string `json:"group,omitempty"`
}

// A StoreRef is a secret in one of the Installation's stores.
type StoreRef struct {
	Store string            `json:"store,omitempty" jsonschema:"required"`
	Name  string            `json:"name,omitempty" jsonschema:"required"`
	Key   string            `json:"key,omitempty"`
	Keys  map[string]string `json:"keys,omitempty" jsonschema_description:"The secret's key for each part."`
}

// A ServiceAccountRef is an existing account for pods to run as.
type ServiceAccountRef struct {
	Name     string `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$,maxLength=253"`
	Provider string `json:"provider,omitempty" jsonschema:"enum=aws,enum=gcp,enum=azure"`
}

// WorkloadIdentity has Lanyard render an account that is bound to a cloud identity. One field is set.
type WorkloadIdentity struct {
	AWS   *AWSIdentity   `json:"aws,omitempty"`
	GCP   *GCPIdentity   `json:"gcp,omitempty"`
	Azure *AzureIdentity `json:"azure,omitempty"`
}

// AWSIdentity is an IAM role. Without RoleARN it is left to EKS Pod Identity, which needs no annotation.
type AWSIdentity struct {
	RoleARN string `json:"roleArn,omitempty"`
}

// GCPIdentity is a Google service account. Without one, roles are granted to the Kubernetes account itself.
type GCPIdentity struct {
	ServiceAccount string `json:"serviceAccount,omitempty"`
}

// AzureIdentity is a managed identity or an application.
type AzureIdentity struct {
	ClientID string `json:"clientId,omitempty" jsonschema:"required"`
	TenantID string `json:"tenantId,omitempty"`
}
