package support

import (
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
)

const resourcesFolder = "cluster-resources"

// A place is where Troubleshoot keeps the objects of one resource: in NAME.json, or in NAME/NAMESPACE.json.
type place struct {
	resource schema.GroupResource
	name     string
	// isContext says that all objects are taken, as they are no installation's and bear on each.
	isContext bool
}

// places lists the built-in resources that are collected, those that tell most first. Secrets are not among them.
func places() []place {
	at := func(resource, name string) place {
		return place{resource: schema.ParseGroupResource(resource), name: name}
	}
	context := func(resource, name string) place {
		return place{resource: schema.ParseGroupResource(resource), name: name, isContext: true}
	}
	return []place{
		at("pods", "pods"),
		at("events", "events"),
		at("deployments.apps", "deployments"),
		at("statefulsets.apps", "statefulsets"),
		at("daemonsets.apps", "daemonsets"),
		at("jobs.batch", "jobs"),
		at("cronjobs.batch", "cronjobs"),
		at("services", "services"),
		at("persistentvolumeclaims", "pvcs"),
		context("nodes", "nodes"),
		context("storageclasses.storage.k8s.io", "storage-classes"),
		at("replicasets.apps", "replicasets"),
		at("ingresses.networking.k8s.io", "ingress"),
		context("ingressclasses.networking.k8s.io", "ingress-classes"),
		at("endpointslices.discovery.k8s.io", "endpointslices"),
		at("networkpolicies.networking.k8s.io", "network-policy"),
		at("poddisruptionbudgets.policy", "pod-disruption-budgets"),
		at("horizontalpodautoscalers.autoscaling", "horizontalpodautoscalers"),
		context("resourcequotas", "resource-quota"),
		context("limitranges", "limitranges"),
		at("serviceaccounts", "serviceaccounts"),
		at("roles.rbac.authorization.k8s.io", "roles"),
		at("rolebindings.rbac.authorization.k8s.io", "rolebindings"),
		at("clusterroles.rbac.authorization.k8s.io", "clusterroles"),
		at("clusterrolebindings.rbac.authorization.k8s.io", "clusterrolebindings"),
		at("validatingwebhookconfigurations.admissionregistration.k8s.io", "validating-webhook-configurations"),
		at("mutatingwebhookconfigurations.admissionregistration.k8s.io", "mutating-webhook-configurations"),
		at("persistentvolumes", "pvs"),
		at("leases.coordination.k8s.io", "leases"),
		at("configmaps", "configmaps"),
	}
}

// A kind is a resource that the cluster serves, with its place.
type kind struct {
	kube.Resource
	place
	gvk      schema.GroupVersionKind
	isCustom bool
}

// kindsIn returns one version of each resource to collect: those of places, and then the custom ones.
func kindsIn(apis *kube.APIs) []kind {
	var custom []kind
	served := map[schema.GroupResource]kind{}
	for _, gvk := range apis.Stored {
		found := kind{Resource: apis.Resources[gvk], gvk: gvk}
		resource := found.GroupResource()
		if _, isKnown := served[resource]; isKnown {
			continue
		}
		served[resource] = found
		isBuiltIn := scheme.Scheme.IsGroupRegistered(gvk.Group) || gvk.Group == "apiextensions.k8s.io" || gvk.Group == "apiregistration.k8s.io"
		if !isBuiltIn {
			found.place = place{resource: resource, name: path.Join("custom-resources", resource.String())}
			found.isCustom = true
			custom = append(custom, found)
		}
	}

	var kinds []kind
	for _, p := range places() {
		if found, isServed := served[p.resource]; isServed {
			found.place = p
			kinds = append(kinds, found)
		}
	}
	return append(kinds, custom...)
}

func (k kind) path(namespace string) string {
	return path.Join(resourcesFolder, k.name, namespace) + ".json"
}

func logPath(namespace, pod, container string, isPrevious bool) string {
	if isPrevious {
		container += "-previous"
	}
	return path.Join(resourcesFolder, "pods", "logs", namespace, pod, container+".log")
}
