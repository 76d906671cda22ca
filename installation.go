package lanyard

import (
	"context"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/render"
)

// A Target names an installation in a cluster.
type Target struct {
	Namespace string `json:"namespace"`
	// Name may be empty where the namespace has only one installation.
	Name string `json:"name"`
}

// Target returns the installation's namespace and name.
func (i *Installation) Target() Target {
	return Target{i.input.Installation.Namespace, i.input.Installation.Name}
}

// Application returns the Application that is installed. It must not be changed.
func (i *Installation) Application() *config.Application { return i.input.Application }

// Render renders the installation, with no cluster.
func (i *Installation) Render(ctx context.Context, options render.Options) (*render.Result, error) {
	return i.renderer.Render(ctx, options)
}

// Validate finds all that would stop Apply before it reaches a cluster, and
// returns the account of the credentials, with any warnings. Unlike Render it
// accepts a chart-made value outside a Secret, so its objects are not to be applied.
func (i *Installation) Validate(ctx context.Context, cluster render.Cluster) (*render.Result, error) {
	asDrawn := func(_ string, drawn map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return drawn, nil
	}
	return i.renderer.Render(ctx, render.Options{Cluster: cluster, Settle: asDrawn})
}
