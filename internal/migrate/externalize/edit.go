// Package externalize replaces single values in a YAML or JSON file, and leaves every other byte as it is.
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

// Replace checks each edit by parsing the result, and fails rather than change anything else.
func Replace(data []byte, replacements []Replacement) ([]byte, error) {
	text, encode, err := decode(data)
	if err != nil {
		return nil, err
	}
	// From the end, so that the positions still to come stay good.
	for _, r := range slices.SortedFunc(slices.Values(replacements), func(a, b Replacement) int {
		return cmp.Or(b.At.Line-a.At.Line, b.At.Column-a.At.Column)
	}) {
		if text, err = replace(text, r); err != nil {
			return nil, problem.New(r.At, r.Field, "cannot be edited in place: "+err.Error(), "give the field a value of its own, with no anchor or alias, and try again")
		}
	}
	return encode(text)
}

// decode keeps a byte order mark out of the text, and has encode put it back.
func decode(data []byte) (text string, encode func(string) ([]byte, error), err error) {
	encoding := unicode.UTF8
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\ufeff")):
		encoding = unicode.UTF8BOM
	}
	text, err = encoding.NewDecoder().String(string(data))
	return text, func(text string) ([]byte, error) { return encoding.NewEncoder().Bytes([]byte(text)) }, err
}

// valueEnd matches where a value may end: before a comment, a line break, or the punctuation of a flow collection.
var valueEnd = regexp.MustCompile(`[ \t]*(?:[ \t]#|\r?\n|[,\]}]|$)|[\]}"'],?`)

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
	start, written := offsetOf(text, r.At), write(r.Value, json.Valid([]byte(text)))
	for _, end := range possibleEnds(text, start) {
		// What follows the end may look like a comment, and be the value's tail.
		isEnd := parsesAs(text[:end]+leadingComments.ReplaceAllString(text[end:], ""), root.Value())
		if !isEnd || !parsesAs(text[:start]+written+text[end:], want) {
			continue
		}
		if edited := text[:start] + written + commentsIn(text[start:end], old[0]) + text[end:]; parsesAs(edited, want) {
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
func commentsIn(replaced string, old *yamldoc.Node) (kept string) {
	for _, match := range comment.FindAllStringSubmatch(replaced, -1) {
		if found := strings.TrimSpace(match[1]); strings.Contains(replaced, "\n") && !holdsText(old, strings.TrimRight(found, `"'},`)) {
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

func offsetOf(text string, at problem.Position) int {
	lines := strings.SplitAfter(text, "\n")
	line := []rune(lines[min(at.Line, len(lines))-1])
	return len(strings.Join(lines[:min(at.Line, len(lines))-1], "")) + len(string(line[:min(at.Column-1, len(line))]))
}

func write(value map[string]any, asJSON bool) string {
	text, _ := json.Marshal(value) // It is maps of strings.
	if !asJSON {
		node := yamlout.Node(value)
		node.Style = yaml.FlowStyle
		text, _ = yamlout.Marshal(node)
	}
	return strings.TrimSpace(string(text))
}
