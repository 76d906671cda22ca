package names

import "github.com/lanyard-dev/lanyard/internal/base/shape"

// A Consumed is one entry of the JSON list in RestartOnAnnotation.
type Consumed struct {
	Secret string `json:"secret"`
	Key    string `json:"key"`
	// Fields are the config fields whose values are in the key.
	Fields []string `json:"fields,omitempty"`
	// Rules are what the key's value is held to before a workload is restarted with it.
	Rules shape.Rules `json:"rules,omitzero"`
	Hold  Hold        `json:"hold,omitempty"`
}

// A Hold is why a new value does not restart a workload. It is empty if it does.
type Hold string

// The holds.
const (
	HoldManual Hold = "manual"
	HoldNone   Hold = "none"
	// HoldKind is for a custom resource that has no pod template to change.
	HoldKind Hold = "kind"
)

// RestartRules are what RestartOnAnnotation cannot say. An earlier release, and Reloader, restart for every key in that.
type RestartRules struct {
	Component string `json:"component,omitempty"`
	// After are the components that this one depends on, directly or not. Their workloads are restarted first.
	After []string `json:"after,omitempty"`
	// Timeout is how long the workload may take to become ready again.
	Timeout string `json:"timeout,omitempty"`
	// Keys are further ones that its pods read: those with a Hold, and all of a custom workload's.
	Keys []Consumed `json:"keys,omitempty"`
	// Accounts are the credentials that its pods run as.
	Accounts []RunsAs `json:"accounts,omitempty"`
	// Recipes has, for each derived Secret that it reads, the RecipeAnnotation that was rendered with it.
	Recipes map[string]string `json:"recipes,omitempty"`
}

// A RunsAs is a service account that takes the place of a field's value.
type RunsAs struct {
	Account string `json:"account"`
	Field   string `json:"field"`
	Hold    Hold   `json:"hold,omitempty"`
}
