package manifest

import (
	"slices"
	"strings"
)

const clusterKinds = `APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle CSIDriver CSINode
CustomResourceDefinition DeviceClass FlowSchema GatewayClass IngressClass IPAddress MutatingAdmissionPolicy
MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass
PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass VolumeSnapshotClass`

// SetNamespace puts the objects that name no namespace into the given one.
// A custom resource whose CRD is not among them counts as namespaced: if it is
// not, the API server ignores the field.
func SetNamespace(objects []*Object, namespace string) {
	builtIn, custom := strings.Fields(clusterKinds), map[string]bool{}
	for _, o := range objects {
		if o.IsCRD() && Get[string](o.Content, "spec", "scope") == "Cluster" {
			custom[Get[string](o.Content, "spec", "group")+"/"+Get[string](o.Content, "spec", "names", "kind")] = true
		}
	}
	for _, o := range objects {
		isBuiltIn := !strings.Contains(o.Group(), ".") || strings.HasSuffix(o.Group(), ".k8s.io")
		if o.Namespace() == "" && !custom[o.Group()+"/"+o.Kind()] && (!isBuiltIn || !slices.Contains(builtIn, o.Kind())) {
			Ensure(o.Content, "metadata")["namespace"] = namespace
		}
	}
}
