package kots

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// The functions of this file give CEL for the conditions of Troubleshoot's analyzers. An outcome with no condition always holds.

func errUnknownCondition(when string) error {
	return fmt.Errorf("the condition %q has no translation", when)
}

func matchesVersion(_ *yaml.Node, _, when string) (string, error) {
	if when == "" {
		return "true", nil
	}
	wanted := strings.ReplaceAll(when, "==", "=")
	if _, err := semver.NewConstraint(wanted); err != nil {
		return "", errUnknownCondition(when)
	}
	return fmt.Sprintf("versionIn(cluster.version, %q)", wanted), nil
}

var namedCondition = lazy.Regexp(`^(={1,3}|!==?)?\s*([\w-]+)$`)

// matchesName reads a condition such as "== eks". test has a %q for the name.
func matchesName(when, test string, normalise func(string) string) (string, error) {
	match := namedCondition().FindStringSubmatch(when)
	switch {
	case when == "":
		return "true", nil
	case match == nil:
		return "", errUnknownCondition(when)
	case strings.HasPrefix(match[1], "!"):
		return "!" + fmt.Sprintf(test, normalise(match[2])), nil
	}
	return fmt.Sprintf(test, normalise(match[2])), nil
}

func matchesDistribution(_ *yaml.Node, _, when string) (string, error) {
	spellings := strings.NewReplacer("dockerdesktop", "docker-desktop", "embeddedcluster", "embedded-cluster", "ibmcloud", "ibm")
	return matchesName(when, "cluster.distribution == %q", func(name string) string {
		return spellings.Replace(strings.ReplaceAll(strings.ToLower(name), "-", ""))
	})
}

func matchesRuntime(_ *yaml.Node, _, when string) (string, error) {
	return matchesName(when, "cluster.nodes.exists(n, n.containerRuntime.startsWith(%q))", func(name string) string { return name + "://" })
}

// matchesPresence serves the analyzers that fail if something is missing, whatever the order of their outcomes. They never warn.
func matchesPresence(exists, verdict string) string {
	if verdict != "fail" {
		return "false"
	}
	return "!" + exists
}

func matchesStorageClass(settings *yaml.Node, verdict, _ string) (string, error) {
	name, err := fixedSetting(settings, "storageClassName")
	if name == `""` {
		return matchesPresence("cluster.storageClasses.exists(c, c.isDefault)", verdict), err
	}
	return matchesPresence("cluster.storageClasses.exists(c, c.name == "+name+")", verdict), err
}

func matchesResource(settings *yaml.Node, verdict, _ string) (string, error) {
	name, err := fixedSetting(settings, "customResourceDefinitionName")
	return matchesPresence(name+" in cluster.resources", verdict), err
}

// nodeAmounts has the CEL of each property of a node n that Troubleshoot can filter by, or add up.
func nodeAmounts() map[string]string {
	amounts := map[string]string{}
	for property, key := range map[string]string{"cpu": ".cpu", "memory": ".memory", "pod": ".pods", "ephemeralStorage": `["ephemeral-storage"]`} {
		amounts[property+"Capacity"] = "n.capacity" + key
		amounts[property+"Allocatable"] = "n.allocatable" + key
	}
	return amounts
}

func nodeFilterKeys() []string {
	keys := []string{"filters.selector.matchLabel", "filters.cpuArchitecture"}
	for property := range nodeAmounts() {
		keys = append(keys, "filters."+property)
	}
	return keys
}

var nodeCondition = lazy.Regexp(`^(?:(count|sum|min|max)\((\w*)\)\s*)?(={1,3}|!=|[<>]=?)\s*(\S+)$`)

func matchesNodes(settings *yaml.Node, _, when string) (string, error) {
	nodes, err := filteredNodes(yamlout.Get(settings, "filters"))
	if err != nil || when == "" {
		return "true", err
	}
	match := nodeCondition().FindStringSubmatch(when)
	if match == nil {
		return "", errUnknownCondition(when)
	}
	function, amount, operator, wanted := match[1], nodeAmounts()[match[2]], match[3], match[4]
	if strings.HasPrefix(operator, "=") {
		operator = "=="
	}
	if (function == "" || function == "count") && digits().MatchString(wanted) {
		return fmt.Sprintf("size(%s) %s %s", nodes, operator, wanted), nil
	}
	if _, err := resource.ParseQuantity(wanted); err != nil || amount == "" || function == "count" {
		return "", errUnknownCondition(when)
	}
	return fmt.Sprintf("%s(%s.map(n, %s)) %s quantity(%q)", function, nodes, amount, operator, wanted), nil
}

// filteredNodes returns CEL for the nodes that an analyzer counts.
func filteredNodes(filters *yaml.Node) (string, error) {
	selector := yamlout.Get(filters, "selector")
	// Without these the check would count other nodes, and pass where it should fail.
	if yamlout.Get(selector, "matchExpressions") != nil || yamlout.Get(filters, "resourceName") != nil || yamlout.Get(filters, "taint") != nil {
		return "", errors.New("its filter by expression, resource or taint has no translation")
	}
	var tests []string
	amounts := nodeAmounts()
	for _, property := range slices.Sorted(maps.Keys(amounts)) {
		least := scalarOf(filters, property)
		if least == "" {
			continue
		}
		if _, err := resource.ParseQuantity(least); err != nil {
			return "", fmt.Errorf("its filter %s is no fixed quantity", property)
		}
		tests = append(tests, fmt.Sprintf("%s >= quantity(%q)", amounts[property], least))
	}
	if architecture := scalarOf(filters, "cpuArchitecture"); architecture != "" {
		tests = append(tests, "n.architecture == "+strconv.Quote(architecture))
	}
	if labels := yamlout.Get(selector, "matchLabel"); labels != nil {
		for pair := range slices.Chunk(labels.Content, 2) {
			tests = append(tests, fmt.Sprintf("%[1]q in n.labels && n.labels[%[1]q] == %[2]q", pair[0].Value, pair[len(pair)-1].Value))
		}
	}
	filter := strings.Join(tests, " && ")
	switch {
	case strings.Contains(filter, opening):
		return "", errors.New("its filter is a template")
	case filter == "":
		return "cluster.nodes", nil
	}
	return "cluster.nodes.filter(n, " + filter + ")", nil
}
