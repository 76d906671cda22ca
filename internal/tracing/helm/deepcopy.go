package helm

import (
	"reflect"

	"helm.sh/helm/v3/pkg/chartutil"
)

// DeepCopy takes the place of Sprig's deepCopy, whose cost is out of all proportion to what the meter can count:
// it copies each byte of a chart's files by reflection, and charts often copy the whole of $.
func (m *meter) DeepCopy(value any) any {
	copied, err := m.MustDeepCopy(value)
	if err != nil {
		panic("deepCopy error: " + err.Error()) // As in Sprig. The template engine makes an error of it.
	}
	return copied
}

func (m *meter) MustDeepCopy(value any) (any, error) {
	measured := measurement{room: m.execution.budget.BytesLeft(), sharesText: true}
	measured.add(value, 0)
	m.chargeMeasured(measured)
	if value == nil {
		return copyWithSprig(value) // It fails in its own way.
	}
	return deepCopy(value)
}

func copyWithSprig(value any) (any, error) {
	return sprigFunction[func(any) (any, error)]("mustDeepCopy")(value)
}

// deepCopy copies the types of decoded YAML itself, and leaves the rest to Sprig.
func deepCopy(value any) (any, error) {
	switch value := value.(type) {
	case nil, bool, int, int64, float64, string:
		return value, nil
	case map[string]any:
		return copyMap(value)
	case chartutil.Values:
		copied, err := copyMap(value)
		return chartutil.Values(copied), err
	case []any:
		return copyList(value)
	}
	if isFiles(value) {
		return value, nil // No function can change a chart's files, so they need no copy.
	}
	return copyWithSprig(value)
}

// isFiles recognises .Files, whose type Helm does not export.
func isFiles(value any) bool {
	return reflect.TypeOf(value).ConvertibleTo(reflect.TypeFor[map[string][]byte]())
}

func copyMap(original map[string]any) (map[string]any, error) {
	if original == nil {
		return nil, nil
	}
	copied := make(map[string]any, len(original))
	for key, item := range original {
		var err error
		if copied[key], err = deepCopy(item); err != nil {
			return nil, err
		}
	}
	return copied, nil
}

func copyList(original []any) ([]any, error) {
	if original == nil {
		return nil, nil
	}
	copied := make([]any, len(original))
	for i, item := range original {
		var err error
		if copied[i], err = deepCopy(item); err != nil {
			return nil, err
		}
	}
	return copied, nil
}
