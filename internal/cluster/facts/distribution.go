package facts

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A sign tells one distribution. Any of its parts is enough.
type sign struct {
	distribution string
	// inVersion is a part of the API server's version, and api is a group that it serves.
	inVersion, api string
	// label starts the key of a node's label, and provider starts a node's provider ID.
	label, provider string
	// node starts the name of a node.
	node string
}

// signs has those that run on top of a cloud or of another distribution first.
func signs() []sign {
	return []sign{
		{distribution: "openshift", api: "apps.openshift.io/"},
		{distribution: "tanzu", api: "run.tanzu.vmware.com/"},
		{distribution: "embedded-cluster", label: "kots.io/embedded-cluster-role"},
		{distribution: "kurl", label: "kurl.sh/cluster"},
		{distribution: "rke2", inVersion: "+rke2"},
		{distribution: "k3s", inVersion: "+k3s"},
		{distribution: "k0s", inVersion: "+k0s", label: "node.k0sproject.io/role"},
		{distribution: "microk8s", label: "microk8s.io/cluster"},
		{distribution: "minikube", label: "minikube.k8s.io/"},
		{distribution: "docker-desktop", node: "docker-desktop"},
		{distribution: "kind", provider: "kind:"},
		{distribution: "eks", inVersion: "-eks-", label: "eks.amazonaws.com/"},
		{distribution: "gke", inVersion: "-gke.", label: "cloud.google.com/gke-"},
		{distribution: "aks", label: "kubernetes.azure.com/"},
		{distribution: "oke", label: "oci.oraclecloud.com/"},
		{distribution: "ibm", inVersion: "+IKS", provider: "ibm:"},
		{distribution: "digitalocean", label: "doks.digitalocean.com/"},
	}
}

// distribution is "unknown" for a cluster with no sign, and empty if only the nodes could tell and they cannot be read.
func (f Facts) distribution() string {
	for _, s := range signs() {
		servesAPI := slices.ContainsFunc(f.APIs.Versions, func(api string) bool { return startsWith(api, s.api) })
		isInVersion := s.inVersion != "" && strings.Contains(f.APIs.KubeVersion, s.inVersion)
		if servesAPI || isInVersion || f.Nodes != nil && slices.ContainsFunc(f.Nodes.Items, s.isOn) {
			return s.distribution
		}
	}
	if f.Nodes == nil {
		return ""
	}
	return "unknown"
}

func (s sign) isOn(node corev1.Node) bool {
	for key := range node.Labels {
		if startsWith(key, s.label) {
			return true
		}
	}
	return startsWith(node.Spec.ProviderID, s.provider) || startsWith(node.Name, s.node)
}

func startsWith(text, prefix string) bool { return prefix != "" && strings.HasPrefix(text, prefix) }
