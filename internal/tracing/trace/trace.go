// Package trace compares the renders of one component, and explains every
// difference between them: as a credential, a checksum, or a value that the
// chart made up. It leaves its findings in the first render's objects, as leaves
// of type *Value and *Checksum.
package trace

import (
	"fmt"
	"reflect"
	"regexp"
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
}

// Input is the renders of one component.
type Input struct {
	// First and Second have the stand-ins of their rounds. An object that is in both is known to be the same.
	First, Second []*manifest.Object
	Tables        [2]*marker.Table
	// Again renders with the first round's stand-ins once more, at the second's time and with its random text.
	// Given a field, that field has the second round's, and the time is the same.
	Again func(field string) ([]*manifest.Object, error)
	// MarkedTexts are the texts with the first round's markers that were passed to the component.
	MarkedTexts []string
	// ChartMadeSecret names the Secret that keeps the component's chart-made values.
	ChartMadeSecret string
}

// Trace returns the chart-made values. Its error is a problem.List, or that of a further render.
func Trace(in Input) ([]ChartMade, error) {
	t := &tracer{Input: in, renders: map[further][]*manifest.Object{}, drawKeys: map[string]int{}}
	if !slices.EqualFunc(in.First, in.Second, func(a, b *manifest.Object) bool { return a.Kind() == b.Kind() }) {
		return nil, problem.New(problem.Position{}, strings.Join(t.fields(), ", "),
			"the set of objects depends on a credential's content, or on chance", branchRemedy)
	}
	t.alignHashedNames()
	for i, first := range in.First {
		if second := in.Second[i]; first != second {
			t.fail(first.ParseFully())
			t.fail(second.ParseFully())
			site := site{object: first, index: i, name: first.String(), stableName: first.Name()}
			if first.Name() != second.Name() {
				site.name, site.stableName = first.Kind()+" in "+first.Source, first.Source
			}
			t.compare(first.Content, second.Content, site)
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return t.draws, t.problems.Err()
}

const branchRemedy = "Lanyard never sees a credential's value, so a chart cannot branch on it: set the values that select this branch yourself, or use the chart's option for an existing Secret with secretName()"

type tracer struct {
	Input
	renders  map[further][]*manifest.Object
	draws    []ChartMade
	drawKeys map[string]int
	problems problem.List
	err      error
}

func (t *tracer) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// A site is a place in an object, which can be found in any render.
type site struct {
	object           *manifest.Object
	index            int
	name, stableName string
	path             manifest.Path
	// steps are the map keys and list indexes of path.
	steps []any
}

func (s site) key(key string) site {
	s.path, s.steps = s.path.Key(key), append(slices.Clip(s.steps), key)
	return s
}

func (s site) item(index int, item any) site {
	s.path, s.steps = s.path.Item(index, item), append(slices.Clip(s.steps), index)
	return s
}

// A further render is known by the field that it varies, if any.
type further struct {
	field string
	// repeat tells a second such render from the first.
	repeat bool
}

// again returns what is at the site in a further render.
func (t *tracer) again(s site, render further) any {
	objects, done := t.renders[render]
	if !done {
		var err error
		objects, err = t.Again(render.field)
		t.fail(err)
		t.renders[render] = objects
	}
	if s.index >= len(objects) {
		return nil
	}
	t.fail(objects[s.index].ParseFully())
	var value any = objects[s.index].Content
	for _, step := range s.steps {
		list, _ := value.([]any)
		if index, isIndex := step.(int); !isIndex {
			value = manifest.Get[any](value, step.(string))
		} else if value = nil; index < len(list) {
			value = list[index]
		}
	}
	return value
}

func (t *tracer) compare(a, b any, s site) any {
	switch a := a.(type) {
	case manifest.Map:
		other, _ := b.(manifest.Map)
		if !slices.Equal(manifest.SortedKeys(a), manifest.SortedKeys(other)) {
			t.reportShape(a, s)
			break
		}
		for _, key := range manifest.SortedKeys(a) {
			a[key] = t.compare(a[key], other[key], s.key(key))
		}
	case []any:
		other, _ := b.([]any)
		if len(a) != len(other) {
			t.reportShape(a, s)
			break
		}
		for i := range a {
			a[i] = t.compare(a[i], other[i], s.item(i, a[i]))
		}
	default:
		if !reflect.DeepEqual(a, b) {
			return t.leaf(a, b, s)
		}
	}
	return a
}

func (t *tracer) reportShape(a any, s site) {
	what := "its shape depends on a credential's content, or on chance"
	if keys := strings.Join(manifest.SortedKeys(manifest.Get[manifest.Map](a)), " "); t.Tables[marker.First].Holds(keys) {
		what = "a credential, or text with a line break or {{, is used as a key"
	}
	t.problems.Add(problem.Position{}, t.blame(a, s), fmt.Sprintf("%s at %s: %s", s.name, t.Tables[marker.First].Scrub(s.path.String()), what), branchRemedy)
}

func (t *tracer) fields() []string {
	fields := recipe.Fields(t.Tables[marker.First].Split(strings.Join(t.MarkedTexts, " ")))
	slices.Sort(fields)
	return fields
}

// mostBlamed bounds the renders spent on wording one error.
const mostBlamed = 24

// blame finds the fields that a site depends on, by changing one at a time.
func (t *tracer) blame(a any, s site) string {
	fields := t.fields()
	if len(fields) > 1 && len(fields) <= mostBlamed {
		if blamed := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return reflect.DeepEqual(a, t.again(s, further{field: field})) }); len(blamed) > 0 {
			fields = blamed
		}
	}
	return strings.Join(fields, ", ")
}

// hashedName matches a name that ends in a hash of the object's content, in hex or in kustomize's alphabet.
var hashedName = regexp.MustCompile(`^(.*)-([0-9a-f]{4,}|[245-9bcdfghkmt]{10})$`)

// alignHashedNames accepts the first render's name for such objects. It is
// stable, changes with the configuration, and is a hash of no real credential.
func (t *tracer) alignHashedNames() {
	for i, first := range t.First {
		a, b := hashedName.FindStringSubmatch(first.Name()), hashedName.FindStringSubmatch(t.Second[i].Name())
		if a == nil || b == nil || a[0] == b[0] || a[1] != b[1] || t.again(site{index: i}.key("metadata").key("name"), further{}) != a[0] {
			continue
		}
		for _, second := range t.Second {
			manifest.Rewrite(second.Content, nil, func(leaf any, _ manifest.Path) any {
				if text, ok := leaf.(string); ok {
					return strings.ReplaceAll(text, b[0], a[0])
				}
				return leaf
			})
		}
	}
}
