package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

type redeployRequest struct {
	Revision int `json:"revision,omitempty" jsonschema_description:"With it, you get 409 if that is no longer the latest revision."`
}

type targetRequest struct {
	Revision int `json:"revision"`
}

type rollbackRequest struct {
	targetRequest
	Latest int `json:"latest,omitempty" jsonschema_description:"With it, you get 409 if that is no longer the latest revision."`
}

type rollbackDiffReply struct {
	Latest int `json:"latest" jsonschema_description:"The revision that was the latest when this was compared."`
	lanyard.Diff
	Problems config.Problems `json:"problems,omitempty"`
}

func (t targetRequest) check() error {
	if t.Revision < 1 {
		return refuse(http.StatusBadRequest, "revision is required: take it from GET %s/revisions", apiPrefix)
	}
	return nil
}

func (c *Console) redeploy(r *request, in redeployRequest) (operation, error) {
	return c.startFromHistory(r, "redeploy", in.Revision, func(draft *lanyard.Draft) work { return deploying(draft.Redeploy) })
}

func (c *Console) rollback(r *request, in rollbackRequest) (operation, error) {
	if err := in.check(); err != nil {
		return operation{}, err
	}
	return c.startFromHistory(r, "rollback", in.Latest, func(*lanyard.Draft) work {
		return deploying(func(ctx context.Context, options lanyard.Options) (*lanyard.Outcome, error) {
			return c.Cluster.Rollback(ctx, c.Target, in.Revision, options)
		})
	})
}

func (c *Console) diffRollback(r *request, in targetRequest) (rollbackDiffReply, error) {
	if err := in.check(); err != nil {
		return rollbackDiffReply{}, err
	}
	draft, err := c.draft(r)
	if err != nil {
		return rollbackDiffReply{}, err
	}
	reply := rollbackDiffReply{Latest: draft.Revision, Diff: lanyard.Diff{Changes: []lanyard.Change{}}}
	diff, err := withRenderSlot(c, r, func() (*lanyard.Diff, error) { return c.Cluster.DiffRollback(r.Context(), c.Target, in.Revision) })
	if diff != nil {
		reply.Diff = *diff
	}
	if errors.As(err, &reply.Problems) {
		return reply, nil
	}
	return reply, err
}

func (c *Console) test(r *request, _ none) (operation, error) {
	return c.startFromHistory(r, "test", 0, func(*lanyard.Draft) work {
		return func(ctx context.Context, options lanyard.Options) (result, error) {
			report, err := c.Cluster.Test(ctx, c.Target, lanyard.TestOptions{Progress: options.Progress})
			return result{Tests: report}, err
		}
	})
}

// startFromHistory starts an operation on a stored revision. seen is the latest revision that the client knows of, or 0.
func (c *Console) startFromHistory(r *request, kind string, seen int, prepare func(*lanyard.Draft) work) (operation, error) {
	return withDraft(c, r, func(draft *lanyard.Draft) (operation, error) {
		switch {
		case draft.Revision == 0:
			return operation{}, refuse(http.StatusConflict, "nothing has been deployed yet")
		case seen != 0 && seen != draft.Revision:
			return operation{}, refuse(http.StatusConflict,
				"revision %d has been made since you saw revision %d as the latest, so nothing was done: look at the history again", draft.Revision, seen)
		}
		return c.operations.start(operation{Kind: kind, By: r.author(), After: draft.Revision}, prepare(draft)), nil
	})
}
