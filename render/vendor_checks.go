package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/input/expr"
	"github.com/lanyard-dev/lanyard/internal/tracing/marker"
)

// defaultCheckTimeout leaves time to pull a small image.
const defaultCheckTimeout = 2 * time.Minute

// A Check is one of the Application's checks whose condition holds.
type Check struct {
	Declared *config.Check
	// Job is the check's file, rendered as if it were the only component. It is nil for a require.
	Job *Result
	// Timeout bounds the Job.
	Timeout time.Duration

	// holds is a function so that printing a Check does not reach the config.
	holds func(facts map[string]any) (bool, error)
}

// Holds evaluates a require. The facts join what expressions see as cluster.
func (c Check) Holds(facts map[string]any) (bool, error) { return c.holds(facts) }

// Field names the check in a message.
func (c Check) Field() string { return fieldOfCheck(c.Declared) }

func fieldOfCheck(check *config.Check) string { return "checks[" + check.Name + "]" }

// Checks returns the Application's checks that apply to the Installation. None of their objects is part of a Render.
func (r *Renderer) Checks(ctx context.Context, cluster Cluster) ([]Check, error) {
	app := r.in.Application
	if len(app.Checks) == 0 {
		return nil, nil
	}
	bound, err := r.bind(ctx, Options{Cluster: cluster})
	if err != nil {
		return nil, err
	}
	withFacts, err := expr.NewEnvWithFacts(app.Config)
	if err != nil {
		return nil, err
	}

	var (
		checks   []Check
		problems problem.List
	)
	scope := bound.newPass(bound.rounds[marker.First], false).scope
	for i := range app.Checks {
		declared := &app.Checks[i]
		applies, err := scope.Holds(declared.When, declared.At("when"), fieldOfCheck(declared)+".when")
		problems.AddError(declared.At(), "", err)
		if !applies {
			continue
		}
		timeout, _ := time.ParseDuration(declared.Timeout) // New has checked it.
		check := Check{Declared: declared, Timeout: cmp.Or(timeout, defaultCheckTimeout), holds: requirement(declared, scope, withFacts)}
		if declared.Job != "" {
			check.Job, err = r.renderCheckJob(ctx, declared, r.in.Installation.Patches, cluster)
			problems.AddError(declared.At("job"), check.Field()+".job", err)
		}
		if declared.Job == "" || check.Job != nil {
			checks = append(checks, check)
		}
	}
	return checks, cmp.Or(ctx.Err(), problems.Err())
}

func requirement(check *config.Check, scope expr.Scope, withFacts *expr.Env) func(map[string]any) (bool, error) {
	scope.Env = withFacts
	return func(facts map[string]any) (bool, error) {
		cluster := maps.Clone(scope.Variables["cluster"].(map[string]any))
		maps.Copy(cluster, facts)
		return scope.With("cluster", cluster).Holds(check.Require, check.At("require"), fieldOfCheck(check)+".require")
	}
}

// checkChecks finds the faults of the Application's checks. It reads their files, which puts those into bundles and revisions.
func (r *Renderer) checkChecks(problems *problem.List) {
	app := r.in.Application
	if len(app.Checks) == 0 {
		return
	}
	withFacts, err := expr.NewEnvWithFacts(app.Config)
	if err != nil {
		problems.AddError(app.At("checks"), "checks", err)
		return
	}
	for i := range app.Checks {
		check := &app.Checks[i]
		field := fieldOfCheck(check)
		if slices.ContainsFunc(app.Checks[:i], func(other config.Check) bool { return other.Name == check.Name }) {
			problems.Add(check.At("name"), field, "another check has this name", "rename one of them")
		}
		if (check.Require == "") == (check.Job == "") {
			problems.Add(check.At(), field, "needs exactly one of require and job", "give it one, and make any other a check of its own")
		}
		_, err := r.declaration.Env.CheckCondition(check.When, check.At("when"), field+".when")
		problems.AddError(check.At(), "", err)
		_, err = withFacts.CheckCondition(check.Require, check.At("require"), field+".require")
		problems.AddError(check.At(), "", err)
		problems.AddError(check.At("timeout"), field+".timeout", checkTimeoutOf(check))
		if check.Job != "" {
			r.loadJobFile(check.Job, check.At("job"), field+".job", "nothing would be checked", problems)
		}
	}
}

func checkTimeoutOf(check *config.Check) error {
	switch timeout, err := time.ParseDuration(check.Timeout); {
	case check.Timeout == "":
		return nil
	case check.Job == "":
		return errors.New("only a job has a timeout\nremove it")
	case err != nil || timeout <= 0:
		return fmt.Errorf("%q is not a duration\nwrite it like 90s or 10m", check.Timeout)
	}
	return nil
}
