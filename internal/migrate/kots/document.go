package kots

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// A document is one YAML document of the release.
type document struct {
	file string
	node *yaml.Node
}

func (d document) is(group, kind string) bool {
	return strings.HasPrefix(scalarOf(d.node, "apiVersion"), group+"/") && scalarOf(d.node, "kind") == kind
}

// isPreflight also knows the group that Troubleshoot had at first.
func (d document) isPreflight() bool {
	return d.is("troubleshoot.sh", "Preflight") || d.is("troubleshoot.replicated.com", "Preflight")
}

// group returns the document's apiVersion up to any slash.
func (d document) group() string {
	group, _, _ := strings.Cut(scalarOf(d.node, "apiVersion"), "/")
	return group
}

// isForKOTS reports whether KOTS or one of its companions reads the document, and never applies it.
func (d document) isForKOTS() bool {
	group := d.group()
	return slices.Contains([]string{"kots.io", "app.k8s.io", "troubleshoot.sh"}, group) ||
		strings.HasSuffix(group, "replicated.com") ||
		strings.HasSuffix(group, "kurl.sh") ||
		d.is("velero.io", "Backup")
}

func (d document) name() string { return scalarOf(yamlout.Get(d.node, "metadata"), "name") }

func (d document) spec() *yaml.Node { return yamlout.Get(d.node, "spec") }

// readAll returns the documents of the release's YAML files, apart from those within charts and hidden folders.
func (c *converter) readAll() (documents []document, err error) {
	err = fs.WalkDir(c.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || isChart(c.Files, name)):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml":
			return nil
		}
		data, err := fs.ReadFile(c.Files, name)
		if err != nil {
			return err
		}
		found, err := parseFile(name, data)
		for _, d := range found {
			if d.node.Kind == yaml.MappingNode {
				documents = append(documents, d)
			} else {
				c.reportShapeless(d)
			}
		}
		if err != nil {
			c.reportUnparsed(name, data, err)
		}
		return nil
	})
	return documents, err
}

// reportShapeless reports a document that is a text or a list. If it is a template, KOTS would install what that comes to.
func (c *converter) reportShapeless(d document) {
	if strings.Contains(d.node.Value, opening) {
		c.untranslated(d.file, d.node, "", errors.New("all of this document is one template: convert it by hand"))
		return
	}
	c.drop(d.file, d.node, "", "this document is no map, so it is no object")
}

func (c *converter) reportUnparsed(name string, data []byte, err error) {
	if bytes.Contains(data, []byte("apiVersion: troubleshoot.sh/")) {
		c.drop(name, &yaml.Node{Line: 1}, "", "this file of Troubleshoot's is YAML only after its templates have run")
		return
	}
	var problems problem.List
	problems.AddError(problem.Position{}, "", err)
	at := &yaml.Node{Line: max(problems[0].Line, 1)}
	c.untranslated(name, at, "", errors.New("the file is YAML only after its templates have run, or not at all: convert it by hand"))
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
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return documents, err
		}
		if root := node.Content[0]; root.Tag != "!!null" {
			documents = append(documents, document{file: name, node: withoutAliases(root)})
		}
	}
}

// withoutAliases copies a tree, since parts of it go into other files than their anchors.
func withoutAliases(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return withoutAliases(n.Alias)
	}
	copied := *n
	copied.Anchor = ""
	copied.Content = nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, withoutAliases(child))
	}
	return &copied
}

func itemsOf(m *yaml.Node, key string) []*yaml.Node {
	if list := yamlout.Get(m, key); list != nil && list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return nil
}
