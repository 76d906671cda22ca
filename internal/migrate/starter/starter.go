// Package starter writes the commented Installation that an operator starts from.
package starter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
)

// Options are the head of a new Installation.
type Options struct {
	// Name defaults to the application's, and Namespace to Name.
	Name, Namespace string
	// Application and Schema are paths from the new file. Schema may be empty.
	Application, Schema string
}

// Installation returns a commented Installation for an Application. Fields that
// must be set are left to be filled in, and the others are commented out.
func Installation(app *config.Application, options Options) []byte {
	t := &template{}
	name := cmp.Or(options.Name, app.Name)
	if options.Schema != "" {
		t.comment(0, "yaml-language-server: $schema="+options.Schema)
	}
	fmt.Fprintf(&t.text, "apiVersion: %s\nkind: Installation\nname: %s\nnamespace: %s\napplication: %s\nconfig:\n",
		config.APIVersion, scalar(name), scalar(cmp.Or(options.Namespace, name)), scalar(options.Application))
	t.fields(app.Config, 1, name, true)
	return []byte(t.text.String())
}

// A template is the text of the new file. Its methods take the depth of indentation, and write a line that is not active as a comment.
type template struct {
	text strings.Builder
}

func (t *template) line(depth int, active bool, text string) {
	if !active {
		text = "# " + text
	}
	t.text.WriteString(strings.TrimRight(strings.Repeat("  ", depth)+text, " ") + "\n")
}

// comment keeps each line of a vendor's text within a comment.
func (t *template) comment(depth int, text string) {
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(bind.LineBreaks, r) }) {
		t.line(depth, false, line)
	}
}

func (t *template) fields(fields config.Fields, depth int, prefix string, active bool) {
	shown := slices.DeleteFunc(slices.Clone(fields), func(f *config.Field) bool { return f.Hidden && !mustBeSet(f) })
	for i, f := range shown {
		if i > 0 {
			t.text.WriteString("\n")
		}
		t.comment(depth, help(f))
		name := prefix + "-" + kebab(f.Name)
		needed := active && mustBeSet(f)
		switch {
		case f.Type == config.TypeGroup:
			// An empty group is harmless, and spares the user a line to uncomment.
			t.line(depth, true, f.Name+":")
			t.fields(f.Fields, depth+1, name, active && f.When == "")
		case f.IsCredential():
			for i, source := range f.AllowedSources() {
				if example := exampleSource(f, source, name); example != "" {
					t.line(depth, needed && i == 0, f.Name+": "+example)
				}
			}
		case needed:
			if f.Type == config.TypeArray || f.Type == config.TypeMap {
				t.comment(depth, "Write it like "+exampleValue(f, name))
			}
			t.line(depth, true, f.Name+":")
		default:
			t.line(depth, false, f.Name+": "+exampleValue(f, name))
		}
	}
}

// mustBeSet reports whether every Installation has to set the field, or one within it.
func mustBeSet(f *config.Field) bool {
	if f.When != "" || f.Default != nil {
		return false
	}
	return f.Required && f.Type != config.TypeGroup || slices.ContainsFunc(f.Fields, mustBeSet)
}

func help(f *config.Field) string {
	var facts []string
	switch {
	case f.When != "" && f.Required && f.Default == nil:
		facts = append(facts, "Required when "+f.When+".")
	case f.When != "":
		facts = append(facts, "Used when "+f.When+".")
	case f.Required && f.Default == nil:
		facts = append(facts, "Required.")
	}
	if len(f.Enum) > 0 {
		choices := make([]string, len(f.Enum))
		for i, choice := range f.Enum {
			choices[i] = choice.Text()
		}
		facts = append(facts, "One of: "+strings.Join(choices, ", ")+".")
	}
	if f.Format != "" {
		facts = append(facts, "Format: "+f.Format+".")
	}
	if len(f.Examples) > 0 {
		facts = append(facts, "For example: "+flow(f.Examples[0]))
	}
	if f.Default != nil && (f.IsCredential() || expr.HasExpression(f.Default)) {
		facts = append(facts, "The default is "+flow(f.Default)+".")
	}
	if f.IsCredential() {
		facts = append(facts, "Keep one line.")
	}
	title := f.Title
	if title != "" && f.Description != "" {
		title += ": "
	}
	return title + strings.TrimSpace(f.Description) + "\n" + strings.Join(facts, " ")
}

