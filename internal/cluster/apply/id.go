package apply

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An ID names an object in any version of its API. It is a stored format.
type ID struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// IDOf names an object. One whose name the server will generate goes by the prefix of that name.
func IDOf(u *unstructured.Unstructured) ID {
	kind := u.GroupVersionKind()
	return ID{Group: kind.Group, Kind: kind.Kind, Namespace: u.GetNamespace(), Name: cmp.Or(u.GetName(), u.GetGenerateName())}
}

// SecretID names a Secret.
func SecretID(namespace, name string) ID {
	return ID{Kind: "Secret", Namespace: namespace, Name: name}
}

// AccountID names a ServiceAccount.
func AccountID(namespace, name string) ID {
	return ID{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// CompareIDs orders by kind, then by place.
func CompareIDs(a, b ID) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Group, b.Group),
	)
}

func (id ID) String() string { return id.Kind + "/" + id.Name }

// Is reports whether the object is of that group and kind.
func (id ID) Is(group, kind string) bool { return id.Group == group && id.Kind == kind }

// IsSecret reports whether the object is a Secret.
func (id ID) IsSecret() bool { return id.Is("", "Secret") }

// IsShared is true of what installations use together: CRDs and Namespaces.
func (id ID) IsShared() bool { return id.isCRD() || id.isNamespace() }

// HoldsData is true of what cannot be made again from its manifest.
func (id ID) HoldsData() bool {
	return id.IsShared() || id.isClaim() || id.Is("", "PersistentVolume")
}

func (id ID) isCRD() bool { return id.Is("apiextensions.k8s.io", "CustomResourceDefinition") }

func (id ID) isNamespace() bool { return id.Is("", "Namespace") }

func (id ID) isClaim() bool { return id.Is("", "PersistentVolumeClaim") }

func (id ID) isJob() bool { return id.Is("batch", "Job") }

// isCustom goes by the group: Kubernetes' own have no dot, or end in k8s.io.
func (id ID) isCustom() bool {
	return strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io")
}
