package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/Masterminds/semver/v3"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/config"
)

type preflightReply struct {
	Version string `json:"version" jsonschema_description:"That of the config which was checked."`
	Passed  bool   `json:"passed"`
	findings
}

type diffReply struct {
	Version string `json:"version" jsonschema_description:"That of the config which was compared."`
	// Upgrade is there to warn of a file or a bundle that is older than the cluster, which a list of changes would not show.
	Upgrade *upgrade `json:"upgrade,omitempty" jsonschema_description:"Absent unless the Application's version changes."`
	lanyard.Diff
	Problems config.Problems `json:"problems,omitempty"`
}

type upgrade struct {
	From        string `json:"from"`
	To          string `json:"to"`
	IsDowngrade bool   `json:"isDowngrade"`
}

type rollbackRequest struct {
	Revision int `json:"revision"`
}

// review runs a check of the saved config. The problems that it finds are returned as a result, and do not fail the request.
func (c *Console) review(r *request, check func(*lanyard.Installation) error) (version string, problems config.Problems, err error) {
	draft, err := c.draft(r)
	if err != nil {
		return "", nil, err
	}
	_, err = withRenderSlot(c, r, func() (none, error) {
		installation, err := draft.Installation()
		if err != nil {
			return none{}, err
		}
		return none{}, check(installation)
	})
	if found, ok := errors.AsType[config.Problems](err); ok {
		return draft.Version, found, nil
	}
	return draft.Version, nil, err
}

func (c *Console) preflight(r *request, _ none) (preflightReply, error) {
	var warnings config.Problems
	version, problems, err := c.review(r, func(installation *lanyard.Installation) (err error) {
		warnings, err = c.Cluster.Preflight(r.Context(), installation)
		return err
	})
	return preflightReply{
		Version:  version,
		Passed:   len(problems) == 0,
		findings: findings{Problems: problems, Warnings: warnings},
	}, err
}

func (c *Console) diff(r *request, _ none) (diffReply, error) {
	// The list is empty and not nil, so that the JSON has no null where the config does not render.
	reply := diffReply{Diff: lanyard.Diff{Changes: []lanyard.Change{}}}
	version, problems, err := c.review(r, func(installation *lanyard.Installation) error {
		upgrade, err := c.upgradeTo(r, installation.Application().Version)
		if err != nil {
			return err
		}
		reply.Upgrade = upgrade

		diff, err := c.Cluster.Diff(r.Context(), installation)
		if diff != nil {
			reply.Diff = *diff
		}
		return err
	})
	reply.Version = version
	reply.Problems = problems
	return reply, err
}

// upgradeTo describes the step from the deployed version to this one. It returns nil if they are the same, or if nothing is deployed.
func (c *Console) upgradeTo(r *request, version string) (*upgrade, error) {
	history, err := c.revisions(r, none{})
	if err != nil || len(history.Revisions) == 0 {
		return nil, err
	}
	deployed := history.Revisions[len(history.Revisions)-1].Version
	if deployed == version {
		return nil, nil
	}
	from, fromErr := semver.NewVersion(deployed)
	to, toErr := semver.NewVersion(version)
	isDowngrade := fromErr == nil && toErr == nil && to.LessThan(from)
	return &upgrade{From: deployed, To: version, IsDowngrade: isDowngrade}, nil
}

func (c *Console) deploy(r *request, in versionRequest) (operation, error) {
	return changeDraft(c, r, in.Version, func(draft *lanyard.Draft) (operation, error) {
		return c.operations.start("deploy", r.author(), draft.Apply), nil
	})
}

func (c *Console) redeploy(r *request, _ none) (operation, error) {
	return c.startFromHistory(r, "redeploy", func(draft *lanyard.Draft) work { return draft.Redeploy })
}

func (c *Console) rollback(r *request, in rollbackRequest) (operation, error) {
	if in.Revision < 1 {
		return operation{}, refuse(http.StatusBadRequest, "revision is required: take it from GET %s/revisions", apiPrefix)
	}
	return c.startFromHistory(r, "rollback", func(*lanyard.Draft) work {
		return func(ctx context.Context, options lanyard.Options) (*lanyard.Outcome, error) {
			return c.Cluster.Rollback(ctx, c.Target, in.Revision, options)
		}
	})
}

// startFromHistory starts an operation that deploys a stored revision. The client sends no version, as the draft is not deployed.
func (c *Console) startFromHistory(r *request, kind string, prepare func(*lanyard.Draft) work) (operation, error) {
	draft, err := c.draft(r)
	if err != nil {
		return operation{}, err
	}
	if draft.Revision == 0 {
		return operation{}, refuse(http.StatusConflict, "nothing has been deployed yet")
	}
	return changeDraft(c, r, draft.Version, func(draft *lanyard.Draft) (operation, error) {
		return c.operations.start(kind, r.author(), prepare(draft)), nil
	})
}

func (c *Console) operation(*request, none) (operation, error) { return c.operations.snapshot(), nil }
