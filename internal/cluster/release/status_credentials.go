package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/preflight"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A CredentialStatus is a credential as the cluster has it.
type CredentialStatus struct {
	render.Credential
	// Expires is set for a certificate.
	Expires time.Time `json:"expires,omitzero"`
	// Copied is when a storeRef's present value came from its store.
	Copied time.Time `json:"copied,omitzero"`
	// Stale are the workloads that still run with an older value.
	Stale     []rotation.Stale `json:"stale,omitempty"`
	FailedJob *FailedJob       `json:"failedJob,omitempty"`
}

const notSynced = "`lanyard sync` has not run since the change"

// previewSync counts the workloads that a sync would restart, now or in their turn, as stale.
func (r Release) previewSync(ctx context.Context, parts rotation.Parts) rotation.Report {
	pass := r.pass()
	pass.DryRun = true
	pass.Recipes = parts.Recipes
	pass.Workloads = parts.Workloads
	report, _ := pass.Run(ctx) // The error is the report's problems.
	for _, change := range report.Changes {
		isJob := strings.HasPrefix(change.Object, "Job/") && change.Action != event.Updated
		if change.Action == event.Restarted || isJob {
			report.Stale = append(report.Stale, rotation.Stale{Object: change.Object, Fields: change.Fields, Reason: notSynced})
		}
	}
	for _, waiting := range report.Waiting {
		if !slices.ContainsFunc(report.Stale, func(s rotation.Stale) bool { return s.Object == waiting.Object }) {
			report.Stale = append(report.Stale, waiting)
		}
	}
	return report
}

// outdatedPullCopies are problems, and not stale workloads, since it is only the next pod that fails.
func (r Release) outdatedPullCopies(entries []apply.Entry, preview rotation.Report) (problems problem.List) {
	for _, change := range preview.Changes {
		if slices.ContainsFunc(entries, func(e apply.Entry) bool { return r.IsPullCopy(e) && r.Describe(e) == change.Object }) {
			problems.Add(problem.Position{}, strings.Join(change.Fields, ", "), change.Object+" lacks the present login", "run `lanyard sync`")
		}
	}
	return problems
}

func (r Release) credentialStatus(ctx context.Context, c render.Credential, preview rotation.Report) (CredentialStatus, problem.List, error) {
	status := CredentialStatus{Credential: c, Stale: staleConsumers(c, preview)}
	var problems problem.List
	report := func(message, remedy string) { problems.Add(problem.Position{}, c.Field, message, remedy) }

	if c.Source == config.SourceServiceAccountRef {
		exists, err := preflight.AccountExists(ctx, r.Clients, r.Namespace, c.ServiceAccount)
		if err == nil && !exists {
			report(fmt.Sprintf("the ServiceAccount %q does not exist", c.ServiceAccount), "new pods cannot start until it does")
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return status, nil, err
		}
	}
	if c.Secret == "" {
		return status, problems, nil
	}
	secret, err := r.Clients.Secret(ctx, r.Namespace, c.Secret)
	if secret == nil {
		if err == nil && len(c.Uses) > 0 {
			report(fmt.Sprintf("the Secret %q does not exist", c.Secret), "new pods cannot start until it does")
		}
		return status, problems, err
	}

	copied := rotation.StateOfCopy(secret)
	status.Copied = copied.CopiedAt
	if copied.Failure != "" {
		report(fmt.Sprintf("its value is the last good one, and is %s old", time.Since(copied.CopiedAt).Round(time.Second)),
			fmt.Sprintf("since %s: %s", copied.FailingSince.Format(time.RFC3339), copied.Failure))
	}
	for _, use := range c.Uses {
		if _, has := secret.Data[use.Key]; !has && use.Secret == c.Secret && use.Container != "" {
			report(fmt.Sprintf("the Secret %q has no key %q", c.Secret, use.Key), "new pods cannot start until it has")
		}
	}
	if certificate := preflight.ParseCertificate(secret.Data[c.Keys["cert"]]); certificate != nil && c.Type == config.TypeTLS {
		status.Expires = certificate.NotAfter
		if time.Now().After(status.Expires) {
			report("the certificate has expired", "renew it")
		}
	}
	return status, problems, nil
}

// staleConsumers also names those that need no restart, such as a CronJob, but read a derived Secret that a sync would change.
func staleConsumers(c render.Credential, preview rotation.Report) []rotation.Stale {
	stale := slices.DeleteFunc(slices.Clone(preview.Stale), func(s rotation.Stale) bool { return !slices.Contains(s.Fields, c.Field) })
	for _, use := range c.Uses {
		isOutdated := use.Derived && slices.ContainsFunc(preview.Changes, func(change rotation.Change) bool {
			return (change.Object == "Secret/"+use.Secret || change.Object == use.Object) && change.Action == event.Updated && slices.Contains(change.Fields, c.Field)
		})
		isNamed := slices.ContainsFunc(stale, func(s rotation.Stale) bool { return s.Object == use.Object })
		if isOutdated && !isNamed {
			stale = append(stale, rotation.Stale{Object: use.Object, Fields: []string{c.Field}, Reason: notSynced})
		}
	}
	return stale
}
