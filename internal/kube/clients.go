package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// requestTimeout keeps an API server that never answers from holding a command for ever.
const requestTimeout = time.Minute

// Clients are the clients of one API server.
type Clients struct {
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Watching has no time-out, which would end each watch.
	Watching kubernetes.Interface
}

// NewClients leaves throttling to the API server's own priority and fairness, unless config sets a rate.
func NewClients(config *rest.Config) (c *Clients, err error) {
	config, c = rest.CopyConfig(config), &Clients{}
	if config.QPS == 0 {
		config.QPS = -1
	}
	if config.WarningHandler == nil {
		// The default logs them, and a library does not print.
		config.WarningHandler = rest.NoWarnings{}
	}
	timeout := cmp.Or(config.Timeout, requestTimeout)
	config.Timeout = 0
	if c.Watching, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	config.Timeout = timeout
	if c.Typed, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	c.Dynamic, err = dynamic.NewForConfig(config)
	return c, err
}

// Discover returns the server's version, and its APIs as Helm lists them: group/version and group/version/Kind.
func (c *Clients) Discover(ctx context.Context) (version string, apis []string, err error) {
	err = Retry(ctx, func() error {
		info, err := c.Typed.Discovery().ServerVersion()
		if err != nil {
			return err
		}
		groups, lists, err := c.Typed.Discovery().ServerGroupsAndResources()
		// An aggregated API that is down still counts by its group's versions.
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
			return err
		}
		version, apis = info.GitVersion, nil
		for _, group := range groups {
			for _, served := range group.Versions {
				apis = append(apis, served.GroupVersion)
			}
		}
		for _, list := range lists {
			for _, resource := range list.APIResources {
				apis = append(apis, list.GroupVersion+"/"+resource.Kind)
			}
		}
		return nil
	})
	if err != nil {
		return "", nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	slices.Sort(apis)
	return version, slices.Compact(apis), nil
}
