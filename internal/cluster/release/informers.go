package release

import (
	"context"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// planInformers returns the objects that the Application has status look at, and that are not rendered. Status looks at those anyway.
func (p *plan) planInformers(ctx context.Context) (entries []apply.Entry, _ error) {
	if len(p.input.Application.StatusInformers) == 0 {
		return nil, nil
	}
	renderer, err := render.New(p.input)
	if err != nil {
		return nil, err
	}
	informers, err := renderer.StatusInformers(ctx, p.cluster())
	for _, informer := range informers {
		id := apply.ID{Group: informer.Group, Kind: informer.Kind, Namespace: informer.Namespace, Name: informer.Name}
		isListed := slices.ContainsFunc(entries, func(e apply.Entry) bool { return e.ID == id })
		if !isListed && !p.desired.Renders(id) {
			entries = append(entries, apply.Entry{ID: id, Version: informer.Version})
		}
	}
	return entries, err
}

// informerStatuses only reads, as the objects are not the installation's. One that cannot be read is not known to be ready.
func (op operation) informerStatuses(ctx context.Context, informers []apply.Entry) (statuses []ObjectStatus) {
	for _, informer := range informers {
		one := []apply.Entry{informer}
		live, err := op.engine.GetAll(ctx, one)
		if err != nil {
			statuses = append(statuses, ObjectStatus{Object: informer.String(), Detail: err.Error()})
			continue
		}
		found, _ := op.objectStatuses(ctx, one, live, nil) // Only an interrupt fails it, and that fails the next step too.
		statuses = append(statuses, found...)
	}
	return statuses
}
