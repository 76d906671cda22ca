package helm

import (
	"reflect"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/lanyard-dev/lanyard/internal/base/limit"
)

const (
	// maxValueDepth is how deeply a value may nest. A map that holds itself reaches it at once, where printing or
	// copying the map would overflow the stack, from which Go cannot recover.
	maxValueDepth = 1000
	// bytesPerValue is about what an entry of a map takes, and bytesPerItem what an item of a list does.
	bytesPerValue = 64
	bytesPerItem  = 16
	// copiesPerStep is how many values can be copied in the time of one action.
	copiesPerStep = 4
)

// A measurement is the size of a value, with each part counted as often as it is referred to.
// A list that holds another twice, forty levels deep, is tiny in memory but terabytes as text.
type measurement struct {
	// room is the size past which measuring stops.
	room int64
	// sharesText says that the value is being copied, which shares its strings and the chart's files with the original.
	sharesText bool
	// values counts the values within maps, lists and structs. text counts the bytes of strings, keys and indentation.
	values, text int64
	tooDeep      bool
}

func (m *measurement) cost() limit.Cost {
	if m.sharesText {
		return limit.Cost{Steps: m.values / copiesPerStep, Bytes: m.values * bytesPerValue}
	}
	return limit.Cost{Steps: m.values, Bytes: m.text + m.values*bytesPerValue}
}

// visit counts a value at some depth, and reports whether to go on measuring.
func (m *measurement) visit(depth int) bool {
	m.tooDeep = m.tooDeep || depth > maxValueDepth
	if m.tooDeep || m.cost().Bytes > m.room {
		return false
	}
	if depth > 0 {
		m.values++
		m.text += int64(2 * depth)
	}
	return true
}

func (m *measurement) add(value any, depth int) {
	if !m.visit(depth) {
		return
	}
	switch value := value.(type) {
	case nil, bool, int, int64, float64:
	case string:
		m.text += int64(len(value))
	case []byte:
		m.text += int64(len(value))
	case []any:
		for _, item := range value {
			m.add(item, depth+1)
		}
	case map[string]any:
		m.addMap(value, depth)
	case chartutil.Values:
		m.addMap(value, depth)
	default:
		if !m.sharesText || !isFiles(value) {
			m.addOther(reflect.ValueOf(value), depth)
		}
	}
}

func (m *measurement) addMap(entries map[string]any, depth int) {
	for key, item := range entries {
		m.text += int64(len(key))
		m.add(item, depth+1)
	}
}

// addOther measures the rarer types, such as a chart's files and its metadata.
func (m *measurement) addOther(value reflect.Value, depth int) {
	addPart := func(part reflect.Value) {
		if part.CanInterface() {
			m.add(part.Interface(), depth+1)
		}
	}
	switch value.Kind() {
	case reflect.String:
		m.text += int64(value.Len())
	case reflect.Slice, reflect.Array:
		for i := range value.Len() {
			addPart(value.Index(i))
		}
	case reflect.Map:
		for key, item := range value.Seq2() {
			addPart(key)
			addPart(item)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			addPart(value.Field(i))
		}
	case reflect.Pointer:
		if !value.IsNil() {
			addPart(value.Elem())
		}
	}
}

// addMerge measures what a merge visits: each key of the source, and below a key only where both sides have a map.
func (m *measurement) addMerge(destination, source map[string]any, depth int) {
	for key, item := range source {
		if !m.visit(depth + 1) {
			return
		}
		if from, into := asMap(item), asMap(destination[key]); from != nil && into != nil {
			m.addMerge(into, from, depth+1)
		}
	}
}

func asMap(value any) map[string]any {
	if values, ok := value.(chartutil.Values); ok {
		return values
	}
	entries, _ := value.(map[string]any)
	return entries
}
