package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A Status is how an installation is doing. It holds no credential.
type Status struct {
	Revision Revision `json:"revision"`
	// Healthy says that the last operation succeeded, that every object is ready, and that there are no Problems.
	Healthy     bool               `json:"healthy"`
	Objects     []ObjectStatus     `json:"objects"`
	Credentials []CredentialStatus `json:"credentials"`
	// Problems are missing Secrets and keys, and what a sync would fail on.
	Problems problem.List `json:"problems,omitempty"`
}

// An ObjectStatus is the readiness of one object.
type ObjectStatus struct {
	Component string `json:"component,omitempty"`
	Object    string `json:"object"`
	Ready     bool   `json:"ready"`
	Detail    string `json:"detail,omitempty"`
}

// A CredentialStatus is a credential as the cluster has it.
type CredentialStatus struct {
	render.Credential
	// Expires is set for a certificate.
	Expires time.Time `json:"expires,omitzero"`
	// Copied is when a storeRef's present value came from its store.
	Copied time.Time `json:"copied,omitzero"`
	// Stale are the workloads that still run with an older value.
	Stale []rotation.Stale `json:"stale,omitempty"`
}

// Status reads only.
func (s Site) Status(ctx context.Context) (*Status, error) {
	loaded, err := s.existingState(ctx)
	if err != nil {
		return nil, err
	}
	status := &Status{Revision: loaded.latest().Revision, Objects: []ObjectStatus{}, Credentials: []CredentialStatus{}}
	if !loaded.isInstalled() {
		return status, nil
	}
	var hide redactor
	if err := s.credentialStatus(ctx, loaded, status, &hide); err != nil {
		return nil, err
	}
	if status.Objects, err = s.objectStatus(ctx, loaded, &hide); err != nil {
		return nil, err
	}
	status.Healthy = status.Revision.Outcome == succeeded && len(status.Problems) == 0 && !slices.ContainsFunc(status.Objects, func(o ObjectStatus) bool { return !o.Ready })
	return status, nil
}

func (s Site) objectStatus(ctx context.Context, loaded *state, hide *redactor) ([]ObjectStatus, error) {
	apis, err := s.Discover(ctx)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(loaded.Inventory), func(e entry) bool { return e.Hook || e.Retained })
	statuses, positions := make([]ObjectStatus, len(entries)), make([]int, len(entries))
	for i := range positions {
		positions[i] = i
	}
	err = each(ctx, positions, func(ctx context.Context, i int) (err error) {
		o := &object{id: entries[i].id}
		if resource, served := apis.AnyVersion(entries[i].kind()); served {
			o.live, err = getObject(ctx, s.clientFor(resource, o.Namespace), o.id)
		}
		v := isReady(o)
		if statuses[i] = (ObjectStatus{Component: entries[i].Component, Object: o.String(), Ready: v.done}); !v.done {
			statuses[i].Detail = hide.text(cmp.Or(s.podReason(ctx, o), v.detail))
		}
		return err
	})
	slices.SortStableFunc(statuses, func(a, b ObjectStatus) int { return cmp.Compare(a.Component, b.Component) })
	return statuses, err
}

func (s Site) credentialStatus(ctx context.Context, loaded *state, status *Status, hide *redactor) error {
	stored, err := s.loadConfig(ctx, loaded.latest())
	if err != nil {
		return err
	}
	report, err := s.previewRotation(ctx)
	if err != nil {
		return err
	}
	status.Problems = report.Problems
	for _, c := range stored.Credentials {
		found := CredentialStatus{Credential: c}
		found.Stale = slices.DeleteFunc(slices.Clone(report.Stale), func(stale rotation.Stale) bool { return !slices.Contains(stale.Fields, c.Field) })
		found.noteOutdatedDerivations(report.Changes)
		if c.Secret != "" {
			if err := s.inspect(ctx, &found, &status.Problems, hide); err != nil {
				return err
			}
		}
		status.Credentials = append(status.Credentials, found)
	}
	return nil
}

const notSynced = "`lanyard sync` has not run since the change"

// noteOutdatedDerivations adds the consumers that need no restart, such as a CronJob, but read a derived Secret that a sync would change.
func (c *CredentialStatus) noteOutdatedDerivations(pending []rotation.Change) {
	for _, use := range c.Uses {
		isOutdated := use.Derived && slices.ContainsFunc(pending, func(change rotation.Change) bool {
			return change.Object == "Secret/"+use.Secret && change.Action == event.Updated && slices.Contains(change.Fields, c.Field)
		})
		if isOutdated && !slices.ContainsFunc(c.Stale, func(stale rotation.Stale) bool { return stale.Object == use.Object }) {
			c.Stale = append(c.Stale, rotation.Stale{Object: use.Object, Fields: []string{c.Field}, Reason: notSynced})
		}
	}
}

func (s Site) inspect(ctx context.Context, c *CredentialStatus, problems *problem.List, hide *redactor) error {
	secret, err := s.secret(ctx, c.Secret)
	if secret == nil {
		if err == nil && len(c.Uses) > 0 {
			problems.Add(problem.Position{}, c.Field, fmt.Sprintf("the Secret %q does not exist", c.Secret), "new pods cannot start until it does")
		}
		return err
	}
	hide.addCredential(c.Credential, secret)
	c.inspectCopy(secret, problems)
	for _, use := range c.Uses {
		if _, has := secret.Data[use.Key]; !has && use.Secret == c.Secret && use.Container != "" {
			problems.Add(problem.Position{}, c.Field, fmt.Sprintf("the Secret %q has no key %q", c.Secret, use.Key), "new pods cannot start until it has")
		}
	}
	if certificate := parseCertificate(secret.Data[c.Keys["cert"]]); certificate != nil && c.Type == config.TypeTLS {
		if c.Expires = certificate.NotAfter; time.Now().After(c.Expires) {
			problems.Add(problem.Position{}, c.Field, "the certificate has expired", "renew it")
		}
	}
	return nil
}

// previewRotation counts the workloads that a sync would restart as stale.
func (s Site) previewRotation(ctx context.Context) (rotation.Report, error) {
	recipes, recipesErr := rotation.ListRecipes(ctx, s.Typed, s.Namespace, s.Name)
	workloads, err := rotation.ListWorkloads(ctx, s.Typed, s.Namespace, s.Name)
	if err = cmp.Or(recipesErr, err); err != nil {
		return rotation.Report{}, err
	}
	pass := s.pass()
	pass.DryRun, pass.Recipes, pass.Workloads = true, recipes, workloads
	report, _ := pass.Run(ctx) // The error is the report's problems.
	for _, change := range report.Changes {
		if change.Action == event.Restarted {
			report.Stale = append(report.Stale, rotation.Stale{Object: change.Object, Fields: change.Fields, Reason: notSynced})
		}
	}
	return report, nil
}
