package support

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// A listing is the objects of one kind in one namespace, or outside all.
type listing struct {
	kind
	namespace string
	items     []unstructured.Unstructured
	err       error
}

type listings []listing

func (c *collector) list(ctx context.Context, namespace string, selects func(kind) bool, options func(kind) metav1.ListOptions) listings {
	var all listings
	for _, k := range kindsIn(c.apis) {
		if selects(k) {
			all = append(all, listing{kind: k, namespace: namespace})
		}
	}
	_ = kube.EachIndex(ctx, len(all), func(ctx context.Context, i int) error {
		found, err := kube.Fetch(ctx, func() (*unstructured.UnstructuredList, error) {
			return c.Clients.Dynamic.Resource(all[i].GroupVersionResource).Namespace(namespace).List(ctx, options(all[i].kind))
		})
		all[i].err = err
		if err == nil {
			all[i].items = found.Items
		}
		return nil // Each listing has its own error.
	})
	return all
}

func (c *collector) listNamespace(ctx context.Context, namespace string) listings {
	return c.list(ctx, namespace, func(k kind) bool { return k.Namespaced }, func(kind) metav1.ListOptions { return metav1.ListOptions{} })
}

func (c *collector) listCluster(ctx context.Context) listings {
	return c.list(ctx, "", func(k kind) bool { return !k.Namespaced }, func(k kind) metav1.ListOptions {
		if k.isContext || k.gvk.Kind == "PersistentVolume" {
			return metav1.ListOptions{}
		}
		return metav1.ListOptions{LabelSelector: names.Selector(c.Name, "")}
	})
}

// findName goes by the labels of objects as well as by records, as the user may not read those, and a GitOps tool makes none.
// It returns no name only where the rights, or the options, excuse that.
func (c *collector) findName(ctx context.Context, home listings) (string, error) {
	recorded, err := history.Installations(ctx, c.Clients, c.Namespace)
	var found []string
	for _, owner := range recorded {
		found = append(found, owner.Name)
	}
	for _, l := range home {
		for i := range l.items {
			name := l.items[i].GetLabels()[names.InstallationLabel]
			owner, isMarked := apply.MarkedOwner(l.gvk.Kind, &l.items[i])
			if name != "" && (!isMarked || owner.Namespace == c.Namespace) {
				found = append(found, name)
			}
		}
	}
	found = slices.Compact(slices.Sorted(slices.Values(found)))

	isExcused := err != nil || c.options.Proposed != nil || c.options.WholeNamespace
	switch {
	case c.Name == "" && len(found) == 1:
		return found[0], nil
	case c.Name == "" && len(found) > 1:
		return "", fmt.Errorf("namespace %q has several installations (%s)\n  name one with --name", c.Namespace, strings.Join(found, ", "))
	case isExcused || slices.Contains(found, c.Name):
		return c.Name, nil
	}
	return "", fmt.Errorf("namespace %q has no installation %s\n  `lanyard list -A` shows those that there are; %s",
		c.Namespace, strings.TrimSpace(c.Name+" of Lanyard's"), "for one that was never applied, name its file with -f")
}

// listObjects returns what the archive is to hold, from each namespace in which the installation has something.
func (c *collector) listObjects(ctx context.Context, home listings, inventory []apply.Entry) listings {
	all := slices.Concat(home, c.listCluster(ctx))
	listed := []string{"", c.Namespace}
	for _, entry := range inventory {
		if !slices.Contains(listed, entry.Namespace) {
			listed = append(listed, entry.Namespace)
			all = append(all, c.listNamespace(ctx, entry.Namespace)...)
		}
	}

	for _, l := range all {
		isExpected := !l.isCustom || slices.ContainsFunc(inventory, func(e apply.Entry) bool { return e.Is(l.gvk.Group, l.gvk.Kind) })
		if l.err != nil && isExpected {
			c.miss(l.path(l.namespace), reasonOf(l.err))
		}
	}
	return all.only(c.ownedIn(all))
}

// reasonOf leaves out the API server's words for a refusal, which name the user.
func reasonOf(err error) string {
	if apierrors.IsForbidden(err) {
		return "forbidden: you lack the right to read it"
	}
	return err.Error()
}

