package release

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/facts"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/render"
)

// A checkResult is how one of the Application's checks has ended. The zero value is a pass.
type checkResult struct {
	// failure says how the check has failed. The vendor's message comes before it.
	failure string
	// obstacle says what kept the check from an answer. That is as grave as a failure, and is not what the vendor's message is about.
	obstacle string
	// postponed says why the check cannot be made at this point. That stops nothing.
	postponed string
}

// planChecks renders the Application's checks, and evaluates those that only read. A rollback has none, so that none can hold it up.
func (p *plan) planChecks(ctx context.Context) (jobs []render.Check, found problem.Findings, _ error) {
	if len(p.input.Application.Checks) == 0 || p.rollbackTo != 0 {
		return nil, found, nil
	}
	if p.Permissions.SkipChecks {
		found.Warnings.Add(p.input.Application.At("checks"), "checks", "are skipped, as you asked", "")
		return nil, found, nil
	}
	renderer, err := render.New(p.input)
	if err != nil {
		return nil, found, err
	}
	checks, err := renderer.Checks(ctx, p.cluster())
	if err != nil {
		return nil, found, err
	}

	isJob := func(c render.Check) bool { return c.Job != nil }
	if requires := slices.DeleteFunc(slices.Clone(checks), isJob); len(requires) > 0 {
		known, err := facts.Read(ctx, p.Clients, p.apis)
		if err != nil {
			return nil, found, err
		}
		variables := known.Variables()
		for _, check := range requires {
			found.Add(p.findingsOf(check, evaluate(check, variables)))
		}
	}
	return slices.DeleteFunc(checks, func(c render.Check) bool { return !isJob(c) }), found, nil
}

func evaluate(check render.Check, facts map[string]any) checkResult {
	holds, err := check.Holds(facts)
	absent, isAbsent := errors.AsType[*expr.AbsentError](err)
	switch {
	case isAbsent && strings.HasPrefix(absent.Field, "cluster."):
		return checkResult{postponed: "you lack the rights to find out " + absent.Field}
	case err != nil:
		var problems problem.List
		problems.AddError(problem.Position{}, "", err)
		return checkResult{obstacle: problems[0].Message}
	case !holds:
		return checkResult{failure: "it requires " + strings.Join(strings.Fields(check.Declared.Require), " ")}
	}
	return checkResult{}
}

// runCheckJobs runs the Jobs side by side. It is the one step before a revision that writes, and it removes all that it has made.
func (p *plan) runCheckJobs(ctx context.Context) (found problem.Findings, _ error) {
	results := make([]checkResult, len(p.checkJobs))
	err := kube.EachIndex(ctx, len(results), func(ctx context.Context, i int) error {
		results[i] = p.runCheck(ctx, p.checkJobs[i])
		return nil
	})
	for i, result := range results {
		found.Add(p.findingsOf(p.checkJobs[i], result))
	}
	return found, cmp.Or(ctx.Err(), err)
}

func (p *plan) findingsOf(check render.Check, result checkResult) (found problem.Findings) {
	finding := problem.Problem{Position: check.Declared.At(), Field: check.Field()}
	switch {
	case result.postponed != "":
		finding.Message = "is not checked: " + result.postponed
		return problem.Findings{Warnings: problem.List{finding}}
	case result.obstacle != "":
		finding.Message = "cannot be checked: " + result.obstacle
		finding.Remedy = "mend that; or go on without the Application's checks, with --skip-checks"
	case result.failure != "":
		finding.Message = cmp.Or(strings.TrimSpace(check.Declared.Message), "has failed")
		finding.Remedy = result.failure
	default:
		return found
	}

	switch {
	case check.Declared.Severity == config.SeverityWarning:
		found.Warnings.Append(finding)
	case p.Expected.IsPending:
		finding.Remedy += "\nan installation that this one depends on is not there yet, so the apply checks this again"
		found.Warnings.Append(finding)
	default:
		found.Problems.Append(finding)
	}
	return found
}
