package release

import (
	"context"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// HandOver leaves the installation to the GitOps tool that has applied its rendered output. It gives up Lanyard's fields
// and marks, and deletes the history. Every object and every value stays. With Permissions.Force it leaves behind
// the objects that the tool has not applied, where it would otherwise stop.
func (r Release) HandOver(ctx context.Context, options Options) (*Outcome, error) {
	if _, err := r.existingState(ctx); err != nil {
		return nil, err
	}
	j := &journal{progress: options.Progress}
	err := r.locked(ctx, "hand-over", j, func(ctx context.Context, _ bool) error {
		op, err := r.start(ctx, j)
		if err != nil {
			return err
		}
		return op.handOver(ctx)
	})
	return j.outcome(0, false), j.failure(err)
}

func (op operation) handOver(ctx context.Context) error {
	state, err := op.existingState(ctx)
	if err != nil {
		return err
	}
	condition, err := op.records().Check(ctx, state)
	if err != nil {
		return err
	}
	found, err := op.searchForRecord(ctx, state, condition)
	if err != nil {
		return err
	}
	live, err := op.engine.GetAll(ctx, found.inventory.Entries())
	if err != nil {
		return err
	}
	taken, left, err := op.sortForHandOver(found.inventory.Entries(), live)
	if err != nil {
		return err
	}
	if err := kube.Each(ctx, taken, op.engine.Relinquish); err != nil {
		return err
	}
	for _, entry := range taken {
		op.journal.note(event.Event{Component: entry.Component, Object: op.Describe(entry), Action: event.Updated, Detail: "handed over"})
	}
	for _, entry := range left {
		op.journal.note(event.Event{Component: entry.Component, Object: op.Describe(entry), Action: event.Kept, Detail: "no tool has applied it"})
	}
	// The state goes last, so that an interrupted run can be repeated.
	for _, role := range []names.Role{names.History, names.State} {
		if _, err := op.records().DeleteSecrets(ctx, role, func(string) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// sortForHandOver returns the objects that a tool has applied, and those that it has not. The Secrets that a sync writes are in neither.
func (op operation) sortForHandOver(entries []apply.Entry, live apply.Live) (taken, left []apply.Entry, _ error) {
	var missed []string
	for _, entry := range entries {
		object := live[entry.ID]
		switch {
		case object == nil || apply.IsSynced(object):
		case apply.HasOtherApplier(object):
			taken = append(taken, entry)
		// Flux is told to leave the copy of a pull Secret alone.
		case entry.Hook || entry.Retained || entry.IsShared() || op.IsPullCopy(entry):
			left = append(left, entry)
		default:
			left = append(left, entry)
			missed = append(missed, entry.String())
		}
	}
	switch {
	case len(taken) == 0:
		return nil, nil, problem.New(problem.Position{}, "", "no tool has applied any of the installation's objects, so nothing was changed",
			"commit the output of `lanyard render --for flux` or `--for argocd`, let the tool sync, and run this again")
	case len(missed) > 0 && !op.Permissions.Force:
		return nil, nil, problem.New(problem.Position{}, "",
			"nothing was changed, as no tool has applied "+problem.Shorten(strings.Join(missed, ", ")),
			"let the tool finish, and check that it has the output of the version that is installed; --force leaves these objects behind")
	}
	return taken, left, nil
}

// warnOfTools serves the way back. A tool that still runs would undo the apply.
func warnOfTools(changes apply.ChangeSet) (warnings problem.List) {
	i := slices.IndexFunc(changes, func(c apply.Change) bool { return !c.IsHook() && apply.ToolOf(c.Live) != "" })
	if i < 0 {
		return nil
	}
	tool := apply.ToolOf(changes[i].Live)
	remedy := "if the tool still runs, it will undo this: suspend its Kustomization, or have Argo CD skip its Application"
	if strings.HasPrefix(tool, "helm") {
		remedy = "do not run `helm uninstall`, which would delete the objects: delete the Secrets that hold Helm's release instead"
	}
	warnings.Add(problem.Position{}, "", tool+" has applied this installation, and an apply takes it over", remedy)
	return warnings
}
