package config

import "github.com/lanyard-dev/lanyard/internal/input/yamldoc"

// An Upgrade says which versions may come before an Application's own, and after it.
type Upgrade struct {
	From     string `json:"from,omitempty" jsonschema_description:"The earlier versions that this one may be installed over, as in >=2.0.0."`
	Rollback *bool  `json:"rollback,omitempty" jsonschema_description:"Set it to false if no earlier version may follow this one."`
}

// AllowsRollback is true unless the Application says otherwise.
func (u Upgrade) AllowsRollback() bool { return u.Rollback == nil || *u.Rollback }

// A Check is a vendor's test of a cluster, made before an apply changes anything. Exactly one of Require and Job is set.
type Check struct {
	yamldoc.Origin `json:"-"`

	Name     string   `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=53"`
	When     string   `json:"when,omitempty" jsonschema_description:"A CEL condition. The check is left out when it is false."`
	Require  string   `json:"require,omitempty" jsonschema_description:"A CEL condition over the config and the facts of the cluster."`
	Job      string   `json:"job,omitempty" jsonschema_description:"The file of a Job that must succeed."`
	Timeout  string   `json:"timeout,omitempty" jsonschema_description:"How long the Job may take. The default is 2m."`
	Message  string   `json:"message,omitempty" jsonschema_description:"What the operator is told if the check fails."`
	Severity Severity `json:"severity,omitempty" jsonschema:"enum=error,enum=warning"`
}

// Severity says what follows when a Check fails.
type Severity string

// The default is SeverityError.
const (
	// SeverityError stops the apply.
	SeverityError Severity = "error"
	// SeverityWarning lets it go on.
	SeverityWarning Severity = "warning"
)
