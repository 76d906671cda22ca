package config

// The types in this file declare credential fields in a Go struct; see
// schema.Fields. A component function is given markers in these fields, never values.
// It puts a marker where the value should go, and rendering points that place at the credential's Secret.

// Secret is a credential of one value, or one part of a credential.
type Secret string

// BasicAuth is a username and a password.
type BasicAuth struct {
	Username Secret `json:"username"`
	Password Secret `json:"password"`
}

// TLS is a certificate and its key. CA is empty unless the source has one.
type TLS struct {
	Cert Secret `json:"cert"`
	Key  Secret `json:"key"`
	CA   Secret `json:"ca"`
}

// Registry is a login to an image registry, in both of its forms.
type Registry struct {
	DockerConfigJSON Secret `json:"dockerconfigjson"`
	Server           Secret `json:"server"`
	Username         Secret `json:"username"`
	Password         Secret `json:"password"`
}
