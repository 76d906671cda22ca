package lanyard

import (
	"context"
	"errors"
	"fmt"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/airgap/bundle"
	"github.com/lanyard-dev/lanyard/internal/input/compose"
	"github.com/lanyard-dev/lanyard/internal/load"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
	"github.com/lanyard-dev/lanyard/render"
)

// An Installation is an operator's file, loaded with its Application. It is safe for concurrent use.
type Installation struct {
	input    render.Input
	renderer *render.Renderer
	// source and origins are zero for an Installation that was made with New.
	source  bundle.Source
	origins []Origin
}

// Load reads the Installation at path, and the Application that it names.
func Load(path string) (*Installation, error) {
	data, err := load.File(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file that has been read. Its paths are relative to path, which need not exist.
func Parse(path string, data []byte) (*Installation, error) {
	return ParseWith(path, data, ParseOptions{})
}

// ParseOptions vary ParseWith and ParseStack.
type ParseOptions struct {
	// Set overrides plain fields of the config, each as FIELD=VALUE. In a Stack, it does so in each installation that has the field.
	Set []string
	// Only picks installations of a Stack, each as NAME or NAMESPACE/NAME. What they depend on is taken to be there.
	Only []string
}

// ParseWith is Parse with options.
func ParseWith(path string, data []byte, options ParseOptions) (*Installation, error) {
	if len(options.Only) > 0 {
		return nil, fmt.Errorf("%s is no Stack, so there is nothing to pick from\n  leave out --only", path)
	}
	loaded, err := load.Installation(path, data, options.Set)
	if err != nil {
		return nil, err
	}
	return installationOf(loaded), nil
}

func installationOf(loaded *load.Loaded) *Installation {
	return &Installation{input: loaded.Input, renderer: loaded.Renderer, source: loaded.Source, origins: loaded.Origins}
}

// New makes an Installation from values in memory, such as an Application that is declared in Go.
func New(input render.Input) (*Installation, error) {
	if input.Application == nil || input.Installation == nil {
		return nil, errors.New("lanyard.New needs an Application and an Installation")
	}
	renderer, err := render.New(input)
	if err != nil {
		return nil, err
	}
	return &Installation{input: input, renderer: renderer}, nil
}

// LoadApplication reads and checks an Application: a file, a folder with app.yaml, a bundle, or an oci:// address.
func LoadApplication(path string) (*config.Application, error) { return load.Application(path) }

// A Target names an installation in a cluster.
type Target struct {
	Namespace string `json:"namespace"`
	// Name may be empty where the namespace has only one installation.
	Name string `json:"name"`
}

// Target returns the installation's namespace and name.
func (i *Installation) Target() Target {
	return Target{Namespace: i.input.Installation.Namespace, Name: i.input.Installation.Name}
}

// Application returns the Application that is installed. It must not be changed.
func (i *Installation) Application() *config.Application { return i.input.Application }

// An Origin is the File, Line and Column at which a Setting was made.
type Origin = compose.Origin

// Origins says which file each setting came from. It must not be changed.
func (i *Installation) Origins() []Origin { return i.origins }

// Render renders the installation, with no cluster.
func (i *Installation) Render(ctx context.Context, options render.Options) (*render.Result, error) {
	return i.renderer.Render(ctx, options)
}

// Validate finds every problem that would stop Apply and that needs no cluster to find.
// The result says where each credential goes, and has any warnings.
//
// Do not apply the result's objects. Unlike Render, Validate leaves chart-made values in them, and those differ on each call.
func (i *Installation) Validate(ctx context.Context, cluster render.Cluster) (*render.Result, error) {
	keepGenerated := func(_ string, generated map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return generated, nil
	}
	result, err := i.renderer.Render(ctx, render.Options{Cluster: cluster, Settle: keepGenerated})
	if err != nil {
		return nil, err
	}
	if _, err := i.renderer.Checks(ctx, cluster); err != nil {
		return nil, err
	}
	if _, err := i.renderer.StatusInformers(ctx, cluster); err != nil {
		return nil, err
	}
	return result, nil
}

type (
	// An ImageList has Images, and Warnings of what may be missing.
	ImageList = bundle.ImageList
	// An Image has a Name, a Digest, a Relocated name, and what it is UsedBy.
	Image = imagescan.Image
)

// Images lists every image that the application can use, with this config or another. It needs no cluster.
func (i *Installation) Images(ctx context.Context, cluster render.Cluster) (*ImageList, error) {
	return bundle.ListImages(ctx, i.input, cluster)
}
