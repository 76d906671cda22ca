package rotation

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
)

// PublishOnce writes connections to the pass's Stores, and reports those that are unchanged too.
// It records nothing, so no later pass writes them again. recipes are by the connection's name.
func (p Pass) PublishOnce(ctx context.Context, publications []config.Publication, recipes map[string]*corev1.Secret) Report {
	// Provision may create or purge a vault, so it is given only the stores that are published to.
	declared := p.Stores.Stores
	p.Stores.Stores = map[string]config.Store{}
	for _, publication := range publications {
		p.Stores.Stores[publication.Store] = declared[publication.Store]
	}
	report := p.Stores.Provision(ctx, false)

	publish := func(publication config.Publication) (event.Action, error) {
		to, err := p.Stores.Open(publication.Store)
		if err != nil {
			return "", err
		}
		return to.Publish(ctx, publication, p.details(recipes[publication.Connection]), false)
	}
	for _, publication := range publications {
		action, err := publish(publication)
		if err != nil {
			report.Problems.Append(storeProblem("connections."+publication.Connection, err))
			continue
		}
		report.Changes = append(report.Changes, Change{Object: StoreObject(publication.Store, publication.Name), Action: action})
	}
	return report
}
