package kots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/images"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

const namespacesFile = "manifests/additional-namespaces.yaml"

// findApplication returns the first Application of a group, or the zero document.
func findApplication(documents []document, group string) document {
	if i := slices.IndexFunc(documents, func(d document) bool { return d.is(group, "Application") }); i >= 0 {
		return documents[i]
	}
	return document{}
}

func (c *converter) icon() string {
	icon := scalarOf(c.about.spec(), "icon")
	if icon == "" || strings.HasPrefix(icon, "https://") || strings.HasPrefix(icon, "data:image/") {
		return icon
	}
	c.drop(c.about.file, yamlout.Get(c.about.spec(), "icon"), "spec.icon", "it is neither an https: nor a data:image/ address")
	return ""
}

// upgrade forbids a rollback unless the release allows one, as KOTS does.
func (c *converter) upgrade() *yaml.Node {
	allows, err := strconv.ParseBool(cmp.Or(scalarOf(c.about.spec(), "allowRollback"), "false"))
	if c.about.node == nil || allows {
		return nil
	}
	if err != nil {
		c.drop(c.about.file, yamlout.Get(c.about.spec(), "allowRollback"), "spec.allowRollback", "it is neither true nor false, so no rollback is allowed")
	}
	return yamlout.Flow("rollback", yamlout.Node(false))
}

// images returns the Application's images. The builders must have been written.
func (c *converter) images() *yaml.Node {
	var extra []string
	for _, image := range itemsOf(c.about.spec(), "additionalImages") {
		name, err := c.fixedText(image.Value)
		if err == nil {
			_, err = images.Parse(name)
		}
		if err != nil {
			// An air-gap bundle without it would be incomplete, so this is no mere note.
			c.untranslated(c.about.file, image, "additionalImages", fmt.Errorf("list this image under images.extra: %w", err))
			continue
		}
		extra = append(extra, name)
	}
	if len(extra)+len(c.builders) == 0 {
		return nil
	}
	return yamlout.Map("extra", extra, "renderWith", c.builders)
}

func (c *converter) fixedText(template string) (string, error) {
	t, err := c.translate(template)
	if err != nil {
		return "", err
	}
	if t.constant == nil {
		return "", errors.New("it depends on the config")
	}
	return strings.TrimSpace(*t.constant), nil
}

// addBuilder writes the values with which a chart shows all of its images, as a file for images.renderWith.
func (c *converter) addBuilder(d document, component string) {
	values := yamlout.Get(d.spec(), "builder")
	if values == nil || len(values.Content) == 0 {
		return
	}
	file := "builder/" + component + ".yaml"
	text, err := yamlout.Marshal(yamlout.Map(
		"apiVersion", config.APIVersion,
		"kind", "Installation",
		"components", yamlout.Map(component, yamlout.Map("values", c.tree(d.file, values))),
	))
	if err != nil {
		c.untranslated(d.file, values, component, err)
	}
	c.result.Files[file] = text
	c.builders = append(c.builders, file)
}

// addNamespaces writes a Namespace for each of additionalNamespaces, and reports whether there are any.
func (c *converter) addNamespaces() bool {
	var namespaces []*yaml.Node
	for _, entry := range itemsOf(c.about.spec(), "additionalNamespaces") {
		switch entry.Value {
		case c.Namespace:
			continue // An apply creates it.
		case "*":
			c.drop(c.about.file, entry, "spec.additionalNamespaces[]", `"*" gives KOTS the use of all namespaces, and Lanyard has the operator's own rights`)
			continue
		}
		namespaces = append(namespaces, yamlout.Map("apiVersion", "v1", "kind", "Namespace", "metadata", yamlout.Map("name", c.tree(c.about.file, entry))))
	}
	if len(namespaces) == 0 {
		return false
	}
	text, err := yamlout.Marshal(namespaces...)
	if err != nil {
		c.untranslated(c.about.file, nil, "additionalNamespaces", err)
	}
	c.result.Files[namespacesFile] = text
	c.note("additionalNamespaces are created by " + namespacesFile + "; KOTS also copied its pull Secret into each, which the Installation asks for with copyPullSecretsTo")
	return true
}

// statusInformers leaves out one whose template comes to nothing, as KOTS does.
func (c *converter) statusInformers() (informers []string) {
	for _, entry := range itemsOf(c.about.spec(), "statusInformers") {
		t, err := c.translate(entry.Value)
		if err == nil && t.credential {
			err = errComparesCredential
		}
		if err != nil {
			c.drop(c.about.file, entry, "spec.statusInformers[]", err.Error())
		} else if t = t.trimmed(); !t.is("") {
			informers = append(informers, t.scalar())
		}
	}
	return informers
}

// links takes those of the Kubernetes Application, but for the addresses that stand for a port which KOTS forwards.
func (c *converter) links(documents []document) *yaml.Node {
	d := findApplication(documents, "app.k8s.io")
	list := yamlout.List()
	for _, link := range itemsOf(yamlout.Get(d.spec(), "descriptor"), "links") {
		address, err := c.translate(scalarOf(link, "url"))
		isForwarded := func(port *yaml.Node) bool { return scalarOf(port, "applicationUrl") == scalarOf(link, "url") }
		switch {
		case err != nil:
		case address.credential:
			err = errors.New("it would show a credential")
		case address.is("") || slices.ContainsFunc(itemsOf(c.about.spec(), "ports"), isForwarded):
			err = errors.New("it stands for a port that KOTS forwards")
		}
		if err != nil {
			c.drop(d.file, link, "spec.descriptor.links[]", err.Error())
			continue
		}
		title, err := c.fixedText(scalarOf(link, "description"))
		if err != nil || title == "" {
			title = "Open"
		}
		list.Content = append(list.Content, yamlout.Map("title", title, "url", address.trimmed().scalar()))
	}
	return orNil(list)
}

func orNil(list *yaml.Node) *yaml.Node {
	if len(list.Content) == 0 {
		return nil
	}
	return list
}

// sharedNamespace returns the namespace that all charts name, if the release has no other objects. It is empty if there is none.
func sharedNamespace(documents []document) string {
	var named []string
	for _, d := range documents {
		if d.is("kots.io", "HelmChart") {
			named = append(named, scalarOf(d.spec(), "namespace"))
		} else if d.group() != "" && !d.isForKOTS() {
			return ""
		}
	}
	if named = slices.Compact(named); len(named) == 1 && named[0] == label(named[0]) {
		return named[0]
	}
	return ""
}
