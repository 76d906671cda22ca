package imagescan

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A Relocation gives images their names under an Installation's images.registry.
type Relocation struct {
	Registry images.Registry
	pins     images.Pins
	// known are the images that are recognized within text.
	known *Inventory
	// Warnings name the places that may hold a part of an image's name, and were left as they are.
	Warnings problem.List
}

// NewRelocation takes the Application's files for their Pins, and the objects as they are before any is rewritten.
func NewRelocation(settings config.InstallationImages, app *config.Application, files fs.FS, objects []*manifest.Object) (*Relocation, error) {
	parsed, err := images.ParseRegistry(settings.Registry)
	if err != nil {
		return nil, err
	}
	parsed.IsFlat = settings.Flat
	r := &Relocation{Registry: parsed, known: NewInventory(app)}
	for _, o := range objects {
		r.known.Scan(o)
	}
	r.pins, err = images.ReadPins(files)
	if err != nil {
		return nil, err
	}
	return r, r.known.Problems.Err()
}

func (r *Relocation) isBundled(image images.Reference) bool { return r.pins[image.String()] != "" }

// Rewrite renames the images of a component's object.
func (r *Relocation) Rewrite(o *manifest.Object) error {
	var problems problem.List
	field := func(name string, path manifest.Path) string {
		image, err := images.Parse(name)
		if err == nil {
			name, err = r.rename(name, image)
		}
		problems.AddError(problem.Position{}, placeOf(o, path), err)
		return name
	}
	visit(o, r.known.app.Images.Paths, field, func(text string, path manifest.Path) string {
		// A warning would quote a Secret.
		if !o.Is("Secret") && r.isPartOfName(text, path) {
			r.Warnings.Add(problem.Position{}, placeOf(o, path), text+" looks like a part of an image's name, and is not moved to the registry",
				"have the chart pass the image's repository with its host, or set this place with a patch")
		}
		return r.RewriteText(text)
	})
	return problems.Err()
}

// RewriteBundled renames only what the bundle holds. It is for Lanyard's own pods, whose images the operator has named.
func (r *Relocation) RewriteBundled(o *manifest.Object) {
	field := func(name string, _ manifest.Path) string {
		if image, err := images.Parse(name); err == nil && r.isBundled(image) {
			name, _ = r.rename(name, image) // A name that is too long cannot have been pushed, which preflight reports.
		}
		return name
	}
	visit(o, nil, field, func(text string, _ manifest.Path) string { return text })
}

// RewriteText renames the known images within an argument, a variable or a file.
func (r *Relocation) RewriteText(text string) string {
	return replaceMentions(text, func(m mention) string {
		if r.known.images[m.Reference] == nil && !r.isBundled(m.Reference) {
			return r.renameRepository(m)
		}
		name, _ := r.rename(m.word, m.Reference) // It is reported where the image is declared.
		return name
	})
}

// images returns those that the objects name, and those that the bundle holds.
func (r *Relocation) images() []images.Reference {
	all := slices.Collect(maps.Keys(r.known.images))
	for name := range r.pins {
		if image, err := images.Parse(name); err == nil {
			all = append(all, image)
		}
	}
	return all
}

// renameRepository serves an operator that is given its operand's tag apart. Without its host a word could be anything.
func (r *Relocation) renameRepository(m mention) string {
	isOfKnown := func(image images.Reference) bool { return image.Repository() == m.word }
	if m.word != m.Repository() || r.Registry.Holds(m.Reference) || !slices.ContainsFunc(r.images(), isOfKnown) {
		return m.word
	}
	placed, _ := r.Registry.Place(m.Reference) // It is reported where the image is declared.
	return placed.Repository()
}

// isPartOfName is true of a known image's path without its host, in a place that is named after images or repositories.
func (r *Relocation) isPartOfName(text string, path manifest.Path) bool {
	label := strings.ToLower(path.FromEnd(1) + path.FromEnd(0))
	if !mentionsImage(label) && !strings.Contains(label, "repo") || r.RewriteText(text) != text {
		return false
	}
	return slices.ContainsFunc(r.images(), func(image images.Reference) bool {
		return !r.Registry.Holds(image) && (text == image.Path || "library/"+text == image.Path)
	})
}

// Extra returns the new names of images.extra.
func (r *Relocation) Extra() ([]images.Reference, error) {
	var (
		names    []images.Reference
		problems problem.List
	)
	for _, image := range NewInventory(r.known.app).Images() {
		name, err := r.pins.Relocate(image.reference, r.Registry)
		problems.AddError(r.known.app.At("images", "extra"), Extra, err)
		names = append(names, name)
	}
	return names, problems.Err()
}

func (r *Relocation) rename(written string, image images.Reference) (string, error) {
	renamed, err := r.pins.Relocate(image, r.Registry)
	if err != nil || renamed == image {
		return written, err
	}
	return renamed.String(), nil
}
