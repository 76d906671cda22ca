package propose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// shortestSought is the shortest credential that is looked for within other values.
const shortestSought = 8

func (p *proposer) secretName() string { return p.Name + "-credentials" }

func (c *candidate) expression() string {
	if c.encoded {
		return "${{ base64(config." + c.field + ") }}"
	}
	return "${{ config." + c.field + " }}"
}

// replaceIn puts text in the candidate's place.
func (c *candidate) replaceIn(values any, text string) {
	if c.before != "" {
		whole := manifest.Get[string](manifest.At(values, c.steps))
		text = strings.ReplaceAll(whole, c.before+c.value+c.after, c.before+text+c.after)
	}
	put(values, c.steps, text)
}

// files writes app.yaml and install.yaml for candidates in their present roles.
func (p *proposer) files(candidates []*candidate) (app, installation []byte, err error) {
	values := p.valuesWithout(candidates)
	fields := yamlout.Map()
	settings := yamlout.Map()
	whenSet := yamlout.List()
	var hints []string
	for _, c := range candidates {
		declaration := yamlout.Map("type", "secret", "description", "The chart's "+c.path()+".")
		switch c.role {
		case plain, omitted:
			continue
		case optional:
			// An absent credential would pass null, where the chart expects its own empty default.
			layer := yamlout.Map("when", "has(config."+c.field+")", "values", put(manifest.Map{}, c.steps, c.expression()))
			whenSet.Content = append(whenSet.Content, layer)
		case generated:
			yamlout.Set(declaration, "immutable", encryptionName.MatchString(c.name()))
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
	encryptionName = regexp.MustCompile(`encrypt|fernet|salt|master key|^secret key$`)
	hexadecimal    = regexp.MustCompile(`^[0-9a-f]{16,}$`)
)

// generator keeps the length and the digits of the chart's own value where a cipher may depend on them.
func generator(c *candidate) *yaml.Node {
	model := cmp.Or(c.model, c.value)
	switch {
	case hexadecimal.MatchString(model):
		return yamlout.Flow("length", len(model), "charset", "hex")
	case len(model) == 16 || len(model) == 24 || len(c.model) > 32:
		return yamlout.Flow("length", len(model))
	}
	return yamlout.Flow()
}

// valuesWithout returns the user's values with expressions in the credentials' places.
func (p *proposer) valuesWithout(candidates []*candidate) any {
	// Where one value starts another, the longer must go first.
	candidates = slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return len(b.value) - len(a.value) })
	values := manifest.Map{}
	maps.Copy(values, runtime.DeepCopyJSON(p.Values))
	escaped := rewriteTexts(values, yamlout.Escape)
	var repeated []string
	for _, c := range candidates {
		switch c.role {
		case omitted:
			c.replaceIn(escaped, "")
		case required, generated:
			c.replaceIn(escaped, c.expression())
			repeated = append(repeated, c.expression(), c.expression())
		case plain, optional:
		}
	}
	// The user may have repeated a credential elsewhere, as within a URL. The expressions themselves stay as they are.
	for _, c := range candidates {
		if c.given && c.role == required && !c.encoded && len(c.value) >= shortestSought && !isPlainWord(c.value) {
			repeated = append(repeated, c.value, c.expression())
		}
	}
	return rewriteTexts(escaped, strings.NewReplacer(repeated...).Replace)
}

func rewriteTexts(values any, change func(string) string) any {
	return manifest.Rewrite(values, nil, func(leaf any, _ manifest.Path) any {
		if text, isText := leaf.(string); isText {
			return change(text)
		}
		return leaf
	})
}

// isPlainWord is true of a password such as "postgres", which stands in other values for other reasons.
func isPlainWord(value string) bool {
	return strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 12
}

// put sets the value at a path, making maps on the way, and returns the tree.
func put(tree any, steps []any, value any) any {
	if len(steps) == 0 {
		return value
	}
	if index, isIndex := steps[0].(int); isIndex {
		list := tree.([]any)
		list[index] = put(list[index], steps[1:], value)
		return list
	}
	key := steps[0].(string)
	parent := manifest.Get[manifest.Map](tree)
	if parent == nil {
		parent = manifest.Map{}
	}
	parent[key] = put(parent[key], steps[1:], value)
	return parent
}
