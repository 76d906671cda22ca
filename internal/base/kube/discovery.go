package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// APIs are what an API server serves.
type APIs struct {
	KubeVersion string
	// Versions are as Helm lists them: group/version and group/version/Kind.
	Versions  []string
	Resources map[schema.GroupVersionKind]Resource
	// Stored are the kinds whose objects can be listed and deleted.
	Stored []schema.GroupVersionKind
	// Unreachable are the groups of aggregated APIs that are down.
	Unreachable []string
}

// A Resource is where the objects of one kind are.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// Discover asks the API server what it serves.
func (c *Clients) Discover(ctx context.Context) (*APIs, error) {
	apis, err := Fetch(ctx, func() (*APIs, error) { return discover(c.Typed.Discovery()) })
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return apis, nil
}

func discover(client discovery.DiscoveryInterface) (*APIs, error) {
	info, err := client.ServerVersion()
	if err != nil {
		return nil, err
	}
	apis := &APIs{KubeVersion: info.GitVersion, Resources: map[schema.GroupVersionKind]Resource{}}
	groups, lists, err := client.ServerGroupsAndResources()
	var partial *discovery.ErrGroupDiscoveryFailed
	if errors.As(err, &partial) {
		for version := range partial.Groups {
			apis.Unreachable = append(apis.Unreachable, version.Group)
		}
	} else if err != nil {
		return nil, err
	}
	for _, group := range groups {
		for _, served := range group.Versions {
			apis.Versions = append(apis.Versions, served.GroupVersion)
		}
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // The server has just named it.
		for _, resource := range list.APIResources {
			isSubresource := strings.Contains(resource.Name, "/")
			if isSubresource {
				continue
			}
			kind := version.WithKind(resource.Kind)
			apis.Versions = append(apis.Versions, list.GroupVersion+"/"+resource.Kind)
			apis.Resources[kind] = Resource{GroupVersionResource: version.WithResource(resource.Name), Namespaced: resource.Namespaced}
			if slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") {
				apis.Stored = append(apis.Stored, kind)
			}
		}
	}
	slices.Sort(apis.Versions)
	return apis, nil
}

// AnyVersion finds a kind in the given version, or else in any that is served.
func (a *APIs) AnyVersion(kind schema.GroupVersionKind) (Resource, bool) {
	if resource, ok := a.Resources[kind]; ok {
		return resource, true
	}
	for served, resource := range a.Resources {
		if served.GroupKind() == kind.GroupKind() {
			return resource, true
		}
	}
	return Resource{}, false
}
