package yamldoc

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Origin, embedded in a struct, remembers where the struct was read from.
type Origin struct{ node *Node }

// At returns the position of the struct, or of the value that path leads to within it.
func (o Origin) At(path ...string) problem.Position { return o.node.At(path...) }

// A Decoder fills structs from nodes by their json tags, and gathers every problem on the way.
type Decoder struct {
	Problems *problem.List
	// Custom may decode a value itself, and reports whether it did. It gets a pointer.
	Custom func(n *Node, path string, into any) bool
	// Discreet keeps unknown keys out of messages: an unquoted password
	// such as {hunter2} is a map with one key.
	Discreet bool
}

// Decode fills the value that into points to. A null leaves it as it is.
func (d *Decoder) Decode(n *Node, path string, into any) {
	if n.Kind() == Null {
		return
	}
	if d.Custom != nil && d.Custom(n, path, into) {
		return
	}
	if node, ok := into.(**Node); ok {
		*node = n
		return
	}
	v := reflect.ValueOf(into).Elem()
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.Decode(n, path, v.Interface())
	case reflect.Struct:
		d.structure(n, path, v)
	case reflect.Slice:
		d.slice(n, path, v)
	case reflect.Map:
		d.mapping(n, path, v)
	default:
		d.scalar(n, path, v)
	}
}

// Expect reports whether n is of that kind, and records a problem if not.
func (d *Decoder) Expect(n *Node, path string, kind Kind) bool {
	if n.Kind() == kind {
		return true
	}
	remedy := map[Kind]string{
		Scalar: "if it is text that starts with { or [, quote it",
		List:   "write it as [a, b]",
		Map:    "write it as {key: value}",
	}
	d.Problems.Add(n.At(), path, fmt.Sprintf("expected %s, found %s", kind, n.Kind()), remedy[kind])
	return false
}

// Unknown records that an entry's key is not among the known ones.
func (d *Decoder) Unknown(entry Entry, path string, known []string) {
	if d.Discreet && problem.Closest(entry.Key, known) == "" {
		d.Problems.Add(entry.At, path, "unknown key", "use one of: "+strings.Join(known, ", ")+"; or, if this is a value, quote it")
		return
	}
	remedy := problem.Suggest(entry.Key, known)
	if outer, inner, dotted := strings.Cut(entry.Key, "."); dotted && slices.Contains(known, outer) {
		remedy = fmt.Sprintf("write it nested, as %s: {%s: …}", outer, inner)
	}
	d.Problems.Add(entry.At, Join(path, entry.Key), "unknown key", remedy)
}

func (d *Decoder) structure(n *Node, path string, v reflect.Value) {
	if !d.Expect(n, path, Map) {
		return
	}
	var known []string
	fields := map[string]reflect.Value{}
	for i := range v.NumField() {
		field := v.Type().Field(i)
		if field.Type == reflect.TypeFor[Origin]() {
			v.Field(i).Set(reflect.ValueOf(Origin{node: n}))
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			known = append(known, name)
			fields[name] = v.Field(i)
		}
	}
	for _, entry := range n.entries {
		if field, ok := fields[entry.Key]; ok {
			d.Decode(entry.Value, Join(path, entry.Key), field.Addr().Interface())
		} else {
			d.Unknown(entry, path, known)
		}
	}
}

func (d *Decoder) slice(n *Node, path string, v reflect.Value) {
	if !d.Expect(n, path, List) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if item.kind == Null {
			d.Problems.Add(item.at, itemPath, "the item is empty", "give it a value, or remove it")
		}
		d.Decode(item, itemPath, v.Index(i).Addr().Interface())
	}
}

func (d *Decoder) mapping(n *Node, path string, v reflect.Value) {
	if !d.Expect(n, path, Map) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.entries {
		value := reflect.New(v.Type().Elem())
		d.Decode(entry.Value, Join(path, entry.Key), value.Interface())
		v.SetMapIndex(reflect.ValueOf(entry.Key).Convert(v.Type().Key()), value.Elem())
	}
}

func (d *Decoder) scalar(n *Node, path string, v reflect.Value) {
	if !d.Expect(n, path, Scalar) {
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.boolean(n, path))
	case reflect.Int, reflect.Int64:
		v.SetInt(d.integer(n, path))
	case reflect.Float64:
		v.SetFloat(d.number(n, path))
	default:
		v.SetString(n.text)
	}
}

func (d *Decoder) boolean(n *Node, path string) bool {
	switch strings.ToLower(n.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		d.Problems.Add(n.at, path, "expected a boolean", "write true or false")
	}
	return false
}

// integer refuses a leading zero, which is octal to one YAML parser and decimal to the next.
func (d *Decoder) integer(n *Node, path string) int64 {
	value, err := strconv.ParseInt(n.text, 10, 64)
	digits := strings.TrimLeft(n.text, "+-")
	hasLeadingZero := len(digits) > 1 && digits[0] == '0'
	if err != nil || hasLeadingZero {
		d.Problems.Add(n.at, path, "expected an integer", "write decimal digits, with no leading zero, separator or unit")
	}
	return value
}

func (d *Decoder) number(n *Node, path string) float64 {
	value, err := strconv.ParseFloat(n.text, 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		d.Problems.Add(n.at, path, "expected a number", "write it like 1.5, with no separator or unit")
		return 0
	}
	return value
}
