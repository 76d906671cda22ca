package images

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Extra is the user of an image that the Application declares.
const Extra = "images.extra"

// An Image is one that an application can use.
type Image struct {
	reference Reference
	// Name is as it was first written.
	Name string `json:"name"`
	// Digest is set where a bundle pins one, and Relocated where there is an images.registry.
	Digest    string `json:"digest,omitempty"`
	Relocated string `json:"relocated,omitempty"`
	// UsedBy has Kind/name, or Extra.
	UsedBy []string `json:"usedBy,omitempty"`
}

// ReferenceOf is no field or method of Image, which is part of the Go API.
func ReferenceOf(image Image) Reference { return image.reference }

// An Inventory gathers the images of one or more renders.
type Inventory struct {
	app      *config.Application
	images   map[Reference]*Image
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
	inventory := &Inventory{app: app, images: map[Reference]*Image{}}
	for i, name := range app.Images.Extra {
		inventory.Problems.AddError(app.At("images", "extra", fmt.Sprint(i)), Extra, inventory.Add(name, Extra))
	}
	return inventory
}

// Add notes one image. The user may be empty.
func (v *Inventory) Add(name, user string) error {
	reference, err := Parse(name)
	if err != nil {
		return fmt.Errorf("%w\nwrite it like registry.example.com/team/tool:1.2", err)
	}
	if v.images[reference] == nil {
		v.images[reference] = &Image{reference: reference, Name: name}
	}
	if image := v.images[reference]; user != "" && !slices.Contains(image.UsedBy, user) {
		image.UsedBy = append(image.UsedBy, user)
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
				v.suspects = append(v.suspects, suspect{m, placeOf(o, path)})
			}
			return m.word
		})
	})
}

func placeOf(o *manifest.Object, path manifest.Path) string { return o.String() + " " + path.String() }

// Images returns them in the order of their names.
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
