package manifest

import (
	"slices"
	"strings"
)

// clusterKinds are the built-in kinds that have no namespace.
const clusterKinds = `APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle CSIDriver CSINode
CustomResourceDefinition DeviceClass FlowSchema GatewayClass IngressClass IPAddress MutatingAdmissionPolicy
MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass
PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass VolumeSnapshotClass`

// SetNamespace puts the objects that name no namespace into the given one.
// A custom resource whose CRD is not among them counts as namespaced: if it is
// not, the API server ignores the field.
func SetNamespace(objects []*Object, namespace string) {
	builtIn := strings.Fields(clusterKinds)
	custom := clusterWideCustomKinds(objects)
	for _, o := range objects {
		hasBuiltInGroup := !strings.Contains(o.Group(), ".") || strings.HasSuffix(o.Group(), ".k8s.io")
		isClusterWide := custom[o.Group()+"/"+o.Kind()] || hasBuiltInGroup && slices.Contains(builtIn, o.Kind())
		if o.Namespace() == "" && !isClusterWide {
			Ensure(o.Content, "metadata")["namespace"] = namespace
		}
	}
}

// clusterWideCustomKinds returns, as group/Kind, the kinds with no namespace that the CRDs among the objects define.
func clusterWideCustomKinds(objects []*Object) map[string]bool {
	kinds := map[string]bool{}
	for _, o := range objects {
		spec := o.Content["spec"]
		if o.IsCRD() && Get[string](spec, "scope") == "Cluster" {
			kinds[Get[string](spec, "group")+"/"+Get[string](spec, "names", "kind")] = true
		}
	}
	return kinds
}
