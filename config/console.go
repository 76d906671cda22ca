package config

// Console configures the admin console that runs in the cluster.
type Console struct {
	Enabled   bool     `json:"enabled,omitempty"`
	Image     string   `json:"image,omitempty" jsonschema_description:"An image whose entrypoint is lanyard."`
	Hosts     []string `json:"hosts,omitempty" jsonschema_description:"Further names that the console answers to, such as that of an Ingress."`
	TLSSecret string   `json:"tlsSecret,omitempty" jsonschema_description:"An existing TLS Secret. With it the console serves HTTPS."`
	// UpdatesFrom is needed because the history does not keep where an Application was read from.
	UpdatesFrom string `json:"updatesFrom,omitempty" jsonschema_description:"The repository in which the console looks for newer versions, as oci://host/path."`
}

// A Link is shown on the console's dashboard.
type Link struct {
	Title string `json:"title,omitempty" jsonschema:"required"`
	URL   string `json:"url,omitempty" jsonschema:"required" jsonschema_description:"An http or https address. It may hold expressions over plain fields."`
	When  string `json:"when,omitempty" jsonschema_description:"A CEL condition. The link is left out when it is false."`
}
