// Package kube holds what every part of Lanyard needs to talk to an API server:
// clients, retries, errors that are safe to show, field managers, and locks.
package kube

import (
	"cmp"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// requestTimeout keeps an API server that never answers from holding a command for ever.
const requestTimeout = time.Minute

// Clients are the clients of one API server.
type Clients struct {
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Metadata lists Secrets without fetching their data.
	Metadata metadata.Interface
	// Watching has no time-out, which would end each watch.
	Watching kubernetes.Interface
}

// NewClients leaves throttling to the API server's own priority and fairness, unless config sets a rate.
func NewClients(config *rest.Config) (c *Clients, err error) {
	c = &Clients{}
	config = rest.CopyConfig(config)
	if config.QPS == 0 {
		config.QPS = -1
	}
	config.WarningHandlerWithContext = warningHandler{plain: config.WarningHandler, withContext: config.WarningHandlerWithContext}
	timeout := cmp.Or(config.Timeout, requestTimeout)
	config.Timeout = 0
	if c.Watching, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	config.Timeout = timeout
	if c.Typed, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	c.Dynamic, err = dynamic.NewForConfig(config)
	return c, err
}
