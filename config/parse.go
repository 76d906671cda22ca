package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
)

// ParseApplication reads an Application from YAML or JSON. The file's name is used in messages.
// Beside an error it returns whatever it could read, so that further problems can be reported too.
func ParseApplication(file string, data []byte) (*Application, error) {
	return parse[Application](file, data, "Application")
}

// ParseInstallation reads an Installation as ParseApplication reads an Application.
func ParseInstallation(file string, data []byte) (*Installation, error) {
	return parse[Installation](file, data, "Installation")
}

// ParseField reads the declaration of one field.
func ParseField(name, declaration string) (*Field, error) {
	node, err := ParseNode(name, declaration)
	if err != nil {
		return nil, err
	}
	var problems Problems
	field := &Field{}
	newDecoder(&problems).Decode(node, "", field)
	field.Name = name
	return field, problems.Err()
}

// ParseNode reads a piece of YAML or JSON. The name stands for a file in messages.
func ParseNode(name, text string) (*Node, error) {
	return yamldoc.Parse(name, []byte(text))
}

func parse[T any](file string, data []byte, kind string) (*T, error) {
	root, err := yamldoc.Parse(file, data)
	if root == nil {
		return nil, err
	}
	if err := checkHeader(root, kind); err != nil {
		return nil, err
	}
	var problems Problems
	problems.AddError(root.At(), "", err)
	result := new(T)
	newDecoder(&problems).Decode(withoutExtensions(root), "", result)
	return result, problems.Err()
}

// checkHeader stops early on a file of another kind or version, in which every key would be a problem.
func checkHeader(root *Node, kind string) error {
	if root.Kind() != yamldoc.Map {
		return problem.New(root.At(), "", fmt.Sprintf("expected an %s, found %s", kind, root.Kind()),
			fmt.Sprintf("start the file with apiVersion: %s and kind: %s", APIVersion, kind))
	}
	// A kind that is only misspelt is not stopped here, so that the file's other problems are reported with it.
	if found := root.Get("kind").Text(); found != "" && problem.Closest(found, []string{kind}) == "" {
		message := fmt.Sprintf("expected an %s, found kind %q", kind, found)
		return problem.New(root.At("kind"), "kind", message, "name the "+kind+"'s file here")
	}
	if found := root.Get("apiVersion").Text(); found != "" && found != APIVersion {
		return problem.New(root.At("apiVersion"), "apiVersion", fmt.Sprintf("this Lanyard does not read %q", found),
			"write "+APIVersion+", or upgrade Lanyard")
	}
	return nil
}

// withoutExtensions drops the top-level keys that are there for other tools, or only to hold anchors.
func withoutExtensions(root *Node) *Node {
	isExtension := func(e yamldoc.Entry) bool { return e.Key == "$schema" || strings.HasPrefix(e.Key, "x-") }
	entries := slices.DeleteFunc(slices.Clone(root.Entries()), isExtension)
	return yamldoc.FromEntries(entries, root.At())
}

// newDecoder returns a decoder that also knows the two types whose form in a file differs from their form in Go.
func newDecoder(problems *Problems) *yamldoc.Decoder {
	d := &yamldoc.Decoder{Problems: problems}
	d.Custom = func(n *Node, path string, into any) bool {
		switch into := into.(type) {
		case *Settings:
			if d.Expect(n, path, yamldoc.Map) {
				*into = Settings{node: n}
			}
		case *Fields:
			*into = decodeFields(d, n, path)
		default:
			return false
		}
		return true
	}
	return d
}

func decodeFields(d *yamldoc.Decoder, n *Node, path string) Fields {
	if !d.Expect(n, path, yamldoc.Map) {
		return nil
	}
	fields := Fields{}
	for _, entry := range n.Entries() {
		field := &Field{Name: entry.Key}
		fieldPath := yamldoc.Join(path, entry.Key)
		if d.Expect(entry.Value, fieldPath, yamldoc.Map) {
			d.Decode(entry.Value, fieldPath, field)
			fields = append(fields, field)
		}
	}
	return fields
}
