package config

import (
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// An Installation is an operator's settings for one Application in one namespace.
type Installation struct {
	yamldoc.Origin `json:"-"`

	APIVersion  string `json:"apiVersion,omitempty" jsonschema:"required,enum=lanyard.dev/v1"`
	Kind        string `json:"kind,omitempty" jsonschema:"required,enum=Installation"`
	Name        string `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=53"`
	Namespace   string `json:"namespace,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=63"`
	Application string `json:"application,omitempty" jsonschema_description:"The Application's file, a folder with app.yaml, a bundle, or oci://host/path:version."`

	Config     Settings                     `json:"config,omitzero"`
	Components map[string]ComponentSettings `json:"components,omitempty" jsonschema_description:"Extra chart values and exposeIn, by component."`
	Patches    []Patch                      `json:"patches,omitempty" jsonschema_description:"Kustomize patches, applied last."`
	Images     InstallationImages           `json:"images,omitzero"`
	Verify     *Verify                      `json:"verify,omitempty"`
	Agent      Agent                        `json:"agent,omitzero"`
	Console    Console                      `json:"console,omitzero"`
	Stores     map[string]Store             `json:"stores,omitempty"`
	Publish    []Publication                `json:"publish,omitempty"`

	// CopyPullSecretsTo lists other namespaces whose pods pull as the installation's do.
	CopyPullSecretsTo []string `json:"copyPullSecretsTo,omitempty" jsonschema_description:"Other namespaces that get a copy of each pull Secret, which sync keeps current."`
}

// Settings are an Installation's config, as typed. They may hold inline
// credentials, so they are neither printed nor marshalled.
type Settings struct{ node *Node }

// NewSettings wraps a map of values by field name.
func NewSettings(node *Node) Settings { return Settings{node: node} }

// Reveal returns the settings, inline credentials included.
func (s Settings) Reveal() *Node { return s.node }

// ComponentSettings are an operator's additions to a component.
type ComponentSettings struct {
	Values *Node `json:"values,omitempty"`
	// ExposeIn adds to the component's own list.
	ExposeIn []string `json:"exposeIn,omitempty" jsonschema_description:"Objects (KIND/NAME or KIND/NAMESPACE/NAME) that sync may write a credential into."`
}

// A Patch is a kustomize patch: strategic merge, or JSON 6902 with a Target.
type Patch struct {
	yamldoc.Origin `json:"-"`

	// Patch is the patch's text, or the patch itself as a map or a list.
	Patch *Node `json:"patch,omitempty"`
	// Path is a file that holds the patch, relative to the Installation.
	Path   string       `json:"path,omitempty"`
	Target *PatchTarget `json:"target,omitempty"`
}

// A PatchTarget selects objects as kustomize does.
type PatchTarget struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// InstallationImages says where images are pulled from.
type InstallationImages struct {
	Registry   string `json:"registry,omitempty"`
	PullSecret string `json:"pullSecret,omitempty" jsonschema_description:"An existing Secret to add to every pod's imagePullSecrets."`
	Flat       bool   `json:"flat,omitempty" jsonschema_description:"The images were pushed with --flat, one step below the registry's path."`
	PlainHTTP  bool   `json:"plainHTTP,omitempty" jsonschema_description:"Lets Lanyard reach registries without TLS."`
}

// Agent configures the agent that carries rotations to workloads.
type Agent struct {
	Enabled bool   `json:"enabled,omitempty"`
	Image   string `json:"image,omitempty"`
}
