// Package kots converts a KOTS release into an Application and an Installation.
//
// Templates are parsed with Go's own parser and translated to CEL. What has no
// translation goes on the Application's todo list, which keeps it from validating.
package kots

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// Input is a KOTS release.
type Input struct {
	Files fs.FS
	// Folder is how messages name Files.
	Folder string
	// Charts, if set, is searched for the charts that Files lacks. In a vendor's repository they lie beside the release.
	Charts fs.FS
	// Values is a ConfigValues file, named ValuesFile. It may be nil.
	Values     []byte
	ValuesFile string
	// Licence is the customer's, named LicenceFile. It may be nil.
	Licence     []byte
	LicenceFile string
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
	// NotCarried has each key and each document that the result lacks, and works without.
	NotCarried problem.List `json:"notCarried"`
	Notes      []string     `json:"notes"`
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
	// readFromLicence has the names of the licence's fields that templates read.
	readFromLicence map[string]bool

	// about is the KOTS Application, or the zero document. linksFrom is the root of the Kubernetes Application, or nil.
	about     document
	linksFrom *yaml.Node
	// builders are the files for images.renderWith.
	builders []string
	// chartDefaults are the values of the chart whose HelmChart is being translated, or nil.
	chartDefaults manifest.Map
	// fileVariables has the template variables of each file so far, since KOTS runs a file as one template.
	fileVariables map[string]map[string]*term
}

// Convert fails only where there is nothing to convert, or the values cannot be read.
func Convert(in Input) (*Result, error) {
	c := &converter{
		Input:           in,
		items:           map[string]*item{},
		secretInLicence: map[string]bool{},
		readFromLicence: map[string]bool{},
		result:          Result{Files: map[string][]byte{}, Untranslated: problem.List{}, NotCarried: problem.List{}, Notes: []string{}},
		fileVariables:   map[string]map[string]*term{},
	}
	documents, err := c.readAll()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(documents, func(d document) bool { return strings.HasPrefix(scalarOf(d.node, "apiVersion"), "kots.io/") }) {
		notARelease := problem.New(problem.Position{File: in.Folder}, "",
			"has no kots.io Config, HelmChart or Application", "name the folder of a KOTS release")
		return nil, errors.Join(c.result.Untranslated.Err(), notARelease)
	}
	if c.values, err = c.readValues(); err != nil {
		return nil, err
	}
	licence, err := c.readLicence()
	if err != nil {
		return nil, err
	}

	c.about = findApplication(documents, "kots.io")
	c.linksFrom = findApplication(documents, "app.k8s.io").node
	c.Name = cmp.Or(c.Name, label(c.about.name()), "app")
	c.Namespace = cmp.Or(c.Namespace, sharedNamespace(documents), c.Name)
	c.reportDropped(documents)

	c.findItems(documents)
	c.findSecretsInLicence()
	fields := c.declareAll()
	components := c.components(documents)
	settings := c.settings()
	rest := yamlout.Map(
		"components", components,
		"checks", c.checks(documents),
		"statusInformers", c.statusInformers(),
		"links", c.links(documents),
		"images", c.images(),
	)
	c.declareAdded(fields, rest)
	yamlout.Set(settings, licenceGroup, c.licenceSettings(licence, fields))
	return &c.result, c.write(fields, rest, settings)
}

// write makes the two files. rest has the keys of the Application that follow its config.
func (c *converter) write(fields, rest, settings *yaml.Node) (err error) {
	var todo []string
	c.result.Untranslated = c.result.Untranslated.Sorted()
	for _, p := range c.result.Untranslated {
		todo = append(todo, p.String())
	}
	app := yamlout.Map(
		"apiVersion", config.APIVersion,
		"kind", "Application",
		"name", c.Name,
		"version", "0.1.0",
		"title", scalarOf(c.about.spec(), "title"),
		"todo", todo,
		"icon", c.icon(),
		"releaseNotes", scalarOf(c.about.spec(), "releaseNotes"),
		"upgrade", c.upgrade(),
		"config", fields,
	)
	app.Content = append(app.Content, rest.Content...)
	c.result.NotCarried = c.result.NotCarried.Sorted()
	if c.result.Files["app.yaml"], err = yamlout.Marshal(app); err != nil {
		return err
	}
	c.result.Files["install.yaml"], err = yamlout.Marshal(yamlout.Map(
		"apiVersion", config.APIVersion,
		"kind", "Installation",
		"name", c.Name,
		"namespace", c.Namespace,
		"application", "./app.yaml",
		"config", settings,
	))
	return err
}

