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
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

const analyzersPath = "spec.analyzers[]"

// An analyzer is one of Troubleshoot's that asks only about facts which a check's require has too.
type analyzer struct {
	// keys are those of its own that are carried.
	keys []string
	// matches returns CEL for whether an outcome holds, or ! and CEL for whether it does not. verdict is pass, warn or fail.
	matches func(settings *yaml.Node, verdict, when string) (string, error)
}

func analyzers() map[string]analyzer {
	return map[string]analyzer{
		"clusterVersion":           {matches: matchesVersion},
		"distribution":             {matches: matchesDistribution},
		"containerRuntime":         {matches: matchesRuntime},
		"storageClass":             {matches: matchesStorageClass, keys: []string{"storageClassName"}},
		"customResourceDefinition": {matches: matchesResource, keys: []string{"customResourceDefinitionName"}},
		"nodeResources":            {matches: matchesNodes, keys: nodeFilterKeys()},
	}
}

// checks translates the analyzers of the release's Preflights.
func (c *converter) checks(documents []document) *yaml.Node {
	list := yamlout.List()
	for _, d := range documents {
		if !d.isPreflight() {
			continue
		}
		for _, entry := range itemsOf(d.spec(), "analyzers") {
			for pair := range slices.Chunk(entry.Content, 2) {
				c.addAnalyzer(list, d.file, pair[0], pair[len(pair)-1])
			}
		}
	}
	return orNil(list)
}

func (c *converter) addAnalyzer(list *yaml.Node, file string, key, settings *yaml.Node) {
	at := analyzersPath + "." + key.Value
	kind, isKnown := analyzers()[key.Value]
	if !isKnown {
		c.drop(file, key, at, "no fact of the cluster answers it; if it tests something, write that as a check with a job")
		return
	}
	checks, err := c.checksOf(kind, settings)
	if err != nil {
		c.drop(file, key, at, err.Error())
		return
	}

	carried := []string{at + ".checkName", at + ".exclude"}
	for _, own := range kind.keys {
		carried = append(carried, at+"."+own)
	}
	for _, verdict := range []string{"pass", "warn", "fail"} {
		for _, part := range []string{"when", "message", "uri"} {
			carried = append(carried, at+".outcomes[]."+verdict+"."+part)
		}
	}
	c.dropAllBut(file, settings, at, carried)

	base := cmp.Or(label(scalarOf(settings, "checkName")), label(key.Value))
	base = strings.TrimRight(base[:min(len(base), 48)], "-")
	for _, check := range checks {
		name := base
		for n := 2; slices.ContainsFunc(list.Content, func(other *yaml.Node) bool { return scalarOf(other, "name") == name }); n++ {
			name = fmt.Sprint(base, "-", n)
		}
		check.Content = append(yamlout.Map("name", name).Content, check.Content...)
		list.Content = append(list.Content, check)
	}
}

// checksOf returns a check for each outcome that warns or fails. The first outcome that holds decides, so each check passes if an earlier one does.
func (c *converter) checksOf(kind analyzer, settings *yaml.Node) (checks []*yaml.Node, _ error) {
	excluded, err := c.translate(cmp.Or(scalarOf(settings, "exclude"), "false"))
	if err == nil {
		excluded, err = excluded.trimmed().parsedAsBool()
	}
	if err != nil || excluded.is("true") {
		return nil, err
	}
	when := ""
	if excluded.constant == nil {
		when = not(excluded).cel
	}

	var earlier []term
	for _, outcome := range itemsOf(settings, "outcomes") {
		if len(outcome.Content) != 2 {
			return nil, errors.New("an outcome has not exactly one of pass, warn and fail")
		}
		verdict, details := outcome.Content[0].Value, outcome.Content[1]
		if strings.Contains(scalarOf(details, "when"), opening) {
			return nil, errors.New("the when of an outcome is a template")
		}
		cel, err := kind.matches(settings, verdict, strings.TrimSpace(scalarOf(details, "when")))
		if err != nil {
			return nil, err
		}
		holds := conditionOf(cel)
		if opposite, isNegated := strings.CutPrefix(cel, "!"); isNegated {
			holds = not(condition(opposite))
		}
		require, _ := logical("or", append(slices.Clone(earlier), not(holds))) // They are conditions.
		earlier = append(earlier, holds)
		if verdict == "pass" || require.is("true") {
			continue
		}
		message := strings.TrimSpace(scalarOf(details, "message") + "\n" + scalarOf(details, "uri"))
		check := yamlout.Map("when", when, "require", require.cel, "message", c.help(message))
		if verdict == "warn" {
			yamlout.Set(check, "severity", string(config.SeverityWarning))
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// fixedSetting returns one of an analyzer's settings as a CEL text.
func fixedSetting(settings *yaml.Node, key string) (string, error) {
	if strings.Contains(scalarOf(settings, key), opening) {
		return "", fmt.Errorf("its %s is a template", key)
	}
	return strconv.Quote(scalarOf(settings, key)), nil
}
