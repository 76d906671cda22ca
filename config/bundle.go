package config

// Verify pins the key that the Application must be signed with.
type Verify struct {
	Key string `json:"key,omitempty" jsonschema:"required" jsonschema_description:"A public key in PEM, or the path of its file. The application must be a bundle, or an oci:// address, that is signed by it."`
}
