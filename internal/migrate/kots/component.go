package kots

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// components puts plain manifests first, as KOTS does, and then the charts by weight.
func (c *converter) components(documents []document) *yaml.Node {
	list := yamlout.List()
	hasObjects := c.manifests(documents)
	if hasNamespaces := c.addNamespaces(); hasObjects || hasNamespaces {
		list.Content = append(list.Content, yamlout.Map("name", "manifests", "manifests", yamlout.Flow("path", "./manifests")))
	}
	charts := slices.DeleteFunc(slices.Clone(documents), func(d document) bool { return !d.is("kots.io", "HelmChart") })
	slices.SortStableFunc(charts, func(a, b document) int { return weightOf(a) - weightOf(b) })

	var named, lighter []string
	for n, d := range charts {
		if n > 0 && weightOf(d) != weightOf(charts[n-1]) {
			// A chart depends on all the lighter ones, since one in between may be excluded.
			lighter = slices.Clone(named)
		}
		name := cmp.Or(label(d.name()), "chart")
		for name == "manifests" || slices.Contains(named, name) {
			name += "-chart"
		}
		named = append(named, name)
		list.Content = append(list.Content, c.chart(d, name, lighter))
	}
	return list
}

func weightOf(chart document) int {
	weight, _ := strconv.Atoi(scalarOf(chart.spec(), "weight")) // The default is 0.
	return weight
}

func (c *converter) chart(d document, name string, dependsOn []string) *yaml.Node {
	spec := d.spec()
	chart := yamlout.Get(spec, "chart")
	release := cmp.Or(scalarOf(spec, "releaseName"), scalarOf(chart, "releaseName"), scalarOf(chart, "name"))
	component := yamlout.Map("name", name)
	if release != name {
		template := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: release, Line: d.node.Line}
		yamlout.Set(component, "releaseName", c.tree(d.file, template))
	}
	if exclude := c.when(d.file, spec, "exclude", name); exclude != "" {
		yamlout.Set(component, "when", not(condition(exclude)).cel)
	}
	namespace, err := c.translate(scalarOf(spec, "namespace"))
	if err != nil || !namespace.is("") && !namespace.is(c.Namespace) && namespace.cel != "installation.namespace" {
		c.untranslated(d.file, yamlout.Get(spec, "namespace"), name,
			errors.New("a component is installed in the installation's namespace: make this chart an installation of its own, or accept that"))
	}
	yamlout.Set(component, "dependsOn", dependsOn)
	yamlout.Set(component, "timeout", c.timeoutOf(d, name))
	var target string
	target, c.chartDefaults = c.copyChart(d, chart)
	defer func() { c.chartDefaults = nil }()
	yamlout.Set(component, "helm", yamlout.Map(
		"chart", target,
		"values", c.tree(d.file, yamlout.Get(spec, "values")),
		"optionalValues", c.optionalValues(d, name),
	))
	c.addBuilder(d, name)
	return component
}

// timeoutOf reads helmUpgradeFlags, and reports those that would change what is installed.
func (c *converter) timeoutOf(d document, name string) (timeout string) {
	flags := itemsOf(d.spec(), "helmUpgradeFlags")
	for i := 0; i < len(flags); i++ {
		flag, value, hasValue := strings.Cut(strings.Replace(flags[i].Value, " ", "=", 1), "=")
		if (flag == "--timeout" || flag == "--history-max") && !hasValue && i+1 < len(flags) {
			i++
			value = flags[i].Value
		}
		if flag == "--timeout" {
			timeout = value
		} else if !slices.Contains([]string{"--wait", "--wait-for-jobs", "--debug", "--history-max", "--create-namespace"}, flag) {
			c.untranslated(d.file, flags[i], name, fmt.Errorf("the Helm flag %s has no translation", flag))
		}
	}
	return timeout
}

func (c *converter) optionalValues(d document, name string) *yaml.Node {
	list := yamlout.List()
	earlier := []*yaml.Node{yamlout.Get(d.spec(), "values")}
	for _, optional := range itemsOf(d.spec(), "optionalValues") {
		values := yamlout.Get(optional, "values")
		if values != nil && !flagOfKey(optional, "recursiveMerge") {
			c.reportReplacedValues(d.file, name, values, earlier)
		}
		earlier = append(earlier, values)
		if when := c.when(d.file, optional, "when", name); when != "" && when != "false" {
			if values != nil && values.Kind == yaml.ScalarNode && values.Tag != "!!null" {
				c.untranslated(d.file, values, name,
					errors.New("all of these values are one template: an operator sets such values under components in the Installation"))
				continue
			}
			list.Content = append(list.Content, yamlout.Map("when", when, "values", c.tree(d.file, values)))
		}
	}
	return orNil(list)
}

// reportReplacedValues reports each key under which KOTS would drop earlier values that Lanyard keeps.
func (c *converter) reportReplacedValues(file, component string, values *yaml.Node, earlier []*yaml.Node) {
	for i := 0; i+1 < len(values.Content); i += 2 {
		key, value := values.Content[i], values.Content[i+1]
		if slices.ContainsFunc(earlier, func(layer *yaml.Node) bool { return loses(yamlout.Get(layer, key.Value), value) }) {
			c.untranslated(file, key, component,
				fmt.Errorf("without recursiveMerge KOTS replaces all of %s, and Lanyard merges: check that the earlier values may stay", key.Value))
		}
	}
}

// loses reports whether replacing old by next would drop a key that merging keeps.
func loses(old, next *yaml.Node) bool {
	for i := 0; old != nil && old.Kind == yaml.MappingNode && i < len(old.Content); i += 2 {
		if inner := yamlout.Get(next, old.Content[i].Value); inner == nil || loses(old.Content[i+1], inner) {
			return true
		}
	}
	return false
}

// manifests translates the release's Kubernetes objects into the folder manifests, and reports whether there are any.
func (c *converter) manifests(documents []document) bool {
	byFile := map[string][]*yaml.Node{}
	for _, d := range documents {
		if d.group() != "" && !d.isForKOTS() && c.moveCondition(d) {
			byFile[d.file] = append(byFile[d.file], c.tree(d.file, d.node))
		}
	}
	for file, nodes := range byFile {
		text, err := yamlout.Marshal(nodes...)
		if err != nil {
			c.untranslated(file, nil, "", err)
		}
		c.result.Files["manifests/"+file] = text
	}
	return len(byFile) > 0
}

// moveCondition turns kots.io/when and kots.io/exclude into Lanyard's annotation. It is false for an object that is never installed.
func (c *converter) moveCondition(d document) bool {
	annotations := yamlout.Get(yamlout.Get(d.node, "metadata"), "annotations")
	var tests []term
	if when := c.when(d.file, annotations, "kots.io/when", d.name()); when != "" {
		tests = append(tests, conditionOf(when))
	}
	if exclude := c.when(d.file, annotations, "kots.io/exclude", d.name()); exclude != "" {
		tests = append(tests, not(conditionOf(exclude)))
	}
	for i := 0; annotations != nil && i+1 < len(annotations.Content); i += 2 {
		if key := annotations.Content[i].Value; key == "kots.io/when" || key == "kots.io/exclude" {
			annotations.Content = slices.Delete(annotations.Content, i, i+2)
			i -= 2
		}
	}
	all, _ := logical("and", tests) // They are conditions.
	if all.constant == nil {
		yamlout.Set(annotations, names.WhenAnnotation, all.cel)
	}
	return !all.is("false")
}

func conditionOf(cel string) term {
	if value, err := strconv.ParseBool(cel); err == nil {
		return truth(value)
	}
	return condition(cel)
}
