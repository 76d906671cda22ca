package console

import (
	"errors"
	"time"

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

type cancelRequest struct {
	Started time.Time `json:"started,omitzero" jsonschema_description:"With it, no other operation than the one that started then is cancelled."`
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
		return c.operations.start(operation{Kind: "deploy", By: r.author(), After: draft.Revision}, deploying(draft.Apply)), nil
	})
}

func (c *Console) operation(r *request, _ none) (operation, error) {
	latest := c.operations.snapshot()
	if latest.State == stateFailed {
		// The failure is worth telling even if the cluster cannot be read.
		draft, err := c.draft(r)
		latest.Superseded = err == nil && latest.isSupersededBy(draft)
	}
	return latest, nil
}

func (c *Console) cancelOperation(r *request, in cancelRequest) (operation, error) {
	err := c.operations.cancel(r.Context(), in.Started, r.author())
	return c.operations.snapshot(), err
}
