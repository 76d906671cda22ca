package images

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// PinsFile is where a bundle keeps its Pins among the Application's files. As a
// render reads them like any other file, history records them, and a rollback gets the same digests.
const PinsFile = ".lanyard/images.json"

// Pins are the digests of a bundle's images, by their names in full.
type Pins map[string]string

// ReadPins returns nil for an Application that did not come from a bundle.
func ReadPins(files fs.FS) (Pins, error) {
	if files == nil {
		return nil, nil
	}
	data, err := fs.ReadFile(files, PinsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	pins := Pins{}
	if err == nil {
		err = json.Unmarshal(data, &pins)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w\nonly `lanyard bundle create` writes it: remove it, or get the bundle again", PinsFile, err)
	}
	return pins, nil
}

// Relocate returns an image's name in a registry, with the digest that the bundle pins.
// An image that is in the registry already, and not in the bundle, keeps its name.
func (p Pins) Relocate(image Reference, to Registry) (Reference, error) {
	if digest := p[image.String()]; digest != "" {
		image.Digest = digest
		return to.Place(image)
	}
	if to.Holds(image) {
		return image, nil
	}
	if p != nil {
		return image, fmt.Errorf("the image %s is not in the bundle\n"+
			"have the bundle made with images.renderWith or images.extra that show it; or copy it under %s yourself, and name it there", image, to)
	}
	return to.Place(image)
}
