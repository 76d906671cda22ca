package apply

import (
	"testing"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// parse reads an object from YAML.
func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func shop() Owner { return Owner{Namespace: "prod", Name: "shop"} }

// An edit changes a test's live object.
type edit func(*unstructured.Unstructured)

// liveObject has the ID, the UID "uid", and the edits.
func liveObject(id ID, edits ...edit) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(schema.GroupVersionKind{Group: id.Group, Version: "v1", Kind: id.Kind})
	u.SetNamespace(id.Namespace)
	u.SetName(id.Name)
	u.SetUID("uid")
	for _, edit := range edits {
		edit(u)
	}
	return u
}

func annotated(key, value string) edit {
	return func(u *unstructured.Unstructured) { manifest.Ensure(u.Object, "metadata", "annotations")[key] = value }
}

func marked(mark string) edit { return annotated(names.OwnerAnnotation, mark) }

func labelledAs(key, value string) edit {
	return func(u *unstructured.Unstructured) { manifest.Ensure(u.Object, "metadata", "labels")[key] = value }
}

func ofInstallation(name string) edit { return labelledAs(names.InstallationLabel, name) }

func managedBy(manager string, operation metav1.ManagedFieldsOperationType, fields string) edit {
	return func(u *unstructured.Unstructured) {
		entry := metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}
		u.SetManagedFields(append(u.GetManagedFields(), entry))
	}
}

func appliedByLanyard() edit {
	return managedBy(names.FieldManager, metav1.ManagedFieldsOperationApply, `{"f:metadata": {}}`)
}

// withKeyFrom gives a Secret a key that the manager has written.
func withKeyFrom(manager, key, value string) edit {
	return func(u *unstructured.Unstructured) {
		manifest.Ensure(u.Object, "data")[key] = value
		managedBy(manager, metav1.ManagedFieldsOperationUpdate, `{"f:data": {"f:`+key+`": {}}}`)(u)
	}
}