// ownedIn says of each object whether it belongs in the archive. A namespace may have other people's workloads, and their logs are private.
func (c *collector) ownedIn(all listings) map[types.UID]bool {
	owned := map[types.UID]bool{}
	// Where a kind cannot be listed, what it controls may well be the installation's.
	unlisted := map[string]bool{}
	for _, l := range all {
		unlisted[l.namespace+"/"+l.gvk.Kind] = l.err != nil
	}
	claims := map[string]bool{}
	belongs := func(l listing, o *unstructured.Unstructured) bool {
		label := o.GetLabels()[names.InstallationLabel]
		owner, isMarked := apply.MarkedOwner(l.gvk.Kind, o)
		switch {
		case l.isContext || c.options.WholeNamespace && l.namespace == c.Namespace:
			return true
		case label != "":
			return label == c.Name && (!isMarked || owner == c.Owner)
		case l.gvk.Kind == "PersistentVolumeClaim" && claims[l.namespace+"/"+o.GetName()]:
			return true
		case l.gvk.Kind == "PersistentVolume":
			return owned[types.UID(manifest.Get[string](o.Object, "spec", "claimRef", "uid"))]
		}
		return slices.ContainsFunc(o.GetOwnerReferences(), func(r metav1.OwnerReference) bool {
			return owned[r.UID] || l.namespace == c.Namespace && unlisted[l.namespace+"/"+r.Kind]
		})
	}

	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, l := range all {
			for i := range l.items {
				o := &l.items[i]
				if owned[o.GetUID()] {
					continue
				}
				owned[o.GetUID()] = belongs(l, o)
				if !owned[o.GetUID()] {
					continue
				}
				hasGrown = true
				for _, volume := range manifest.Maps(o.Object, "spec", "volumes") {
					claims[l.namespace+"/"+manifest.Get[string](volume, "persistentVolumeClaim", "claimName")] = true
				}
			}
		}
	}
	return owned
}

// only keeps the owned objects, and their events. It also keeps the events of objects that are gone, as a failed hook's pod soon is.
func (all listings) only(owned map[types.UID]bool) listings {
	kept := slices.Clone(all)
	for i, l := range kept {
		kept[i].items = slices.DeleteFunc(slices.Clone(l.items), func(o unstructured.Unstructured) bool {
			if l.gvk.Kind != "Event" {
				return !owned[o.GetUID()]
			}
			isOwned, exists := owned[types.UID(manifest.Get[string](o.Object, "involvedObject", "uid"))]
			return exists && !isOwned
		})
	}
	return kept
}

// A pod is one in both of the forms that the steps need.
type pod struct {
	corev1.Pod
	object *manifest.Object
}

func (all listings) pods() (pods []pod) {
	for _, l := range all {
		if l.gvk != corev1.SchemeGroupVersion.WithKind("Pod") {
			continue
		}
		for _, item := range l.items {
			p := pod{object: &manifest.Object{Content: item.Object}}
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &p.Pod) // The API server has checked it.
			pods = append(pods, p)
		}
	}
	return pods
}

// objectFiles writes a built-in kind as a List, and a custom one as an array, which is how Troubleshoot's readers take them.
func (c *collector) objectFiles(all listings, values *values) (files []file) {
	untraceable := all.untraceable()
	for _, l := range all {
		isAlwaysRead := slices.Contains([]string{"Pod", "Event", "Deployment", "StatefulSet"}, l.gvk.Kind) || !l.Namespaced && l.isContext
		if l.err != nil || len(l.items) == 0 && !isAlwaysRead {
			continue
		}
		items := make([]any, len(l.items))
		for i, item := range l.items {
			o := item.DeepCopy()
			if values.unreadable != "" && untraceable[o.GetUID()] {
				withholdTemplate(o)
				c.miss("some specs in "+l.path(l.namespace), "exposeIn may have put a credential there, and neither the Secrets nor the owners can be read")
			}
			items[i] = values.object(o)
		}
		var content any = items
		if !l.isCustom {
			content = manifest.Map{"apiVersion": l.gvk.GroupVersion().String(), "kind": l.gvk.Kind + "List", "metadata": manifest.Map{}, "items": items}
		}
		files = append(files, jsonFile(l.path(l.namespace), content))
	}
	return files
}
