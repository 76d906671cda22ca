package propose

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/lazy"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

func (p *proposer) secretName() string { return p.Name + "-credentials" }

// files writes app.yaml and install.yaml for candidates in their present roles.
func (p *proposer) files(candidates []*candidate) (app, installation []byte, err error) {
	values := p.valuesWithout(candidates)
	fields := yamlout.Map()
	settings := yamlout.Map()
	whenSet := yamlout.List()
	var hints []string
	for _, c := range candidates {
		if !c.hasOwnField() {
			continue
		}
		declaration := yamlout.Map("type", "secret", "description", "The chart's "+c.path()+".")
		switch c.role {
		case optional:
			// An absent credential would pass null, where the chart expects its own empty default.
			layer := yamlout.Map("when", "has(config."+c.field+")", "values", put(manifest.Map{}, c.steps, c.expression()))
			whenSet.Content = append(whenSet.Content, layer)
		case generated:
			yamlout.Set(declaration, "immutable", encryptionName().MatchString(c.name()))
			yamlout.Set(declaration, "default", yamlout.Flow("generate", generator(c)))
		case required:
			yamlout.Set(declaration, "required", true)
			yamlout.Set(settings, c.field, yamlout.Flow("secretRef", yamlout.Flow("name", p.secretName(), "key", c.field)))
		}
		yamlout.Set(fields, c.field, declaration)
		if c.role != required {
			hints = append(hints, fmt.Sprintf("  # %s: {secretRef: {name: %s, key: %[1]s}}\n", c.field, p.secretName()))
		}
	}
	if app, err = yamlout.Marshal(p.application(fields, values, whenSet)); err != nil {
		return nil, nil, err
	}
	if len(settings.Content) == 0 {
		settings = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	installation, err = yamlout.Marshal(yamlout.Map(
		"apiVersion", config.APIVersion,
		"kind", "Installation",
		"name", p.Name,
		"namespace", p.Namespace,
		"application", "./app.yaml",
		"config", settings,
	))
	return app, append(installation, strings.Join(hints, "")...), err
}

func (p *proposer) application(fields *yaml.Node, values any, whenSet *yaml.Node) *yaml.Node {
	chart := yamlout.Map("chart", p.Reference.Chart, "repo", p.Reference.Repo, "version", p.Reference.Version, "values", values)
	if len(whenSet.Content) > 0 {
		yamlout.Set(chart, "optionalValues", whenSet)
	}
	return yamlout.Map(
		"apiVersion", config.APIVersion,
		"kind", "Application",
		"name", p.Name,
		"version", p.chart.Version(),
		"description", p.chart.Description(),
		"config", fields,
		"components", yamlout.List(yamlout.Map("name", p.Name, "helm", chart)),
	)
}

var (
	// encryptionName is a key without which stored data cannot be read.
	encryptionName = lazy.Regexp(`encrypt|fernet|salt|master key|^secret key$`)
	hexadecimal    = lazy.Regexp(`^[0-9a-f]{16,}$`)
)

// generator keeps the length and the digits of the chart's own value where a cipher may depend on them.
func generator(c *candidate) *yaml.Node {
	model := cmp.Or(c.model, c.value)
	switch {
	case hexadecimal().MatchString(model):
		return yamlout.Flow("length", len(model), "charset", "hex")
	case len(model) == 16 || len(model) == 24 || len(c.model) > 32:
		return yamlout.Flow("length", len(model))
	}
	return yamlout.Flow()
}
