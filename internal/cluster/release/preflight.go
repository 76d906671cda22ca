package release

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/cluster/preflight"
	"github.com/lanyard-dev/lanyard/internal/input/bind"
	"github.com/lanyard-dev/lanyard/render"
)

// Preflight makes every check that Apply makes before its first write, and returns the warnings.
func (r Release) Preflight(ctx context.Context, in render.Input) (problem.List, error) {
	return r.preflight(ctx, in, true)
}

// PreflightWithoutJobs is Preflight less the Application's checks that are Jobs. It writes nothing at all.
func (r Release) PreflightWithoutJobs(ctx context.Context, in render.Input) (problem.List, error) {
	return r.preflight(ctx, in, false)
}

func (r Release) preflight(ctx context.Context, in render.Input, runsJobs bool) (problem.List, error) {
	j := &journal{}
	p, err := r.planApply(ctx, j, in)
	if err != nil {
		return nil, j.failure(err)
	}
	p.findings.Add(p.checkRights(ctx))
	if runsJobs && len(p.findings.Problems) == 0 {
		found, err := p.runCheckJobs(ctx)
		if err != nil {
			return nil, j.failure(err)
		}
		p.findings.Add(found)
		p.findings.Warnings.Append(j.warnings...)
	}
	found := j.redactor.Findings(p.findings)
	return found.Warnings.Sorted(), found.Problems.Err()
}

// Fit makes the checks of credentials that need no render, for a form.
func (r Release) Fit(ctx context.Context, credentials []*bind.Credential) (problems, warnings problem.List, err error) {
	found, err := preflight.CheckCredentials(ctx, r.Clients, r.Namespace, credentials)
	return found.Problems, found.Warnings, err
}

func (op operation) runPreflight(ctx context.Context, c comparison, content *history.Content) (problem.Findings, error) {
	return preflight.Run(ctx, preflight.Subject{
		Clients:  op.Clients,
		APIs:     op.apis,
		Desired:  c.desired,
		Secrets:  c.secrets,
		Config:   content.Config,
		Previous: c.record.previous,
		Force:    op.Permissions.Force,
	})
}

func (p *plan) checkRights(ctx context.Context) problem.Findings {
	found := preflight.CheckRights(ctx, p.Clients, preflight.Work{
		Namespace:        p.Namespace,
		CreatesNamespace: p.createsNamespace,
		Changes:          p.changes,
		Removals:         p.removals,
	})
	found.Add(p.checkOwnConsoleStays(ctx))
	return found
}

// Brings returns what an apply of the input would put in the cluster for others to use.
func (r Release) Brings(ctx context.Context, in render.Input) (desired.Expected, error) {
	j := &journal{}
	op, err := r.start(ctx, j)
	if err != nil {
		return desired.Expected{}, err
	}
	want, err := op.renderAsInstalled(ctx, in)
	if err != nil {
		return desired.Expected{}, j.failure(err)
	}
	head, err := r.Head(ctx)
	brought := want.Brings()
	brought.IsPending = !head.Installed
	return brought, err
}
