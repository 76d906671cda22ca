// Package event is the one vocabulary in which every part of Lanyard says what it did to an object.
package event

// An Action is what happens to an object.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	// Recreated is a delete followed by a create, for an object that cannot be changed in place.
	Recreated Action = "recreated"
	Deleted   Action = "deleted"
	// Kept is for an object that is no longer rendered, and is not deleted.
	Kept      Action = "kept"
	Restarted Action = "restarted"
	// Ran is for a Helm hook.
	Ran Action = "ran"
	// Recovered is for a key vault that was brought back after a soft delete.
	Recovered Action = "recovered"
	// Waiting and Ready report progress. They change nothing.
	Waiting Action = "waiting"
	Ready   Action = "ready"
)

// An Event is one step of an operation. It holds no credential.
type Event struct {
	// Component is empty for Lanyard's own objects.
	Component string `json:"component,omitempty"`
	// Object is Kind/name, or Secret/namespace/name for the copy of a pull Secret.
	Object string `json:"object,omitempty"`
	Action Action `json:"action"`
	Detail string `json:"detail,omitempty"`
}
