// Package components lets a Go program write a component as a function.
// Charts, kustomizations and plain manifests are declared in config.Component.
package components

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lanyard-dev/lanyard/config"
)

// Input is what a function gets: the variables that expressions see.
type Input[T any] struct {
	// Config has markers in its credential fields. Make a field a pointer to tell whether it is absent.
	Config       T `json:"config"`
	Installation struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"installation"`
	App struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"app"`
	Cluster struct {
		KubeVersion string   `json:"kubeVersion"`
		APIVersions []string `json:"apiVersions"`
	} `json:"cluster"`
}

// Func makes a component of a function over a config struct; see schema.Fields.
// The function is called several times, possibly at once, and is traced as a
// chart is. Built-in objects need no apiVersion or kind.
func Func[T any](build func(Input[T]) ([]runtime.Object, error)) config.Function {
	return func(variables []byte) ([]byte, error) {
		var input Input[T]
		if err := json.Unmarshal(variables, &input); err != nil {
			return nil, fmt.Errorf("the config does not fit %T: %w", input.Config, err)
		}
		objects, err := build(input)
		if err != nil {
			return nil, err
		}
		var stream []byte
		for _, object := range objects {
			document, err := marshal(object)
			if err != nil {
				return nil, err
			}
			stream = append(stream, "\n---\n"...)
			stream = append(stream, document...)
		}
		return stream, nil
	}
}

func marshal(object runtime.Object) ([]byte, error) {
	object = object.DeepCopyObject()
	if object.GetObjectKind().GroupVersionKind().Empty() {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return nil, fmt.Errorf("set the apiVersion and kind of the %T", object)
		}
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	dropUnset(content)
	return json.Marshal(content)
}

// dropUnset removes the empty structs that Go's types cannot leave out, but not those, such as emptyDir, that mean something.
func dropUnset(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropUnset(item)
		}
	case map[string]any:
		for key, child := range value {
			dropUnset(child)
			fields, isMap := child.(map[string]any)
			switch key {
			case "metadata", "resources", "strategy", "updateStrategy", "status":
				if isMap && len(fields) == 0 {
					delete(value, key)
				}
			}
		}
	}
}