// label turns any text into a valid name of an installation or a component.
func label(name string) string {
	name = strings.ReplaceAll(notInIdentifier().ReplaceAllString(strings.ToLower(name), "-"), "_", "-")
	return strings.Trim(name[:min(len(name), 53)], "-")
}

func (c *converter) untranslated(file string, at *yaml.Node, subject string, why error) {
	position := problem.Position{File: path.Join(c.Folder, file)}
	if at != nil {
		position.Line = at.Line
		position.Column = max(at.Column, 1)
	}
	c.result.Untranslated.Add(position, subject, why.Error(), "")
}

func (c *converter) note(text string) {
	if !slices.Contains(c.result.Notes, text) {
		c.result.Notes = append(c.result.Notes, text)
	}
}

func (c *converter) findItems(documents []document) {
	for _, d := range documents {
		if !d.is("kots.io", "Config") {
			continue
		}
		for _, node := range itemsOf(d.spec(), "groups") {
			c.addGroup(d.file, node)
		}
	}
}

func (c *converter) addGroup(file string, node *yaml.Node) {
	taken := []string{detectedGroup, licenceGroup, randomGroup}
	for _, other := range c.groups {
		taken = append(taken, other.field)
	}
	g := &group{node: node, file: file, field: unusedIdentifier(scalarOf(node, "name"), taken)}
	c.groups = append(c.groups, g)

	var fields []string
	for _, itemNode := range itemsOf(node, "items") {
		i := &item{node: itemNode, file: file, group: g}
		i.name = i.get("name")
		i.kind = cmp.Or(i.get("type"), "text")
		i.field = unusedIdentifier(i.name, fields)
		i.generate = c.generatorOf(i)
		i.holdsKey = c.holdsPrivateKey(i)
		fields = append(fields, i.field)
		g.items = append(g.items, i)
		c.items[i.name] = i
	}
}

func unusedIdentifier(name string, taken []string) string {
	field := identifier(name)
	for slices.Contains(taken, field) {
		field += "_"
	}
	return field
}

// declareAll returns the Application's config. It puts each label and heading into the help of the item after it.
func (c *converter) declareAll() *yaml.Node {
	groups := yamlout.Map()
	for _, g := range c.groups {
		before := len(c.result.Untranslated)
		when := c.when(g.file, g.node, "when", g.field)
		whenIsTranslated := len(c.result.Untranslated) == before
		fields := yamlout.Map()
		preface := ""
		for _, i := range g.items {
			before := len(c.result.Untranslated)
			if i.isDecoration() {
				preface += strings.TrimSpace(i.get("title")+"\n"+i.get("help_text")) + "\n\n"
			} else if !c.isInlined(i) {
				yamlout.Set(fields, i.field, c.declare(i, preface))
				preface = ""
			}
			c.dropIneffective(i)
			c.result.Items++
			if whenIsTranslated && len(c.result.Untranslated) == before {
				c.result.Translated++
			}
		}
		description := strings.TrimSpace(scalarOf(g.node, "description") + "\n\n" + preface)
		yamlout.Set(groups, g.field, yamlout.Map(
			"title", c.help(scalarOf(g.node, "title")),
			"description", c.help(description),
			"when", when,
			"fields", fields,
		))
	}
	return groups
}

// help returns a title or a help text as it is. Lanyard's cannot hold expressions, and no output depends on them, so a note is enough.
func (c *converter) help(text string) string {
	if strings.Contains(text, opening) {
		c.note("titles and help texts keep their templates as text: search app.yaml for " + opening)
	}
	return text
}
