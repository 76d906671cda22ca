// Package manifest holds Kubernetes objects while they are rendered.
package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	yaml11 "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// An Object is one rendered object.
//
// A Secret's data and a ConfigMap's binaryData are held decoded, and a Secret
// has no stringData. Wire and YAML give the form that the API server takes.
type Object struct {
	Content Map
	// Component is empty for Lanyard's own objects.
	Component string
	// Source is the file that it came from.
	Source string
	// verbatim is the text of a CRD, whose Content then lacks its schemas.
	verbatim string
}

// FromTyped returns an Object for a value of one of the API's Go types.
func FromTyped(typed any) (*Object, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	o := &Object{Content: content}
	return o, o.decodeData()
}

// Kind returns the object's kind.
func (o *Object) Kind() string { return Get[string](o.Content, "kind") }

// Group returns the object's API group.
func (o *Object) Group() string {
	if group, _, found := strings.Cut(Get[string](o.Content, "apiVersion"), "/"); found {
		return group
	}
	return ""
}

// Name returns the object's name.
func (o *Object) Name() string { return Get[string](o.Content, "metadata", "name") }

// Namespace returns the object's namespace.
func (o *Object) Namespace() string { return Get[string](o.Content, "metadata", "namespace") }

// Annotation returns one annotation, or "".
func (o *Object) Annotation(key string) string {
	return Get[string](o.Content, "metadata", "annotations", key)
}

// Is reports whether the object is of one of those kinds of the core group.
func (o *Object) Is(kinds ...string) bool { return slices.Contains(kinds, o.Kind()) && o.Group() == "" }

// IsCRD reports whether the object is a CustomResourceDefinition.
func (o *Object) IsCRD() bool { return o.Kind() == "CustomResourceDefinition" }

// HoldsData reports whether deleting the object would delete data, or other objects, with it.
func (o *Object) HoldsData() bool {
	return o.IsCRD() || o.Is("Namespace", "PersistentVolumeClaim", "PersistentVolume")
}

func (o *Object) String() string {
	if o.Name() == "" {
		return o.Kind() + " in " + o.Source
	}
	return o.Kind() + "/" + o.Name()
}

// Format keeps a Secret's data out of anything printed with package fmt.
func (o *Object) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, o.String()) }

// Data returns the keys of a Secret or ConfigMap.
func (o *Object) Data() Map {
	data := Map{}
	maps.Copy(data, Get[Map](o.Content, "data"))
	maps.Copy(data, Get[Map](o.Content, "binaryData"))
	return data
}

// DeleteKey removes a key of a Secret or ConfigMap.
func (o *Object) DeleteKey(key string) {
	delete(Get[Map](o.Content, "data"), key)
	delete(Get[Map](o.Content, "binaryData"), key)
}

// encodedField names the field that is base64 on the wire, if the object has one.
func (o *Object) encodedField() string {
	switch {
	case o.Is("Secret"):
		return "data"
	case o.Is("ConfigMap"):
		return "binaryData"
	}
	return ""
}

// Wire returns a copy of the whole object as the API server takes it.
func (o *Object) Wire() (Map, error) {
	if o.verbatim != "" {
		return parseMap(o.verbatim)
	}
	content := runtime.DeepCopyJSON(o.Content)
	encoded := Get[Map](content, o.encodedField())
	for key, value := range encoded {
		encoded[key] = base64.StdEncoding.EncodeToString([]byte(value.(string)))
	}
	return content, nil
}

// SetWire replaces the object by one in the form that Wire returns.
func (o *Object) SetWire(content Map) error {
	o.Content = content
	o.verbatim = ""
	return o.decodeData()
}

// YAML returns the object as one document.
func (o *Object) YAML() ([]byte, error) {
	if o.verbatim != "" {
		return []byte(o.verbatim), nil
	}
	content, err := o.Wire()
	if err != nil {
		return nil, err
	}
	return Marshal(content)
}

// Marshal writes YAML that parsers of YAML 1.1 and 1.2 read alike, with keys in order.
func Marshal(value any) ([]byte, error) { return yaml11.Marshal(value) }

// Strings returns the object's "labels" or "annotations".
func (o *Object) Strings(field string) map[string]string {
	values := map[string]string{}
	for key, value := range Get[Map](o.Content, "metadata", field) {
		values[key] = textOf(value)
	}
	return values
}

// A Custom is a resource of another project, with just the fields that Lanyard sets. FromTyped takes one.
type Custom[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}
