package apply

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A fieldSet is a tree of managed fields as the API server writes it. A step is "f:NAME" into a map,
// "k:KEY" into a list whose items have keys, or "v:VALUE" into a set. A nil fieldSet has nothing.
//
// It also tells how an object is merged, for any kind and with no schema at hand:
// a map or a list that is owned with no step below it is replaced whole.
type fieldSet manifest.Map

// fieldsOf returns all that the selected managers own.
func fieldsOf(live metav1.Object, selects func(metav1.ManagedFieldsEntry) bool) fieldSet {
	fields := manifest.Map{}
	for _, entry := range live.GetManagedFields() {
		if entry.FieldsV1 != nil && selects(entry) {
			addFields(fields, entry.FieldsV1.GetRawBytes())
		}
	}
	return fields
}

func (s fieldSet) step(step string) fieldSet { return manifest.Get[manifest.Map](s[step]) }

func (s fieldSet) field(name string) fieldSet { return s.step("f:" + name) }

// isLeaf is true of what is owned as a whole.
func (s fieldSet) isLeaf() bool { return s != nil && len(s) == 0 }

// hasItems is true of a list that is merged item by item.
func (s fieldSet) hasItems() bool {
	for step := range s {
		if step != "." {
			return !strings.HasPrefix(step, "f:")
		}
	}
	return false
}

// stepTo returns the step to an item of a list that hasItems.
func (s fieldSet) stepTo(item any) string {
	var completed manifest.Map
	for _, step := range manifest.SortedKeys(s) {
		var known manifest.Map
		text, isKey := strings.CutPrefix(step, "k:")
		if !isKey || json.Unmarshal([]byte(text), &known) != nil {
			continue
		}
		key, isComplete := keyOf(item, known)
		if isComplete || asText(key) == asText(known) {
			return "k:" + asText(key)
		}
		completed = key
	}
	if completed == nil {
		return "v:" + asText(item)
	}
	return "k:" + asText(completed)
}

// keyOf returns an item's values for the fields of a known key. Where the item leaves one to a default that
// only the schema has, the known key's value stands in, and the result is not complete.
func keyOf(item any, known manifest.Map) (key manifest.Map, isComplete bool) {
	key = manifest.Map{}
	isComplete = true
	for name := range known {
		switch value := manifest.Get[any](item, name); {
		case value != nil:
			key[name] = value
		case name == "protocol":
			key[name] = "TCP"
		case len(known) == 1:
			key[name] = ""
		default:
			key[name] = known[name]
			isComplete = false
		}
	}
	return key, isComplete
}

// byStep groups the items of a list that hasItems. A group has several where the list repeats a key.
func (s fieldSet) byStep(items []any) map[string][]any {
	groups := map[string][]any{}
	for _, item := range items {
		step := s.stepTo(item)
		groups[step] = append(groups[step], item)
	}
	return groups
}

func asText(value any) string {
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}

// An ownership says who owns what at one place in a live object.
type ownership struct{ own, others, all fieldSet }

func ownershipOf(live metav1.Object) ownership {
	return ownership{
		own:    fieldsOf(live, isLanyardsRendering),
		others: fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool { return !isLanyardsRendering(entry) }),
		all:    fieldsOf(live, func(metav1.ManagedFieldsEntry) bool { return true }),
	}
}

func (o ownership) step(step string) ownership {
	return ownership{own: o.own.step(step), others: o.others.step(step), all: o.all.step(step)}
}

func (o ownership) field(name string) ownership { return o.step("f:" + name) }

// renderedFields returns the fields that server-side apply would have recorded for a rendering.
// written is what the API server made of the rendering, and shape is the fields of all its managers.
func renderedFields(rendered, written any, shape fieldSet) manifest.Map {
	fields := manifest.Map{}
	if shape.isLeaf() {
		return fields
	}
	for key, value := range manifest.Get[manifest.Map](rendered) {
		held, isHeld := manifest.Get[manifest.Map](written)[key]
		if isHeld && (value != nil || isEmpty(held)) {
			fields["f:"+key] = renderedFields(value, held, shape.field(key))
		}
	}
	if !shape.hasItems() {
		return fields
	}
	held := shape.byStep(manifest.Get[[]any](written))
	for step, items := range shape.byStep(manifest.Get[[]any](rendered)) {
		// Items that share a key are owned together, as a whole.
		item := manifest.Map{}
		if len(items) == 1 && len(held[step]) == 1 {
			item = renderedFields(items[0], held[step][0], shape.step(step))
		}
		if len(item) > 0 {
			item["."] = manifest.Map{}
		}
		fields[step] = item
	}
	return fields
}

// isEmpty is false of 0 and false, which a chart sets on purpose.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case manifest.Map:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}
