package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/internal/cluster/history"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// A Status is how an installation is doing. It holds no credential.
type Status struct {
	Revision history.Revision `json:"revision"`
	// Healthy says that the last operation succeeded, that every object is ready and has not drifted,
	// that no workload is stale, and that there are no Problems.
	Healthy     bool               `json:"healthy"`
	Objects     []ObjectStatus     `json:"objects"`
	Credentials []CredentialStatus `json:"credentials"`
	// Problems are missing Secrets and keys, lost records, and what a sync would fail on.
	Problems problem.List `json:"problems,omitempty"`
	Notes    []Notes      `json:"notes,omitempty"`
}

// An ObjectStatus is the readiness of one object.
type ObjectStatus struct {
	Component string `json:"component,omitempty"`
	Object    string `json:"object"`
	Ready     bool   `json:"ready"`
	Detail    string `json:"detail,omitempty"`
	// Stopped says that it is a workload which is scaled to 0.
	Stopped bool `json:"stopped,omitempty"`
	// Drift says what someone has changed of the fields that Lanyard applies. It is empty if nothing.
	Drift string `json:"drift,omitempty"`
}

// Status reads only.
func (r Release) Status(ctx context.Context) (*Status, error) {
	j := &journal{}
	status, err := r.status(ctx, j)
	if err != nil {
		return nil, j.failure(err)
	}
	status.Problems = j.redactor.Problems(status.Problems)
	for i, o := range status.Objects {
		status.Objects[i].Detail = j.redactor.Text(o.Detail)
		status.Objects[i].Drift = j.redactor.Text(o.Drift)
	}
	return status, nil
}

func (r Release) status(ctx context.Context, j *journal) (*Status, error) {
	state, err := r.existingState(ctx)
	if err != nil {
		return nil, err
	}
	status := &Status{Revision: state.Latest().Revision, Objects: []ObjectStatus{}, Credentials: []CredentialStatus{}}
	if !state.IsInstalled() {
		return status, nil
	}
	op, err := r.start(ctx, j)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(state.Inventory), func(e apply.Entry) bool { return e.Hook || e.Retained })
	live, err := op.engine.GetAll(ctx, entries)
	if err != nil {
		return nil, err
	}
	found, err := op.checkRecord(ctx, state, live)
	if err != nil {
		return nil, err
	}
	status.Problems = recordProblems(found)
	status.Notes = notesOf(state)

	drift := op.findDrift(ctx, found, entries, live)
	if status.Objects, err = op.objectStatuses(ctx, entries, live, drift); err != nil {
		return nil, err
	}
	status.Objects = append(status.Objects, op.informerStatuses(ctx, state.Informers)...)
	stored, err := r.records().LatestConfig(ctx, state)
	if err != nil {
		return nil, err
	}
	// The values are read after the text that may quote them, so that none is newer than the redactor.
	op.keepHiding(ctx, credentialsOf(stored), state.References)

	parts, err := rotation.ListParts(ctx, r.Clients.Typed, r.Namespace, r.Name)
	if err != nil {
		return nil, err
	}
	report := r.previewSync(ctx, parts)
	status.Problems.Append(report.Problems...)
	status.Problems.Append(r.outdatedPullCopies(entries, report)...)
	if stored != nil {
		installed := &desired.State{Result: &render.Result{Credentials: stored.Credentials}, Recipes: parts.ParsedRecipes()}
		for _, c := range stored.Credentials {
			credential, problems, err := r.credentialStatus(ctx, c, report)
			if err != nil {
				return nil, err
			}
			if credential.FailedJob, err = op.failedJob(ctx, c, secretsInLogs{installed: installed, referenced: state.References}); err != nil {
				return nil, err
			}
			status.Credentials = append(status.Credentials, credential)
			status.Problems.Append(problems...)
		}
	}
	status.Healthy = status.isHealthy() && len(report.Stale) == 0
	return status, nil
}

func (s *Status) isHealthy() bool {
	return s.Revision.Outcome == history.Succeeded && len(s.Problems) == 0 &&
		!slices.ContainsFunc(s.Objects, func(o ObjectStatus) bool { return !o.Ready || o.Drift != "" }) &&
		!slices.ContainsFunc(s.Credentials, func(c CredentialStatus) bool { return len(c.Stale) > 0 })
}

func recordProblems(r record) (problems problem.List) {
	const remedy = "apply the Installation again"
	if r.isBehind() {
		problems.Add(problem.Position{}, "", r.describeBehind(), remedy)
	}
	if r.condition.LatestIsLost {
		problems.Add(problem.Position{}, "", fmt.Sprintf("the history of revision %d is lost", r.state.LatestNumber()), remedy)
	}
	return problems
}

func (op operation) objectStatuses(ctx context.Context, entries []apply.Entry, live apply.Live, drift map[apply.ID]string) ([]ObjectStatus, error) {
	statuses := make([]ObjectStatus, len(entries))
	err := kube.EachIndex(ctx, len(entries), func(ctx context.Context, i int) error {
		entry := entries[i]
		object := live[entry.ID]
		verdict := op.engine.Ready(ctx)(apply.Change{Object: apply.Object{ID: entry.ID}, Action: event.Unchanged, Live: object})
		statuses[i] = ObjectStatus{Component: entry.Component, Object: op.Describe(entry), Ready: verdict.Done, Drift: drift[entry.ID]}
		if !verdict.Done {
			statuses[i].Detail = cmp.Or(op.engine.Reason(ctx, object), verdict.Detail)
		}
		statuses[i].noteIfStopped(object)
		return ctx.Err()
	})
	slices.SortStableFunc(statuses, func(a, b ObjectStatus) int { return cmp.Compare(a.Component, b.Component) })
	return statuses, err
}
