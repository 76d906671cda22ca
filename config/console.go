package config

// Console configures the admin console that runs in the cluster.
type Console struct {
	Enabled bool   `json:"enabled,omitempty"`
	Image   string `json:"image,omitempty"`
}
