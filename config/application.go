package config

import "github.com/lanyard-dev/lanyard/internal/input/yamldoc"

// An Application declares what an operator can configure, and the components that are rendered from it.
type Application struct {
	yamldoc.Origin `json:"-"`

	APIVersion  string `json:"apiVersion,omitempty" jsonschema:"required,enum=lanyard.dev/v1"`
	Kind        string `json:"kind,omitempty" jsonschema:"required,enum=Application"`
	Name        string `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=63"`
	Version     string `json:"version,omitempty" jsonschema:"required"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Icon         string  `json:"icon,omitempty" jsonschema_description:"An image's file, or its https: or data: address."`
	ReleaseNotes string  `json:"releaseNotes,omitempty" jsonschema_description:"What is new in this version, in Markdown."`
	Upgrade      Upgrade `json:"upgrade,omitzero" jsonschema_description:"Which versions may come before this one, and after it."`
	Checks       []Check `json:"checks,omitempty" jsonschema_description:"Tests of the cluster that come before an apply."`
	// StatusInformers name further objects whose readiness counts, as KIND/NAME or NAMESPACE/KIND/NAME. Each may hold expressions.
	StatusInformers []string `json:"statusInformers,omitempty" jsonschema_description:"Objects whose readiness counts in status though no component renders them, as KIND/NAME."`
	// RemovedFields has advice for the operator, by the path of each field that an earlier version had.
	RemovedFields map[string]string `json:"removedFields,omitempty" jsonschema_description:"Fields that earlier versions had, by path, each with advice."`

	// Todo is what an import could not translate. The Application is not valid until it is empty.
	Todo []string `json:"todo,omitempty" jsonschema_description:"What an import could not translate. Each entry fails validation."`

	Requires   Requirements      `json:"requires,omitzero" jsonschema_description:"What the cluster must have."`
	Config     Fields            `json:"config,omitempty" jsonschema_description:"The fields that an Installation sets."`
	Components []Component       `json:"components,omitempty" jsonschema:"required"`
	Images     ApplicationImages `json:"images,omitzero" jsonschema_description:"Images that the rendered pod templates do not show."`
	// Connections are named sets of details. Each detail may hold expressions.
	Connections map[string]map[string]string `json:"connections,omitempty"`
	// Links are shown on the console's dashboard.
	Links []Link `json:"links,omitempty"`
}

// Requirements are what an Application needs of a cluster.
type Requirements struct {
	KubeVersion         string   `json:"kubeVersion,omitempty" jsonschema_description:"A version range such as >=1.29."`
	APIs                []string `json:"apis,omitempty" jsonschema_description:"Each is group/version or group/version/Kind."`
	DefaultStorageClass bool     `json:"defaultStorageClass,omitempty"`
}

// ApplicationImages names the images that rendering with default settings does not reveal.
type ApplicationImages struct {
	// Extra are the names of images that no object shows, such as those that a controller starts.
	Extra []string `json:"extra,omitempty"`
	// RenderWith are files of further settings to render with, so that optional components show their images.
	RenderWith []string `json:"renderWith,omitempty"`
	// Paths are the fields of custom resources that hold images.
	Paths []ImagePath `json:"paths,omitempty"`
}

// An ImagePath is a field of a custom resource that holds an image.
type ImagePath struct {
	Kind string `json:"kind,omitempty" jsonschema:"required"`
	Path string `json:"path,omitempty" jsonschema:"required"`
}

// A Component is one part of an Application, and renders some of its objects. Exactly one of Helm, Kustomize, Manifests and Function is set.
type Component struct {
	yamldoc.Origin `json:"-"`

	Name        string   `json:"name,omitempty" jsonschema:"required,pattern=^[a-z0-9]([-a-z0-9]*[a-z0-9])?$,maxLength=53"`
	ReleaseName string   `json:"releaseName,omitempty" jsonschema_description:"The Helm release name. The default is the component's name."`
	When        string   `json:"when,omitempty" jsonschema_description:"A CEL condition. The component is left out when it is false."`
	DependsOn   []string `json:"dependsOn,omitempty" jsonschema_description:"Components that must be ready first."`
	Timeout     string   `json:"timeout,omitempty" jsonschema_description:"How long to wait for readiness; for example 10m."`
	OnRotate    OnRotate `json:"onRotate,omitempty" jsonschema:"enum=restart,enum=reload,enum=manual,enum=none"`
	// ReadByName lists Secrets that the application fetches from the API server, as NAME or NAME/KEY.
	ReadByName []string `json:"readByName,omitempty" jsonschema_description:"Secrets (NAME or NAME/KEY) that must keep their keys though pods mount them."`
	// ExposeIn lists objects that may hold a credential itself, as KIND/NAME or KIND/NAMESPACE/NAME.
	ExposeIn []string `json:"exposeIn,omitempty" jsonschema_description:"Objects (KIND/NAME or KIND/NAMESPACE/NAME) that sync may write a credential into."`
	// Syntax says what syntax a Secret or ConfigMap key is in, by KEY or NAME/KEY, where Lanyard cannot detect it.
	Syntax map[string]string `json:"syntax,omitempty" jsonschema_description:"The syntax of a file (KEY or NAME/KEY) that holds a credential."`

	Helm      *Helm    `json:"helm,omitempty"`
	Kustomize *Folder  `json:"kustomize,omitempty"`
	Manifests *Folder  `json:"manifests,omitempty"`
	Function  Function `json:"-"`
}

// Helm is a chart and its values.
type Helm struct {
	Chart          string           `json:"chart,omitempty" jsonschema:"required" jsonschema_description:"A folder or .tgz; an oci:// address; or a name in repo."`
	Repo           string           `json:"repo,omitempty"`
	Version        string           `json:"version,omitempty"`
	ValuesFiles    []string         `json:"valuesFiles,omitempty"`
	Values         *Node            `json:"values,omitempty"`
	OptionalValues []OptionalValues `json:"optionalValues,omitempty"`
}

// OptionalValues are merged over a chart's other values when their condition holds.
type OptionalValues struct {
	When   string `json:"when,omitempty" jsonschema:"required"`
	Values *Node  `json:"values,omitempty"`
}

// A Folder is a path within the Application's folder.
type Folder struct {
	Path string `json:"path,omitempty" jsonschema:"required"`
}

// A Function is a component written in Go. It takes the variables that
// expressions see, as JSON, and returns manifests. Make one with components.Func.
type Function func(variables []byte) (manifests []byte, err error)

// OnRotate says what a workload needs when a value that it consumes changes.
type OnRotate string

// The default is OnRotateRestart.
const (
	// OnRotateRestart restarts the workload.
	OnRotateRestart OnRotate = "restart"
	// OnRotateReload says that the application rereads mounted directories.
	// Users of variables and subPath mounts are still restarted.
	OnRotateReload OnRotate = "reload"
	// OnRotateManual holds the restart until a sync is forced.
	OnRotateManual OnRotate = "manual"
	// OnRotateNone never restarts the workload.
	OnRotateNone OnRotate = "none"
)
