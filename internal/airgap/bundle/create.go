package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/oci"
	"github.com/lanyard-dev/lanyard/render"
)

// CreateOptions vary Create.
type CreateOptions struct {
	Cluster  render.Cluster
	Registry oci.Options
	// Platforms narrow the images that have several. With none, all are kept.
	Platforms []v1.Platform
	// Built are further images, by name, that are in no registry.
	Built map[string]v1.Image
	Key   *SigningKey
	// Since is a bundle that the other side has pushed. Its layers are left out.
	Since    *Bundle
	Progress func(Progress)
}

// Create writes the bundle of the Application at path. The same input gives the same bytes.
// Unless it succeeds, whatever was at output stays.
func Create(ctx context.Context, path, output string, options CreateOptions) (warnings config.Problems, err error) {
	source, err := Load(ctx, path, LoadOptions{Registry: options.Registry})
	if err != nil {
		return nil, err
	}
	files, list, err := gather(ctx, source, options.Cluster)
	if err != nil {
		return nil, err
	}
	client, err := oci.Connect(options.Registry)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	pulled, err := resolveAll(ctx, client, list.Images, options)
	if err != nil {
		return list.Warnings, err
	}
	a, err := describe(source.Application, files, pulled, options)
	if err != nil {
		return list.Warnings, err
	}
	return list.Warnings, writeBundle(ctx, output, a, pulled, newMeter(options.Progress))
}

// gather returns the Application's files and its images.
func gather(ctx context.Context, source Source, cluster render.Cluster) (map[string][]byte, *ImageList, error) {
	app := source.Application
	if source.artifact != nil {
		return nil, nil, errors.New("the Application is in a bundle already\n  name its file or folder")
	}
	collected, in := newCollector(source.Input)
	if _, err := render.New(in); err != nil {
		return nil, nil, err
	}
	if err := checkNoLogins(app); err != nil {
		return nil, nil, err
	}
	s := newSurvey(in, cluster)
	if err := s.renderAll(ctx, source.Files); err != nil {
		return nil, nil, err
	}
	if err := collected.addComponents(ctx, app); err != nil {
		return nil, nil, err
	}
	leftOut, err := leaveOutPrivate(source.folder, app, collected.files)
	if err != nil {
		return nil, nil, err
	}
	if len(leftOut) > 0 {
		if err := checkRenders(ctx, source, collected.files, cluster); err != nil {
			return nil, nil, fmt.Errorf("%w\nand without it the Application does not render:\n%w", leftOut, err)
		}
	}
	s.warnings.Append(leftOut...)
	list, err := s.list(nil)
	return collected.files, list, err
}

// checkRenders renders the Application from only the files that will be bundled.
func checkRenders(ctx context.Context, source Source, files map[string][]byte, cluster render.Cluster) error {
	packed, err := packFiles(files)
	if err != nil {
		return err
	}
	in, err := inputOf(packed, fileOf(source.Application), source.folder)
	if err != nil {
		return err
	}
	return newSurvey(in, cluster).renderAll(ctx, source.Files)
}

// describe lists the bundle's contents, and packs the Application's files with the images' pins.
func describe(app *config.Application, files map[string][]byte, pulled []*pulledImage, options CreateOptions) (*artifact, error) {
	contents := Contents{Name: app.Name, Version: app.Version, File: fileOf(app), Images: []Image{}}
	pins := images.Pins{}
	for _, image := range pulled {
		contents.Images = append(contents.Images, image.Image)
		pins[image.Name] = image.Digest.String()
	}
	if old := options.Since; old != nil {
		contents.Since = old.Digest()
		contents.Omitted = layersIn(old, pulled)
	}
	files[images.PinsFile] = marshal(pins)
	packed, err := packFiles(files)
	if err != nil {
		return nil, err
	}
	return newArtifact(contents, packed, options.Key)
}

// layersIn returns the layers of the pulled images that the old bundle has too.
// That includes the layers which the old bundle omits, since it could only be pushed where they were in place.
func layersIn(old *Bundle, pulled []*pulledImage) []Omitted {
	had := map[v1.Hash]string{}
	for _, t := range old.trees {
		for _, layer := range t.layers {
			had[layer.Digest] = t.Name
		}
	}
	var omitted []Omitted
	for _, image := range pulled {
		for _, layer := range image.layers {
			if name := had[layer.Digest]; name != "" {
				omitted = append(omitted, Omitted{Digest: layer.Digest, Image: name})
				delete(had, layer.Digest)
			}
		}
	}
	slices.SortFunc(omitted, func(a, b Omitted) int { return strings.Compare(a.Digest.Hex, b.Digest.Hex) })
	return omitted
}
