// Package trace compares the renders of one component, and explains every
// difference between them: as a credential, a checksum, or a value that the
// chart made up. It leaves its findings in the first render's objects, as leaves
// of type *Value and *Checksum.
package trace

import (
	"reflect"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// A Value is a string that holds a credential or a chart-made value.
type Value struct {
	Segments []recipe.Segment
	// Fault, if set, is why the value cannot be delivered. A patch may still remove it.
	Fault *problem.Problem
	// NotText says that the segments give the JSON of a number or a boolean.
	NotText bool
}

// A Checksum is an annotation or label that varies with credentials or chart-made values.
type Checksum struct{ Length int }

// A ChartMade is one value that the chart made up in the first render.
type ChartMade struct {
	// Key is where it is kept, in the component's Secret of chart-made values.
	Key    string
	Object string
	Path   string
	Value  string
	// Pinned is the text around the same place in a pinned render. It is empty for a value that the chart has looked up.
	Pinned string
	Use    Use
}

// Input is the renders of one component.
type Input struct {
	// First and Second have the markers of their rounds. An object that is in both lists is not compared.
	First, Second []*manifest.Object
	Tables        [2]*marker.Table
	// Again renders once more. With no field, it uses the first round's markers with the second render's time and random text.
	// With a field, only that field has the second round's markers, and the time is the first render's.
	Again func(field string) ([]*manifest.Object, error)
	// MarkedTexts are the texts with the first round's markers that were passed to the component.
	MarkedTexts []string
	// ChartMadeSecret names the Secret that keeps the component's chart-made values.
	ChartMadeSecret string
}

// Findings are what Trace has found besides the leaves that it has replaced.
type Findings struct {
	ChartMade []ChartMade
	// Leaves has what has taken the place of each leaf that is no plain text any more.
	Leaves map[Spot]any
}

// A Spot is a leaf of an object, in a form that is the same in every render of a component.
type Spot struct{ source, kind, name, path string }

// SpotOf returns the spot at a path in an object of the second render.
func SpotOf(o *manifest.Object, path manifest.Path) Spot {
	name := o.Name()
	if match := hashedName().FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	return Spot{source: o.Source, kind: o.Kind(), name: name, path: path.String()}
}

// Trace explains the differences. Its error is a problem.List, or that of a further render.
func Trace(in Input) (Findings, error) {
	t := &tracer{Input: in, leaves: map[Spot]any{}, extraRenders: map[extraRender][]*manifest.Object{}, keyUses: map[string]int{}}
	haveSameKind := func(a, b *manifest.Object) bool { return a.Kind() == b.Kind() }
	if !slices.EqualFunc(in.First, in.Second, haveSameKind) {
		return Findings{}, problem.New(problem.Position{}, strings.Join(t.fields(), ", "),
			"the set of objects depends on a credential's content, or on chance", branchRemedy)
	}
	t.alignHashedNames()
	for i, first := range in.First {
		second := in.Second[i]
		if first == second {
			continue
		}
		t.fail(first.ParseFully())
		t.fail(second.ParseFully())
		t.compare(first.Content, second.Content, rootOf(i, first, second))
	}
	if t.err != nil {
		return Findings{}, t.err
	}
	return Findings{ChartMade: t.chartMade, Leaves: t.leaves}, t.causes.List().Err()
}

const branchRemedy = "declare the value's shape with the field's pattern, minLength or maxLength; " +
	"or set the values that select this branch yourself, or use the chart's option for an existing Secret with secretName()"

type tracer struct {
	Input
	extraRenders map[extraRender][]*manifest.Object
	chartMade    []ChartMade
	// keyUses counts the chart-made values that have asked for each key.
	keyUses map[string]int
	leaves  map[Spot]any
	causes  problem.Causes
	// err is the first failure to render or to parse.
	err error
}

func (t *tracer) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// compare walks a tree of the first render beside that of the second. It
// returns the first, in which each leaf that differs is replaced by its explanation.
func (t *tracer) compare(first, second any, at place) any {
	switch first := first.(type) {
	case manifest.Map:
		other, _ := second.(manifest.Map)
		keys := manifest.SortedKeys(first)
		if !slices.Equal(keys, manifest.SortedKeys(other)) {
			t.reportShape(first, at)
			break
		}
		for _, key := range keys {
			first[key] = t.compare(first[key], other[key], at.key(key))
		}
	case []any:
		other, _ := second.([]any)
		if len(first) != len(other) {
			t.reportShape(first, at)
			break
		}
		for i, item := range first {
			first[i] = t.compare(item, other[i], at.item(i, item))
		}
	default:
		if !reflect.DeepEqual(first, second) {
			explained := t.explainLeaf(first, second, at)
			t.leaves[SpotOf(t.Second[at.index], at.path)] = explained
			return explained
		}
	}
	return first
}

// reportShape reports a map whose keys, or a list whose length, differ between the renders.
func (t *tracer) reportShape(first any, at place) {
	table := t.Tables[marker.First]
	reason := "its shape depends on a credential's content, or on chance"
	keys := manifest.SortedKeys(manifest.Get[manifest.Map](first))
	if table.Holds(strings.Join(keys, " ")) {
		reason = "a credential, or text with a line break, {{ or $(, is used as a key"
	}
	where := at.objectName + " at " + table.Scrub(at.path.String())
	t.causes.Add(where, problem.Problem{Field: t.blame(first, at), Message: reason, Remedy: branchRemedy})
}

// fields returns the paths of the fields whose markers the component was given.
func (t *tracer) fields() []string {
	fields := recipe.Fields(t.Tables[marker.First].Split(strings.Join(t.MarkedTexts, " ")))
	slices.Sort(fields)
	return fields
}

// mostBlamed bounds the renders spent on wording one error.
const mostBlamed = 24

// blame names the fields that the value at a place depends on, which it finds by changing one at a time.
// Where that does not tell, it names them all.
func (t *tracer) blame(first any, at place) string {
	fields := t.fields()
	if len(fields) < 2 || len(fields) > mostBlamed {
		return strings.Join(fields, ", ")
	}
	var blamed []string
	for _, field := range fields {
		if !reflect.DeepEqual(first, t.valueIn(extraRender{field: field}, at)) {
			blamed = append(blamed, field)
		}
	}
	if len(blamed) == 0 {
		blamed = fields
	}
	return strings.Join(blamed, ", ")
}
