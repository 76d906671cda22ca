// Package facts reads what a vendor's checks may ask about a cluster: its distribution, its nodes and its storage classes.
package facts

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// Facts are what is known of a cluster. A list is nil if the user may not read it.
type Facts struct {
	APIs           *kube.APIs
	Nodes          *corev1.NodeList
	StorageClasses *storagev1.StorageClassList
}

// Read fails for any other reason than a lack of rights.
func Read(ctx context.Context, clients *kube.Clients, apis *kube.APIs) (Facts, error) {
	nodes, err := ifAllowed(ctx, func() (*corev1.NodeList, error) {
		return clients.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return Facts{}, fmt.Errorf("cannot list the nodes: %w", err)
	}
	classes, err := ifAllowed(ctx, func() (*storagev1.StorageClassList, error) {
		return clients.Typed.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return Facts{}, fmt.Errorf("cannot list the storage classes: %w", err)
	}
	return Facts{APIs: apis, Nodes: nodes, StorageClasses: classes}, nil
}

func ifAllowed[T any](ctx context.Context, list func() (*T, error)) (*T, error) {
	found, err := kube.Fetch(ctx, list)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return found, err
}

// Variables returns the facts as expressions see them under cluster. What is not known is absent.
func (f Facts) Variables() map[string]any {
	var resources []string
	for _, resource := range f.APIs.Resources {
		resources = append(resources, resource.GroupResource().String())
	}
	slices.Sort(resources)
	variables := map[string]any{"resources": slices.Compact(resources)}
	if parsed, err := version.ParseGeneric(f.APIs.KubeVersion); err == nil {
		variables["version"] = parsed.String()
	}
	if distribution := f.distribution(); distribution != "" {
		variables["distribution"] = distribution
	}
	if f.Nodes != nil {
		variables["nodes"] = listOf(f.Nodes.Items, nodeVariables)
	}
	if f.StorageClasses != nil {
		variables["storageClasses"] = listOf(f.StorageClasses.Items, classVariables)
	}
	return variables
}

func listOf[T any](items []T, convert func(T) any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

func nodeVariables(node corev1.Node) any {
	info := node.Status.NodeInfo
	labels := map[string]any{}
	for key, value := range node.Labels {
		labels[key] = value
	}
	isReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	repels := func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	return map[string]any{
		"name":             node.Name,
		"architecture":     info.Architecture,
		"os":               info.OperatingSystem,
		"kubeletVersion":   info.KubeletVersion,
		"kernelVersion":    info.KernelVersion,
		"containerRuntime": info.ContainerRuntimeVersion,
		"ready":            slices.ContainsFunc(node.Status.Conditions, isReady),
		"schedulable":      !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, repels),
		"labels":           labels,
		"taints":           listOf(node.Spec.Taints, func(t corev1.Taint) any { return t.Key }),
		"capacity":         amounts(node.Status.Capacity),
		"allocatable":      amounts(node.Status.Allocatable),
	}
}

// amounts always has the usual resources, so that a node which has yet to report them is too small, and is no error.
func amounts(resources corev1.ResourceList) map[string]any {
	all := map[string]any{"cpu": 0.0, "memory": 0.0, "pods": 0.0, "ephemeral-storage": 0.0}
	for name, amount := range resources {
		all[string(name)] = amount.AsApproximateFloat64()
	}
	return all
}

func classVariables(class storagev1.StorageClass) any {
	return map[string]any{
		"name":                 class.Name,
		"provisioner":          class.Provisioner,
		"isDefault":            desired.IsDefaultStorageClass(class.Annotations),
		"allowVolumeExpansion": class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion,
	}
}
