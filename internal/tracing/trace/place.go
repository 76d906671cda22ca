package trace

import (
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A place is a spot in an object, which can be found again in any render.
type place struct {
	// object is the first render's, and index is its position in every render.
	object *manifest.Object
	index  int
	// objectName is for messages, and stableName for the keys of chart-made values.
	objectName, stableName string
	path                   manifest.Path
	// steps are the map keys and list indexes of path.
	steps []any
}

// rootOf returns the place of a whole object. One whose name differs between the renders is known by its file.
func rootOf(index int, first, second *manifest.Object) place {
	root := place{object: first, index: index, objectName: first.String(), stableName: first.Name()}
	if first.Name() != second.Name() {
		root.objectName = first.Kind() + " in " + first.Source
		root.stableName = first.Source
	}
	return root
}

func (p place) key(key string) place {
	p.path = p.path.Key(key)
	p.steps = append(slices.Clip(p.steps), key)
	return p
}

func (p place) item(index int, item any) place {
	p.path = p.path.Item(index, item)
	p.steps = append(slices.Clip(p.steps), index)
	return p
}

// in returns what the object has at the place, or nil.
func (p place) in(o *manifest.Object) any {
	return manifest.At(o.Content, p.steps)
}

// An extraRender identifies a call of Input.Again. The zero value is the third render, which differs
// from the first only by chance and by the clock.
type extraRender struct {
	// field, if set, is the one field whose markers differ from the first render's.
	field string
	// isRepeat asks for the same render a second time.
	isRepeat bool
}

// valueIn returns what an extra render has at the place. Each render is made once, when it is first needed.
func (t *tracer) valueIn(render extraRender, at place) any {
	objects, isRendered := t.extraRenders[render]
	if !isRendered {
		var err error
		objects, err = t.Again(render.field)
		t.fail(err)
		t.extraRenders[render] = objects
	}
	if at.index >= len(objects) {
		return nil
	}
	t.fail(objects[at.index].ParseFully())
	return at.in(objects[at.index])
}

// textIn is valueIn for a string. It is empty where the render has anything else.
func (t *tracer) textIn(render extraRender, at place) string {
	text, _ := t.valueIn(render, at).(string)
	return text
}
