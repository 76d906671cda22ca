package bundle

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/tracing/imagescan"
	"github.com/lanyard-dev/lanyard/render"
)

// An ImageList is every image that an application can use, with Warnings of what may be missing.
type ImageList struct {
	Images   []imagescan.Image `json:"images"`
	Warnings config.Problems   `json:"warnings,omitempty"`
}

// A survey renders one Application with several configs.
type survey struct {
	in        render.Input
	cluster   render.Cluster
	inventory *imagescan.Inventory
	// enabled has the components that were on in any render.
	enabled map[string]bool
	// checked has the checks whose Jobs were in any render.
	checked  map[string]bool
	renders  int
	warnings problem.List
}

// ListImages renders the Application with made-up settings, with each of its images.renderWith,
// and with the Installation if there is one. A bundle has the result of the first two already.
func ListImages(ctx context.Context, in render.Input, cluster render.Cluster) (*ImageList, error) {
	pins, err := images.ReadPins(in.Files)
	if err != nil {
		return nil, err
	}
	s := newSurvey(in, cluster)
	if in.Installation != nil {
		installation := *in.Installation
		installation.Images.Registry = "" // The list has the vendor's names.
		in.Installation = &installation
		if err := s.render(ctx, in); err != nil {
			return nil, err
		}
	}
	if pins == nil {
		err = s.renderAll(ctx, in.Files)
	}
	for _, name := range manifest.SortedKeys(pins) {
		err = cmp.Or(err, s.inventory.Add(name, ""))
	}
	if err != nil {
		return nil, err
	}
	return s.list(pins)
}

func newSurvey(in render.Input, cluster render.Cluster) *survey {
	app := in.Application
	cluster.APIVersions = slices.Concat(cluster.APIVersions, app.Requires.APIs)
	cluster.KubeVersion = cmp.Or(cluster.KubeVersion, suitableVersion(app.Requires.KubeVersion))
	return &survey{in: in, cluster: cluster, inventory: imagescan.NewInventory(app), enabled: map[string]bool{}, checked: map[string]bool{}}
}

// suitableVersion returns the latest Kubernetes version in a range. For a range with no upper end it returns "", which means the default.
func suitableVersion(required string) string {
	const beyondAny = 99
	wanted, err := semver.NewConstraint(required)
	if err != nil || wanted.Check(semver.New(1, beyondAny, 0, "", "")) {
		return ""
	}
	for minor := uint64(beyondAny); minor > 0; minor-- {
		if version := semver.New(1, minor, 0, "", ""); wanted.Check(version) {
			return version.String()
		}
	}
	return ""
}

// renderAll renders with each file of images.renderWith, and then with made-up settings alone.
// It reads those files from files and not through a collector, so that they stay out of a bundle.
func (s *survey) renderAll(ctx context.Context, files fs.FS) error {
	app := s.in.Application
	for _, name := range app.Images.RenderWith {
		given, err := readRenderWith(app, files, name)
		if err == nil {
			err = s.render(ctx, madeUpInput(s.in, given))
		}
		if err != nil {
			return fmt.Errorf("%s: images.renderWith: with the settings of %s:\n%w", app.At("images", "renderWith"), name, err)
		}
	}
	if err := s.render(ctx, madeUpInput(s.in, &config.Installation{})); err != nil {
		const remedy = "give its required fields examples, or settings in a file that images.renderWith names"
		if s.renders == 0 || ctx.Err() != nil {
			return fmt.Errorf("%w\n%s does not render with made-up settings, which is how its images are found\n  %s", err, app.Name, remedy)
		}
		s.warnings.Add(app.At(), "",
			"it does not render with made-up settings, so images that only its defaults use are missing:\n"+err.Error(), remedy)
	}
	for _, c := range app.Components {
		if !s.enabled[c.Name] {
			s.warnings.Add(c.At("when"), "components["+c.Name+"]",
				"is off in every render, so its images are missing", "turn it on in a file that images.renderWith names")
		}
	}
	return s.addChecksThatAreOff()
}

// addChecksThatAreOff takes the images of a Job that no render had from its file, where they are written out.
// Without its image, a check would stop every apply in an air gap.
func (s *survey) addChecksThatAreOff() error {
	for _, check := range s.in.Application.Checks {
		if check.Job == "" || s.checked[check.Name] {
			continue
		}
		text, _ := fs.ReadFile(s.in.Files, localPath(check.Job)) // A render has read and parsed it.
		documents, _ := yamldoc.ParseAll(check.Job, text)
		field := "checks[" + check.Name + "]"
		for _, image := range imagesNamedIn(documents) {
			if strings.Contains(image, expr.Opening) {
				s.warnings.Add(check.At("when"), field, "is off in every render, so its image is missing", "turn it on in a file that images.renderWith names")
			} else if err := s.inventory.Add(image, field); err != nil {
				return err
			}
		}
	}
	return nil
}

