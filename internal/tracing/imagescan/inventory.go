// Package imagescan finds the container images that rendered objects name, and renames them for another registry.
package imagescan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Extra stands in an image's UsedBy where the Application's images.extra declares the image.
const Extra = "images.extra"

// An Image is one that an application can use.
type Image struct {
	reference images.Reference
	// Name is spelled as it was where the image was first found.
	Name string `json:"name"`
	// Digest is set where a bundle pins one, and Relocated where there is an images.registry.
	Digest    string `json:"digest,omitempty"`
	Relocated string `json:"relocated,omitempty"`
	// UsedBy has Kind/name, or Extra.
	UsedBy []string `json:"usedBy,omitempty"`
}

// ReferenceOf returns the image's name in full. It is a function because a field or a method would be part of the Go API.
func ReferenceOf(image Image) images.Reference { return image.reference }

// An Inventory gathers the images of one or more renders.
type Inventory struct {
	app      *config.Application
	images   map[images.Reference]*Image
	suspects []suspect
	// Problems are the fields that should name an image and do not.
	Problems problem.List
}

// A suspect is text that looks like an image's name.
type suspect struct {
	mention
	place string
}

// NewInventory starts with the Application's images.extra.
func NewInventory(app *config.Application) *Inventory {
	inventory := &Inventory{app: app, images: map[images.Reference]*Image{}}
	for i, name := range app.Images.Extra {
		inventory.Problems.AddError(app.At("images", "extra", fmt.Sprint(i)), Extra, inventory.Add(name, Extra))
	}
	return inventory
}

// Add records an image, and the object that uses it. usedBy may be empty.
func (v *Inventory) Add(name, usedBy string) error {
	reference, err := images.Parse(name)
	if err != nil {
		return fmt.Errorf("%w\nwrite it like registry.example.com/team/tool:1.2", err)
	}
	image := v.images[reference]
	if image == nil {
		image = &Image{reference: reference, Name: name}
		v.images[reference] = image
	}
	if usedBy != "" && !slices.Contains(image.UsedBy, usedBy) {
		image.UsedBy = append(image.UsedBy, usedBy)
	}
	return nil
}

// Scan notes the images of an object.
func (v *Inventory) Scan(o *manifest.Object) {
	field := func(name string, path manifest.Path) string {
		v.Problems.AddError(problem.Position{}, placeOf(o, path), v.Add(name, o.String()))
		return name
	}
	visit(o, v.app.Images.Paths, field, func(text string, path manifest.Path) string {
		// A warning would quote the Secret.
		if o.Is("Secret") {
			return text
		}
		return replaceMentions(text, func(m mention) string {
			if m.looksLikeImage(path.FromEnd(1) + path.FromEnd(0)) {
				v.suspects = append(v.suspects, suspect{mention: m, place: placeOf(o, path)})
			}
			return m.word
		})
	})
}

func placeOf(o *manifest.Object, path manifest.Path) string { return o.String() + " " + path.String() }

// Images returns the images in the order of their names.
func (v *Inventory) Images() []Image {
	list := []Image{}
	for image := range maps.Values(v.images) {
		list = append(list, *image)
	}
	slices.SortFunc(list, func(a, b Image) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// Uncovered warns of text that looks like an image which is not in the inventory.
func (v *Inventory) Uncovered() problem.List {
	var warnings problem.List
	for _, s := range v.suspects {
		if v.images[s.Reference] == nil {
			warnings.Add(problem.Position{}, s.place, s.word+" looks like an image, and nothing covers it",
				"if it is one, add it to the Application's images.extra, or its field to images.paths")
		}
	}
	return warnings
}
