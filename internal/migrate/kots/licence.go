package kots

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// readLicence returns the spec of the customer's licence, or nil if there is none. Its signature is not checked.
func (c *converter) readLicence() (*yamldoc.Node, error) {
	if c.Licence == nil {
		return nil, nil
	}
	root, err := yamldoc.Parse(c.LicenceFile, c.Licence)
	if err == nil && root.Get("kind").Text() != "License" {
		err = problem.New(root.At("kind"), "kind", "expected License", "name the licence's file that the vendor gave you")
	}
	return root.Get("spec"), err
}

// licenceSettings returns the values of the licence's fields that the Application has declared, or nil.
func (c *converter) licenceSettings(licence *yamldoc.Node, fields *yaml.Node) *yaml.Node {
	declared := yamlout.Get(yamlout.Get(fields, licenceGroup), "fields")
	settings := yamlout.Map()
	for _, name := range manifest.SortedKeys(c.readFromLicence) {
		value := cmp.Or(licence.Get("entitlements").Get(name).Get("value"), licence.Get(name))
		if licence != nil && yamlout.Get(declared, identifier(name)) != nil {
			// In KOTS, a field that the licence lacks is empty.
			yamlout.Set(settings, identifier(name), yamlout.Node(value.Text()))
		}
	}
	return orNil(settings)
}
