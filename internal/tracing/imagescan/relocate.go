package imagescan

import (
	"io/fs"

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
}

// NewRelocation takes the Application's files for their Pins, and the objects as they are before any is rewritten.
func NewRelocation(registry string, app *config.Application, files fs.FS, objects []*manifest.Object) (*Relocation, error) {
	parsed, err := images.ParseRegistry(registry)
	if err != nil {
		return nil, err
	}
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
	visit(o, r.known.app.Images.Paths, field, func(text string, _ manifest.Path) string { return r.RewriteText(text) })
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
			return m.word
		}
		name, _ := r.rename(m.word, m.Reference) // It is reported where the image is declared.
		return name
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
