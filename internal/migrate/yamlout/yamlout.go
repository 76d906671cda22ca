// Package yamlout builds the YAML files that importers write. People go on to edit them, so keys stay in the order given.
package yamlout

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Map returns a map of pairs of a key and a value; see Set.
func Map(pairs ...any) *yaml.Node {
	m := &yaml.Node{Kind: yaml.MappingNode}
	for i := 0; i < len(pairs); i += 2 {
		Set(m, pairs[i].(string), pairs[i+1])
	}
	return m
}

// List returns a list of the items.
func List(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// Flow is Map on one line.
func Flow(pairs ...any) *yaml.Node {
	m := Map(pairs...)
	m.Style = yaml.FlowStyle
	return m
}

// Set appends a key, unless its value is nil, false, "" or an empty list of strings. Give those as a Node to keep them.
func Set(m *yaml.Node, key string, value any) {
	node, isNode := value.(*yaml.Node)
	list, isList := value.([]string)
	if value == nil || value == false || value == "" || isNode && node == nil || isList && len(list) == 0 {
		return
	}
	m.Content = append(m.Content, Node(key), Node(value))
}

// Node returns a value as a node. Text that YAML 1.1 would read as something else is quoted.
func Node(value any) *yaml.Node {
	if node, ok := value.(*yaml.Node); ok {
		return node
	}
	node := &yaml.Node{}
	_ = node.Encode(value) // Only plain data is given.
	if list, ok := value.([]string); ok && len(strings.Join(list, "")) < 80 {
		node.Style = yaml.FlowStyle
	}
	return node
}

// Get returns the value of a map's key, or nil.
func Get(m *yaml.Node, key string) *yaml.Node {
	for i := 0; m != nil && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			return m.Content[i+1]
		}
	}
	return nil
}

// Escape keeps Lanyard from reading an expression in text.
func Escape(text string) string { return strings.ReplaceAll(text, "${{", "$${{") }

// Marshal writes documents as one stream.
func Marshal(documents ...*yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	var err error
	for _, document := range documents {
		err = errors.Join(err, encoder.Encode(document))
	}
	err = errors.Join(err, encoder.Close())
	return text.Bytes(), err
}