func imagesNamedIn(documents []*yamldoc.Node) (names []string) {
	for _, document := range documents {
		pod := document.Get("spec").Get("template").Get("spec")
		for _, container := range slices.Concat(pod.Get("initContainers").Items(), pod.Get("containers").Items()) {
			names = append(names, container.Get("image").Text())
		}
	}
	return names
}

// readRenderWith takes an Installation, its config and components alone, or what would stand under config.
func readRenderWith(app *config.Application, files fs.FS, name string) (*config.Installation, error) {
	local := localPath(name)
	if files == nil || !fs.ValidPath(local) {
		return nil, fmt.Errorf("%s is outside the Application's folder\n  move it into the folder, and give a relative path", name)
	}
	data, err := fs.ReadFile(files, local)
	if err != nil {
		return nil, err
	}
	label := filepath.Join(filepath.Dir(app.At().File), local)
	root, err := yamldoc.Parse(label, data)
	if err != nil {
		return nil, err
	}
	isSection := func(key string) bool { return root.Get(key) != nil && app.Config.Get(key) == nil }
	if root.Get("kind").Text() == "Installation" || isSection("config") || isSection("components") {
		return config.ParseInstallation(label, data)
	}
	if root.Kind() != yamldoc.Map {
		return nil, problem.New(problem.Position{File: label}, "",
			"expected settings by field name", "write what would stand under config in an Installation")
	}
	return &config.Installation{Config: config.NewSettings(root)}, nil
}

func localPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func (s *survey) render(ctx context.Context, in render.Input) error {
	renderer, err := render.New(in)
	if err != nil {
		return err
	}
	keep := func(_ string, chartMade map[string]config.Sensitive) (map[string]config.Sensitive, error) {
		return chartMade, nil
	}
	options := render.Options{Cluster: s.cluster, AllHooks: true, Settle: keep}
	if err := s.scan(ctx, renderer, options); err != nil {
		return err
	}
	if err := s.scanChecks(ctx, renderer); err != nil {
		return err
	}
	s.renders++

	// A chart may have a Job, with an image of its own, that only an upgrade renders.
	options.IsUpgrade = true
	if err := s.scan(ctx, renderer, options); err != nil {
		s.warnings.Add(in.Application.At(), "",
			"it does not render as an upgrade without a cluster, so images that only an upgrade uses are missing:\n"+err.Error(),
			"list any such image in images.extra")
	}
	return ctx.Err()
}

func (s *survey) scan(ctx context.Context, renderer *render.Renderer, options render.Options) error {
	result, err := renderer.Render(ctx, options)
	if err != nil {
		return err
	}
	for _, c := range result.Components {
		s.enabled[c.Name] = true
	}
	return s.scanResult(result)
}

func (s *survey) scanResult(result *render.Result) error {
	objects, err := result.Objects()
	for _, o := range objects {
		s.inventory.Scan(&manifest.Object{Content: o.Object})
	}
	return err
}

func (s *survey) scanChecks(ctx context.Context, renderer *render.Renderer) error {
	checks, err := renderer.Checks(ctx, s.cluster)
	for _, check := range checks {
		if check.Job != nil {
			s.checked[check.Declared.Name] = true
			err = cmp.Or(err, s.scanResult(check.Job))
		}
	}
	return err
}

func (s *survey) list(pins images.Pins) (*ImageList, error) {
	list := &ImageList{Images: []imagescan.Image{}, Warnings: slices.Concat(s.warnings, s.inventory.Uncovered())}
	for _, image := range s.inventory.Images() {
		if strings.Contains(image.Name, madeUpWord) {
			list.Warnings.Add(problem.Position{}, strings.Join(image.UsedBy, ", "),
				"its image is named by a required setting, so it is left out", "give that field an example, or a value in images.renderWith")
			continue
		}
		image.Digest = pins[imagescan.ReferenceOf(image).String()]
		image.Relocated = s.relocated(image, pins)
		list.Images = append(list.Images, image)
	}
	return list, s.inventory.Problems.Err()
}

// relocated returns an image's name in the Installation's registry. It is "" if the image keeps its name, or if rendering refuses it.
func (s *survey) relocated(image imagescan.Image, pins images.Pins) string {
	installation := s.in.Installation
	if installation == nil {
		return ""
	}
	at := imagescan.ReferenceOf(image)
	to, err := images.ParseRegistry(installation.Images.Registry)
	to.IsFlat = installation.Images.Flat
	// Lanyard's own image is renamed only if the bundle holds it.
	isOwn := image.Name == installation.Agent.Image || image.Name == installation.Console.Image
	if err != nil || isOwn && pins[at.String()] == "" {
		return ""
	}
	name, err := pins.Relocate(at, to)
	if err != nil || name == at {
		return ""
	}
	return name.String()
}
