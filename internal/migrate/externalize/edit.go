package externalize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/yamldoc"
	"github.com/lanyard-dev/lanyard/internal/migrate/yamlout"
)

// A Replacement is a new value for the one at a position.
type Replacement struct {
	At    problem.Position
	Field string
	Value map[string]any
}

// Replace makes the replacements in a YAML or JSON file. It parses the result of each, and fails if anything else has changed.
func Replace(data []byte, replacements []Replacement) ([]byte, error) {
	fileEncoding := encodingOf(data)
	text, err := fileEncoding.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	// Editing from the end keeps the positions of the remaining replacements valid.
	lastFirst := slices.SortedFunc(slices.Values(replacements), func(a, b Replacement) int {
		return cmp.Or(b.At.Line-a.At.Line, b.At.Column-a.At.Column)
	})
	for _, r := range lastFirst {
		text, err = replace(text, r)
		if err != nil {
			return nil, problem.New(r.At, r.Field, "cannot be edited in place: "+err.Error(),
				"give the field a value of its own, with no anchor or alias, and try again")
		}
	}
	return fileEncoding.NewEncoder().Bytes([]byte(text))
}

// encodingOf goes by the byte order mark, which the decoder takes off and the encoder puts back.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	}
	return unicode.UTF8
}

// valueEnd matches where a value may end: before a comment, a line break, or the punctuation of a flow collection.
var valueEnd = regexp.MustCompile(`[ \t]*(?:[ \t]#|\r?\n|[,\]}]|$)|[\]}"'],?`)

// replace makes one replacement. The parser says where a value starts but not where it ends, so each possible end is tried.
func replace(text string, r Replacement) (string, error) {
	root, err := yamldoc.Parse("", []byte(text))
	if err != nil {
		return "", err
	}
	var old []*yamldoc.Node
	want := replaced(root, r, &old)
	if len(old) != 1 {
		return "", errors.New("its value is shared by an anchor")
	}
	start := offsetOf(text, r.At)
	written := write(r.Value, json.Valid([]byte(text)))
	for _, end := range possibleEnds(text, start) {
		// What follows the end may look like a comment, and be the value's tail.
		isEnd := parsesAs(text[:end]+leadingComments.ReplaceAllString(text[end:], ""), root.Value())
		if !isEnd || !parsesAs(text[:start]+written+text[end:], want) {
			continue
		}
		edited := text[:start] + written + commentsIn(text[start:end], old[0]) + text[end:]
		if parsesAs(edited, want) {
			return edited, nil
		}
	}
	return "", errors.New("no edit leaves the rest of the file as it is")
}

func possibleEnds(text string, start int) (ends []int) {
	for _, match := range valueEnd.FindAllStringIndex(text[start:], -1) {
		ends = append(ends, start+match[0], min(start+match[0]+1, len(text)))
	}
	return slices.Compact(ends)
}

var leadingComments = regexp.MustCompile(`^(\s*#[^\r\n]*)+`)

func parsesAs(text string, want any) bool {
	got, err := yamldoc.Parse("", []byte(text))
	return err == nil && reflect.DeepEqual(got.Value(), want)
}

func holdsText(n *yamldoc.Node, text string) bool {
	return strings.Contains(n.Text(), text) || slices.ContainsFunc(n.Entries(), func(e yamldoc.Entry) bool { return holdsText(e.Value, text) })
}

var comment = regexp.MustCompile(`(?m)(?:^|[ \t])(#[^\r\n]*)`)

// commentsIn returns the comments within a replaced block, to follow its replacement.
func commentsIn(replaced string, old *yamldoc.Node) string {
	if !strings.Contains(replaced, "\n") {
		return ""
	}
	var kept string
	for _, match := range comment.FindAllStringSubmatch(replaced, -1) {
		found := strings.TrimSpace(match[1])
		// What looks like a comment may be a part of the credential, which must not stay in the file.
		if !holdsText(old, strings.TrimRight(found, `"'},`)) {
			kept += " " + found
		}
	}
	return kept
}

// replaced returns the document's value with the replacement made, and gathers the nodes that it replaces.
func replaced(n *yamldoc.Node, r Replacement, old *[]*yamldoc.Node) any {
	if at := n.At(); at.Line == r.At.Line && at.Column == r.At.Column {
		*old = append(*old, n)
		return r.Value
	}
	value := n.Value()
	for i, item := range n.Items() {
		value.([]any)[i] = replaced(item, r, old)
	}
	for _, entry := range n.Entries() {
		value.(map[string]any)[entry.Key] = replaced(entry.Value, r, old)
	}
	return value
}

// offsetOf turns a line and a column, which counts characters, into an offset in bytes.
func offsetOf(text string, at problem.Position) int {
	lines := strings.SplitAfter(text, "\n")
	index := min(at.Line, len(lines)) - 1
	linesBefore := strings.Join(lines[:index], "")
	line := []rune(lines[index])
	charactersBefore := line[:min(at.Column-1, len(line))]
	return len(linesBefore) + len(string(charactersBefore))
}

// write returns a value on one line, in the file's own syntax.
func write(value map[string]any, asJSON bool) string {
	text, _ := json.Marshal(value) // It is maps of strings.
	if !asJSON {
		node := yamlout.Node(value)
		node.Style = yaml.FlowStyle
		text, _ = yamlout.Marshal(node)
	}
	return strings.TrimSpace(string(text))
}
