// Package names holds the names that Lanyard leaves in a cluster. All of them
// are stored formats: changing one would orphan what users have.
package names

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// Labels.
const (
	// InstallationLabel marks an object as belonging to the installation of that name.
	InstallationLabel = "lanyard.dev/installation"
	// RoleLabel holds the Role of an object that Lanyard makes itself.
	RoleLabel = "lanyard.dev/role"
)

// Annotations.
const (
	// FieldAnnotation names the config field that an object serves.
	FieldAnnotation = "lanyard.dev/field"
	// WhenAnnotation makes an object conditional. It is removed from the output.
	WhenAnnotation = "lanyard.dev/when"
	// RestartOnAnnotation lists, on a workload, the Secret keys whose change calls for a restart.
	RestartOnAnnotation = "lanyard.dev/restart-on"
	// RestartRulesAnnotation holds a workload's RestartRules.
	RestartRulesAnnotation = "lanyard.dev/restart-rules"
	// RecipeAnnotation has, on a derived Secret, a digest of the recipe that it was made by.
	RecipeAnnotation = "lanyard.dev/recipe"
	// StampAnnotation records, on a workload, the values that its pods were started with.
	StampAnnotation = "lanyard.dev/stamp"
	// OwnerAnnotation is the owner mark. It holds the namespace and the name of the installation that applied the object.
	OwnerAnnotation = "lanyard.dev/owner"
	// RevisionAnnotation holds the number of the revision that last wrote the object.
	RevisionAnnotation = "lanyard.dev/revision"
	// ExposedAnnotation lists the places in an object that sync writes a credential to.
	ExposedAnnotation = "lanyard.dev/exposed"
	// UnpublishAnnotation says, on a PushSecret, that what it has pushed is to be deleted when it is no longer published.
	UnpublishAnnotation = "lanyard.dev/unpublish"
	// FingerprintsAnnotation tells, on a Secret, whether the config has changed a value since it was last applied.
	FingerprintsAnnotation = "lanyard.dev/fingerprints"
)

// The annotations that bind a service account to a cloud identity.
const (
	AWSRoleAnnotation     = "eks.amazonaws.com/role-arn"
	GCPAccountAnnotation  = "iam.gke.io/gcp-service-account"
	AzureClientAnnotation = "azure.workload.identity/client-id"
	AzureTenantAnnotation = "azure.workload.identity/tenant-id"
)

// FieldManager owns the fields that Lanyard applies.
const FieldManager = "lanyard"

// PatchManager owns the fields that Lanyard had to create or patch, until its next write gives them to FieldManager.
const PatchManager = "lanyard-patch"

// A Role says what one of Lanyard's own objects is for. Each role has one writer.
type Role string

// The roles.
const (
	Inline      Role = "inline"
	Generated   Role = "generated"
	External    Role = "external"
	Certificate Role = "certificate"
	Store       Role = "store"
	Account     Role = "account"
	Derived     Role = "derived"
	ChartMade   Role = "chart-made"
	PullCopy    Role = "pull-copy"
	Rotation    Role = "rotation"
	Recipe      Role = "recipe"
	Ledger      Role = "ledger"
	State       Role = "state"
	History     Role = "history"
	Lock        Role = "lock"
	Check       Role = "check"
	Agent       Role = "agent"
	Console     Role = "console"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// hashLength is that of the digest which ends the name of each of Lanyard's own objects.
const hashLength = 8

// Object names the object that plays a role for a subject, such as a field's
// path. The readable part is cut to fit a DNS label; the hash keeps names apart.
func Object(installation string, role Role, subject string) string {
	const maxLabelLength = 63
	return objectWithin(maxLabelLength, installation, role, subject)
}

// RotationName names a field's rotation Job, the CronJob that holds its template, and the Secret that keeps the value in use.
func RotationName(installation, field string) string {
	const maxCronJobName = 52
	return objectWithin(maxCronJobName, installation, Rotation, field)
}

func objectWithin(length int, installation string, role Role, subject string) string {
	sum := sha256.Sum256([]byte(installation + "\x00" + string(role) + "\x00" + subject))
	words := wordStart.ReplaceAllString(strings.TrimPrefix(subject, installation+"-"), "$1-$2")
	readable := notInName.ReplaceAllString(strings.ToLower(installation+"-"+words), "-")
	suffix := "-" + string(role) + "-" + hex.EncodeToString(sum[:])[:hashLength]
	readable = readable[:min(len(readable), length-len(suffix))]
	return strings.TrimRight(readable, "-") + suffix
}

// IsObjectOf reports whether a name has the form that Object gives it for the role. It serves for an object that is gone.
func IsObjectOf(name string, role Role) bool {
	return len(name) > hashLength && strings.HasSuffix(name[:len(name)-hashLength], "-"+string(role)+"-")
}

// Labels returns the labels of one of Lanyard's own objects.
func Labels(installation string, role Role) map[string]string {
	return map[string]string{InstallationLabel: installation, RoleLabel: string(role)}
}

// Selector selects the objects of an installation in a role. Either may be empty, for any.
func Selector(installation string, role Role) string {
	selector := InstallationLabel
	if installation != "" {
		selector += "=" + installation
	}
	if role != "" {
		selector += "," + RoleLabel + "=" + string(role)
	}
	return selector
}

// DerivedPullSecret names the pull Secret that is derived for a registry field whose own Secret the kubelet cannot use.
func DerivedPullSecret(installation, field string) string {
	return Object(installation, Derived, "pull/"+strings.TrimPrefix(field, "config."))
}

// PullCopySource names the derived Secret whose value goes into the copy of a pull Secret in another namespace.
func PullCopySource(installation, namespace, secret string) string {
	return Object(installation, Derived, "pull-copy/"+namespace+"/"+secret)
}

// OfPullCopy is what reports call the copy of a pull Secret. By its name alone, it would be taken for the original.
func OfPullCopy(namespace, secret string) string { return "Secret/" + namespace + "/" + secret }

// LockName names the Lease that an apply holds.
func LockName(installation string) string { return Object(installation, Lock, "") }

// AgentName names the agent's Deployment, account, Role and Lease.
func AgentName(installation string) string { return Object(installation, Agent, "") }
