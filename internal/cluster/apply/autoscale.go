package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A scaleTarget is a workload as an autoscaler names it. Autoscalers may leave out its group.
type scaleTarget struct{ kind, namespace, name string }

// autoscalers tells who decides on the replicas of a Diff's workloads.
type autoscalers struct {
	rendered  map[scaleTarget]ID
	inventory Inventory
	// listed has a function for each namespace, which lists its autoscalers when it is first needed.
	// The list is nil for a user who may not have it.
	listed map[string]func() (*autoscalingv2.HorizontalPodAutoscalerList, error)
}

func (e *Engine) findAutoscalers(ctx context.Context, objects []Object, inventory Inventory) autoscalers {
	a := autoscalers{
		rendered:  map[scaleTarget]ID{},
		inventory: inventory,
		listed:    map[string]func() (*autoscalingv2.HorizontalPodAutoscalerList, error){},
	}
	for _, o := range objects {
		if o.Is("autoscaling", "HorizontalPodAutoscaler") || o.Is("keda.sh", "ScaledObject") {
			ref := manifest.Get[manifest.Map](o.Desired.Object, "spec", "scaleTargetRef")
			kind := cmp.Or(manifest.Get[string](ref, "kind"), "Deployment")
			a.rendered[scaleTarget{kind: kind, namespace: o.Namespace, name: manifest.Get[string](ref, "name")}] = o.ID
		}
		if a.listed[o.Namespace] == nil {
			a.listed[o.Namespace] = sync.OnceValues(func() (*autoscalingv2.HorizontalPodAutoscalerList, error) {
				return e.listAutoscalers(ctx, o.Namespace)
			})
		}
	}
	return a
}

func (e *Engine) listAutoscalers(ctx context.Context, namespace string) (*autoscalingv2.HorizontalPodAutoscalerList, error) {
	list, err := kube.Fetch(ctx, func() (*autoscalingv2.HorizontalPodAutoscalerList, error) {
		return e.clients.Typed.AutoscalingV2().HorizontalPodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the autoscalers in namespace %s: %w", namespace, err)
	}
	return list, nil
}

// of names the autoscaler whose number of replicas an apply leaves alone. It is empty where the rendering decides.
// earlier gives the object's earlier renderings, and is called only where they matter.
func (a autoscalers) of(c Change, earlier func() []*unstructured.Unstructured) (string, error) {
	path := replicasPath(c.Live)
	held, isScalable := manifest.Get[any](c.Live.Object, path...).(int64)
	if !isScalable || c.Namespace == "" {
		return "", nil
	}
	// Of the known autoscalers only KEDA stops and starts a workload. A scale to zero leaves no record of who made it.
	unlessStopped := func(autoscaler ID) string {
		if held == 0 && autoscaler.Kind != "ScaledObject" {
			return ""
		}
		return autoscaler.String()
	}
	wanted := manifest.Get[any](c.Desired.Object, path...)
	asksAnew := func() bool {
		return wanted != nil && slices.ContainsFunc(earlier(), func(u *unstructured.Unstructured) bool {
			return manifest.Get[any](u.Object, path...) != wanted
		})
	}
	if wanted == int64(0) && asksAnew() {
		return "", nil // The operator is stopping the workload.
	}
	if id, found := a.rendered[scaleTarget{kind: c.Kind, namespace: c.Namespace, name: c.Name}]; found {
		return unlessStopped(id), nil
	}

	list, err := a.listed[c.Namespace]()
	if err != nil {
		return "", err
	}
	if id, found := autoscalerIn(list, c.ID); found {
		if entry, isOwn := a.inventory[id]; isOwn && !entry.Retained {
			return "", nil // This apply removes it, or points it elsewhere.
		}
		return unlessStopped(id), nil
	}
	// A manager's record outlives the autoscaler, so on its own it yields to a new number.
	scaler := scalerOf(c.Live)
	isGone := list != nil && scaler == "kube-controller-manager"
	if scaler == "" || isGone || asksAnew() {
		return "", nil
	}
	return scaler, nil
}

// autoscalerIn finds a workload's HorizontalPodAutoscaler, or the ScaledObject for which KEDA has made that.
func autoscalerIn(list *autoscalingv2.HorizontalPodAutoscalerList, target ID) (ID, bool) {
	if list == nil {
		return ID{}, false
	}
	for _, hpa := range list.Items {
		if ref := hpa.Spec.ScaleTargetRef; ref.Kind != target.Kind || ref.Name != target.Name {
			continue
		}
		if owner := metav1.GetControllerOf(&hpa); owner != nil && owner.Kind == "ScaledObject" {
			return ID{Group: "keda.sh", Kind: owner.Kind, Namespace: hpa.Namespace, Name: owner.Name}, true
		}
		return ID{Group: "autoscaling", Kind: "HorizontalPodAutoscaler", Namespace: hpa.Namespace, Name: hpa.Name}, true
	}
	return ID{}, false
}

func isScaling(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "scale" }

// scalerOf names the controller that has last set the replicas through the scale subresource, if one has.
func scalerOf(live metav1.Object) string {
	for _, entry := range live.GetManagedFields() {
		if isScaling(entry) && isController(entry) {
			return entry.Manager
		}
	}
	return ""
}

// replicasPath leads to the number of replicas. A custom resource may have it anywhere, which shows once it has been scaled.
func replicasPath(live metav1.Object) []string {
	var path []string
	for fields := fieldsOf(live, isScaling); len(fields) == 1; {
		step := manifest.SortedKeys(fields)[0]
		path = append(path, strings.TrimPrefix(step, "f:"))
		fields = fields.step(step)
	}
	if path == nil {
		return []string{"spec", "replicas"}
	}
	return path
}

// ignoredReplicas warns of a rendered number of replicas that is not written.
func (c Change) ignoredReplicas() problem.List {
	if c.scaledBy == "" {
		return nil
	}
	path := replicasPath(c.Live)
	held := manifest.Get[any](c.Live.Object, path...)
	wanted := manifest.Get[any](c.Desired.Object, path...)
	if wanted == nil || wanted == held {
		return nil
	}
	message := fmt.Sprintf("%s stays at %v and does not become %v, since %s scales it", manifest.Path(path), held, wanted, c.scaledBy)
	return problem.List{c.warning(message, "")}
}
