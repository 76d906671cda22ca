package desired

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// Expected is what the earlier installations of a stack will put in the cluster.
type Expected struct {
	// Objects are Secrets and service accounts.
	Objects                []apply.ID
	HasDefaultStorageClass bool
	// IsPending says that one of those installations is not in the cluster yet.
	IsPending bool

	resources map[schema.GroupVersionKind]kube.Resource
}

// Brings returns what other installations can expect of this one.
func (s *State) Brings() Expected {
	brought := Expected{resources: apply.ResourcesDefinedIn(s.Objects)}
	for secret := range s.Provided() {
		brought.Objects = append(brought.Objects, apply.SecretID(s.Namespace, secret))
	}
	for _, o := range s.Objects {
		switch {
		case o.IsSecret() || o.Is("", "ServiceAccount"):
			brought.Objects = append(brought.Objects, o.ID)
		case o.Is("storage.k8s.io", "StorageClass") && IsDefaultStorageClass(o.Desired.GetAnnotations()):
			brought.HasDefaultStorageClass = true
		}
	}
	return brought
}

// IsDefaultStorageClass goes by a class's annotations.
func IsDefaultStorageClass(annotations map[string]string) bool {
	return annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
		annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}

// Add leaves any copy of e as it is.
func (e *Expected) Add(other Expected) {
	resources := map[schema.GroupVersionKind]kube.Resource{}
	maps.Copy(resources, e.resources)
	maps.Copy(resources, other.resources)
	e.resources = resources
	e.Objects = slices.Concat(e.Objects, slices.DeleteFunc(slices.Clone(other.Objects), e.Has))
	e.HasDefaultStorageClass = e.HasDefaultStorageClass || other.HasDefaultStorageClass
	e.IsPending = e.IsPending || other.IsPending
}

// Has reports whether a Secret or a service account is expected.
func (e Expected) Has(id apply.ID) bool { return slices.Contains(e.Objects, id) }

// Extend returns the APIs that the cluster will serve.
func (e Expected) Extend(apis *kube.APIs) *kube.APIs {
	if len(e.resources) == 0 {
		return apis
	}
	extended := *apis
	extended.Resources = maps.Clone(e.resources)
	maps.Copy(extended.Resources, apis.Resources)
	versions := slices.Clone(apis.Versions)
	for kind := range e.resources {
		versions = append(versions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	extended.Versions = slices.Compact(slices.Sorted(slices.Values(versions)))
	return &extended
}