func exampleValue(f *config.Field, name string) string {
	switch {
	case f.IsCredential():
		return exampleSource(f, f.AllowedSources()[0], name)
	case f.Default != nil && !expr.HasExpression(f.Default):
		return flow(f.Default)
	case f.Type == config.TypeArray:
		return "[" + exampleValue(f.Item(), name) + "]"
	case f.Type == config.TypeMap:
		return "{name: " + exampleValue(f.Item(), name) + "}"
	case f.Type == config.TypeGroup:
		entries := make([]string, len(f.Fields))
		for i, member := range f.Fields {
			entries[i] = member.Name + ": " + exampleValue(member, name+"-"+kebab(member.Name))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	case len(f.Enum) > 0:
		return flow(f.Enum[0])
	case f.Type == config.TypeInteger, f.Type == config.TypeNumber:
		return "0"
	case f.Type == config.TypeBoolean:
		return "false"
	}
	return `""`
}

// exampleSource shows how a credential is taken from a source. It is empty for a rare source, unless that is the field's first.
func exampleSource(f *config.Field, source config.SourceKind, name string) string {
	if isRare(f, source) && source != f.AllowedSources()[0] {
		return ""
	}
	parts := slices.DeleteFunc(slices.Clone(f.PartNames()), func(part string) bool {
		return part == "ca" && f.Type == config.TypeTLS || part == "dockerconfigjson"
	})
	byPart := func(value func(part string) string) string {
		if len(parts) == 0 {
			return value("")
		}
		entries := make([]string, len(parts))
		for i, part := range parts {
			entries[i] = part + ": " + value("-"+kebab(part))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	body := map[config.SourceKind]string{
		config.SourceSecretRef:         "{name: " + name + "}",
		config.SourceExternalSecret:    "{secretStoreRef: {name: my-store}, key: " + name + "}",
		config.SourceCertificate:       "{issuerRef: {name: my-issuer, kind: ClusterIssuer}}",
		config.SourceStoreRef:          "{store: my-store, name: " + name + "}",
		config.SourceServiceAccountRef: "{name: " + name + "}",
		config.SourceWorkloadIdentity:  `{aws: {roleArn: ""}}`,
		config.SourceGenerate:          "{}",
		config.SourceFromEnv:           byPart(func(part string) string { return strings.ToUpper(strings.ReplaceAll(name+part, "-", "_")) }),
		config.SourceFromFile:          byPart(func(part string) string { return "./" + name + part }),
		config.SourceValue:             byPart(func(string) string { return `""` }),
	}[source]
	if source == config.SourceSecretRef && len(parts) == 0 {
		body = "{name: " + name + ", key: value}"
	}
	return fmt.Sprintf("{%s: %s}", source, body)
}

// isRare reports whether so few would use a source for the field that its example would only lengthen the file.
func isRare(f *config.Field, source config.SourceKind) bool {
	switch {
	case source.IsAccount():
		return len(f.Parts) == 0 && len(f.Sources) == 0
	case source == config.SourceFromFile:
		return f.Type != config.TypeTLS
	}
	return source == config.SourceStoreRef
}

var (
	capital     = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	plainScalar = regexp.MustCompile(`^[A-Za-z./][\w./-]*$`)
)

func kebab(name string) string {
	return strings.Trim(strings.ToLower(strings.ReplaceAll(capital.ReplaceAllString(name, "$1-$2"), "_", "-")), "-")
}

func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	quoted, _ := json.Marshal(text) // Any string can be.
	return string(quoted)
}

// flow writes a node on one line.
func flow(n *config.Node) string {
	var members []string
	for _, entry := range n.Entries() {
		members = append(members, scalar(entry.Key)+": "+flow(entry.Value))
	}
	for _, item := range n.Items() {
		members = append(members, flow(item))
	}
	switch n.Value().(type) {
	case map[string]any:
		return "{" + strings.Join(members, ", ") + "}"
	case []any:
		return "[" + strings.Join(members, ", ") + "]"
	case string:
		return scalar(n.Text())
	}
	return n.Text()
}
