// Package preflight finds what would make an apply fail or do harm, before anything is written.
//
// To add a check, write a function of the type check in a file of its own, and add it to checks.
package preflight

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
)

// A Subject is what is checked.
type Subject struct {
	Clients *kube.Clients
	APIs    *kube.APIs
	Desired *desired.State
	Secrets *desired.Secrets
	// Config is what the revision would store. Previous is the latest revision's, or nil if there is none or it is lost.
	Config, Previous *history.Config
	// Force goes on where an immutable field would get another value.
	Force bool
}

// A check only reads. It returns an error only if it cannot go on.
type check func(context.Context, Subject) (problem.Findings, error)

func checks() []check {
	return []check{
		checkNotEmpty,
		checkSecrets,
		checkAccounts,
		checkChangedCredentials,
		checkRequirements,
		checkImages,
		checkExposures,
		checkNamespacesOfCopies,
	}
}

// Run makes every check but that of the user's rights, which needs to know what will be written.
func Run(ctx context.Context, subject Subject) (problem.Findings, error) {
	var all problem.Findings
	for _, check := range checks() {
		found, err := check(ctx, subject)
		if err != nil {
			return all, err
		}
		all.Add(found)
	}
	return all, nil
}
