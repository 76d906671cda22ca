// Package kots converts a KOTS release into an Application and an Installation.
//
// Templates are parsed with Go's own parser and translated to CEL. What has no
// translation goes on the Application's todo list, which keeps it from validating.
package kots

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// Input is a KOTS release.
type Input struct {
	Files fs.FS
	// Folder is how messages name Files.
	Folder string
	// Values is a ConfigValues file, named ValuesFile. It may be nil.
	Values     []byte
	ValuesFile string
	// Decrypted says that no password in Values is encrypted. KOTS writes both kinds in the same form.
	Decrypted bool
	// Name defaults to that of the KOTS Application, and Namespace to Name.
	Name, Namespace string
}

// A Result is the files to write, and an account of the conversion. install.yaml may hold inline credentials.
type Result struct {
	Files map[string][]byte `json:"-"`
	// Items counts the Config's, and Translated those that need no hand work.
	Items        int          `json:"items"`
	Translated   int          `json:"translated"`
	Untranslated problem.List `json:"untranslated"`
	Notes        []string     `json:"notes"`
}

type converter struct {
	Input
	result Result
	groups []*group
	items  map[string]*item
	// values are the entries of the ConfigValues.
	values          *yamldoc.Node
	added           []addition
	secretInLicence map[string]bool
}

// A document is one of the release's.
type document struct {
	file string
	node *yaml.Node
}

func (d document) is(group, kind string) bool {
	return strings.HasPrefix(scalarOf(d.node, "apiVersion"), group+"/") && scalarOf(d.node, "kind") == kind
}

func (d document) name() string { return scalarOf(yamlout.Get(d.node, "metadata"), "name") }

func (d document) spec() *yaml.Node { return yamlout.Get(d.node, "spec") }

// Convert fails only where there is nothing to convert, or the values cannot be read.
func Convert(in Input) (*Result, error) {
	c := &converter{
		Input: in, items: map[string]*item{}, secretInLicence: map[string]bool{},
		result: Result{Files: map[string][]byte{}, Untranslated: problem.List{}, Notes: []string{}},
	}
	documents, err := c.readAll()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(documents, func(d document) bool { return strings.HasPrefix(scalarOf(d.node, "apiVersion"), "kots.io/") }) {
		return nil, errors.Join(c.result.Untranslated.Err(), problem.New(problem.Position{File: in.Folder}, "", "has no kots.io Config, HelmChart or Application", "name the folder of a KOTS release"))
	}
	if c.values, err = c.readValues(); err != nil {
		return nil, err
	}
	c.findItems(documents)
	c.findSecretsInLicence()
	fields, components, settings := c.declareAll(), c.components(documents), c.settings()
	c.declareAdded(fields, components)
	return &c.result, c.write(documents, fields, components, settings)
}

func (c *converter) write(documents []document, fields, components, settings *yaml.Node) (err error) {
	var about document
	if i := slices.IndexFunc(documents, func(d document) bool { return d.is("kots.io", "Application") }); i >= 0 {
		about = documents[i]
	}
	name := cmp.Or(c.Name, label(about.name()), "app")
	var todo []string
	c.result.Untranslated = c.result.Untranslated.Sorted()
	for _, p := range c.result.Untranslated {
		todo = append(todo, p.String())
	}
	app := yamlout.Map("apiVersion", config.APIVersion, "kind", "Application", "name", name, "version", "0.1.0", "title", scalarOf(about.spec(), "title"),
		"todo", todo, "config", fields, "components", components)
	if c.result.Files["app.yaml"], err = yamlout.Marshal(app); err != nil {
		return err
	}
	c.result.Files["install.yaml"], err = yamlout.Marshal(yamlout.Map("apiVersion", config.APIVersion, "kind", "Installation",
		"name", name, "namespace", cmp.Or(c.Namespace, name), "application", "./app.yaml", "config", settings))
	return err
}

// label makes a valid name of any.
func label(name string) string {
	name = strings.ReplaceAll(notInIdentifier.ReplaceAllString(strings.ToLower(name), "-"), "_", "-")
	return strings.Trim(name[:min(len(name), 53)], "-")
}

