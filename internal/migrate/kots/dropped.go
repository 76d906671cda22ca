package kots

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

const noCounterpart = "Lanyard has no counterpart"

// carriedKeys names what the conversion takes from a document, each with all that is below it. [] is each item of a list.
// Every other key is reported, so one that KOTS adds later is never lost in silence.
func (c *converter) carriedKeys(d document) []string {
	under := func(prefix, keys string) (paths []string) {
		for key := range strings.FieldsSeq(keys) {
			paths = append(paths, prefix+key)
		}
		return paths
	}
	switch {
	case d.node == c.about.node:
		return under("spec.", "title icon releaseNotes allowRollback additionalImages[] additionalNamespaces[] statusInformers[]")
	case d.node == c.linksFrom:
		return under("spec.descriptor.links[].", "description url")
	case d.is("kots.io", "Config"):
		return slices.Concat(
			under("spec.groups[].", "name title description when"),
			under("spec.groups[].items[].", "name type title help_text description default value when required hidden readonly secret write_once repeatable"),
			under("spec.groups[].items[].", "validation.regex.pattern items[].name items[].title"),
		)
	case d.is("kots.io", "HelmChart"):
		return slices.Concat(
			under("spec.", "chart.name chart.chartVersion chart.releaseName releaseName exclude namespace weight helmUpgradeFlags[] values builder"),
			under("spec.optionalValues[].", "when recursiveMerge values"),
		)
	case d.isPreflight():
		// The analyzers report their own keys, as it depends on each whether it can be carried.
		return []string{"spec.analyzers[]"}
	}
	return nil
}

// reportDropped lists what the documents that are for KOTS have, and the result lacks.
func (c *converter) reportDropped(documents []document) {
	for _, d := range documents {
		carried := c.carriedKeys(d)
		switch {
		case d.group() == "":
			c.drop(d.file, d.node, "", "this document has no apiVersion, so it is no object")
		case !d.isForKOTS():
			c.dropAnnotations(d)
		case carried == nil:
			c.drop(d.file, d.node, scalarOf(d.node, "kind"), "all of it is for KOTS itself")
		default:
			c.dropAllBut(d.file, d.node, "", append(carried, "apiVersion", "kind", "metadata.name"))
		}
	}
}

// dropAllBut reports each key below a node that is none of the carried ones, and leads to none. A key without a value loses nothing.
func (c *converter) dropAllBut(file string, n *yaml.Node, at string, carried []string) {
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			c.dropAllBut(file, item, at+"[]", carried)
		}
		return
	}
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		child := strings.TrimPrefix(at+"."+key.Value, ".")
		leadsOn := func(to string) bool { return strings.HasPrefix(to, child+".") || strings.HasPrefix(to, child+"[]") }
		switch {
		case slices.Contains(carried, child), value.Tag == "!!null":
		case slices.Contains(carried, child+"[]"):
			if value.Kind != yaml.SequenceNode {
				c.drop(file, key, child, "it is no list")
			}
		case slices.ContainsFunc(carried, leadsOn) && value.Kind != yaml.ScalarNode:
			c.dropAllBut(file, value, child, carried)
		default:
			c.drop(file, key, child, noCounterpart)
		}
	}
}

// dropIneffective reports the keys of an item that are carried for other kinds of item, and not for this one.
func (c *converter) dropIneffective(i *item) {
	report := func(key, why string) {
		if value := yamlout.Get(i.node, key); value != nil && value.Tag != "!!null" {
			c.drop(i.file, value, "spec.groups[].items[]."+key, why)
		}
	}
	switch {
	case i.isDecoration():
		report("when", "a label or a heading becomes help text, which is always shown")
	case i.flag("write_once") && !i.isCredential():
		report("write_once", "only a credential can be immutable, so this field can be changed")
	}
}

// dropAnnotations reports those of an object that tell KOTS how to apply it. They stay on the object, where nothing reads them.
func (c *converter) dropAnnotations(d document) {
	annotations := yamlout.Get(yamlout.Get(d.node, "metadata"), "annotations")
	for i := 0; annotations != nil && i+1 < len(annotations.Content); i += 2 {
		key := annotations.Content[i]
		if strings.HasPrefix(key.Value, "kots.io/") && key.Value != "kots.io/when" && key.Value != "kots.io/exclude" {
			c.drop(d.file, key, fmt.Sprintf("metadata.annotations[%s]", key.Value), "it stays on the object, and has no effect")
		}
	}
}

// drop reports something that is not carried over, and that does not keep the result from working. It never shows a value.
func (c *converter) drop(file string, at *yaml.Node, key, why string) {
	position := problem.Position{File: path.Join(c.Folder, file), Line: at.Line, Column: max(at.Column, 1)}
	// Not List.Add, which would stop at a thousand.
	c.result.NotCarried = append(c.result.NotCarried, problem.Problem{Position: position, Field: key, Message: why})
}