func (c *converter) readAll() (documents []document, err error) {
	err = fs.WalkDir(c.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || c.isChart(name)):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml":
			return nil
		}
		data, err := fs.ReadFile(c.Files, name)
		if err != nil {
			return err
		}
		found, err := parseFile(name, data)
		if documents = append(documents, found...); err != nil && bytes.Contains(data, []byte("apiVersion: troubleshoot.sh/")) {
			c.note(name + " is for KOTS itself, and is left out")
		} else if err != nil {
			c.untranslated(name, &yaml.Node{Line: lineOf(err)}, "", errors.New("the file is YAML only after its templates have run, or not at all: convert it by hand"))
		}
		return nil
	})
	return documents, err
}

func lineOf(err error) int {
	var problems problem.List
	problems.AddError(problem.Position{}, "", err)
	return max(problems[0].Line, 1)
}

func parseFile(name string, data []byte) (documents []document, err error) {
	text, err := yamldoc.Text(name, data)
	if err != nil {
		return nil, err
	}
	// The two spellings mean the same, and an unquoted {{ would start a map.
	text = strings.ReplaceAll(text, "{{repl", opening)
	// This bounds nesting and what aliases expand to.
	if parsed, err := yamldoc.ParseAll(name, []byte(text)); parsed == nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		if node.Content[0].Kind == yaml.MappingNode {
			documents = append(documents, document{name, withoutAliases(node.Content[0])})
		}
	}
}

// withoutAliases copies a tree, since parts of it go into other files than their anchors.
func withoutAliases(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return withoutAliases(n.Alias)
	}
	copied := *n
	copied.Anchor, copied.Content = "", nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, withoutAliases(child))
	}
	return &copied
}

func (c *converter) untranslated(file string, at *yaml.Node, subject string, why error) {
	position := problem.Position{File: path.Join(c.Folder, file)}
	if at != nil {
		position.Line, position.Column = at.Line, max(at.Column, 1)
	}
	c.result.Untranslated.Add(position, subject, why.Error(), "")
}

func (c *converter) note(text string) {
	if !slices.Contains(c.result.Notes, text) {
		c.result.Notes = append(c.result.Notes, text)
	}
}

func itemsOf(m *yaml.Node, key string) []*yaml.Node {
	if list := yamlout.Get(m, key); list != nil && list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return nil
}

func (c *converter) findItems(documents []document) {
	for _, d := range documents {
		if !d.is("kots.io", "Config") {
			continue
		}
		for _, groupNode := range itemsOf(d.spec(), "groups") {
			g := &group{node: groupNode, file: d.file, field: identifier(scalarOf(groupNode, "name"))}
			for slices.Contains([]string{detectedGroup, licenceGroup, randomGroup}, g.field) || slices.ContainsFunc(c.groups, func(other *group) bool { return other.field == g.field }) {
				g.field += "_"
			}
			for _, node := range itemsOf(groupNode, "items") {
				i := &item{node: node, file: d.file, name: scalarOf(node, "name"), group: g, kind: cmp.Or(scalarOf(node, "type"), "text")}
				for i.field = identifier(i.name); slices.ContainsFunc(g.items, func(other *item) bool { return other.field == i.field }); {
					i.field += "_"
				}
				i.generate, i.holdsKey = c.generatorOf(i), c.holdsPrivateKey(i)
				c.items[i.name], g.items = i, append(g.items, i)
			}
			c.groups = append(c.groups, g)
		}
	}
}

// declareAll puts each label and heading into the help of the item after it.
func (c *converter) declareAll() *yaml.Node {
	groups := yamlout.Map()
	for _, g := range c.groups {
		before := len(c.result.Untranslated)
		when := c.when(g.file, g.node, "when", g.field)
		groupIsSound, fields, preface := len(c.result.Untranslated) == before, yamlout.Map(), ""
		for _, i := range g.items {
			before := len(c.result.Untranslated)
			if i.isDecoration() {
				preface += strings.TrimSpace(i.get("title")+"\n"+i.get("help_text")) + "\n\n"
			} else if !c.isInlined(i) {
				yamlout.Set(fields, i.field, c.declare(i, preface))
				preface = ""
			}
			if c.result.Items++; groupIsSound && len(c.result.Untranslated) == before {
				c.result.Translated++
			}
		}
		description := strings.TrimSpace(scalarOf(g.node, "description") + "\n\n" + preface)
		yamlout.Set(groups, g.field, yamlout.Map("title", c.help(scalarOf(g.node, "title")), "description", c.help(description), "when", when, "fields", fields))
	}
	return groups
}

// help cannot hold expressions, and decides nothing.
func (c *converter) help(text string) string {
	if strings.Contains(text, opening) {
		c.note("titles and help texts keep their templates as text: search app.yaml for " + opening)
	}
	return text
}
