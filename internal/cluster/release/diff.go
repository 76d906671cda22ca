package release

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/render"
)

// A Diff is what an apply would do. It holds no credential.
type Diff struct {
	Changes  []Change       `json:"changes"`
	Grants   []render.Grant `json:"grants,omitempty"`
	Warnings problem.List   `json:"warnings,omitempty"`
	// Restores is the revision that a rollback would go back to. It is 0 in any other Diff.
	Restores int `json:"restores,omitempty"`
}

// A Change is one step that an apply would take.
type Change struct {
	event.Event
	// Unified is the hunks of a unified diff, from the live object to the server's dry run.
	Unified string `json:"unified,omitempty"`
}

// Diff compares the input with the cluster. Beside what preflight finds, it returns what it could compare.
func (r Release) Diff(ctx context.Context, in render.Input) (*Diff, error) {
	j := &journal{}
	p, err := r.planApply(ctx, j, in)
	if err != nil {
		return nil, j.failure(err)
	}
	return p.diff()
}

// diff describes the plan. The error is its problems.
func (p *plan) diff() (*Diff, error) {
	j := p.journal
	diff := &Diff{Changes: []Change{}, Grants: p.desired.Result.Grants, Restores: p.rollbackTo}
	add := func(e event.Event) { diff.Changes = append(diff.Changes, Change{Event: e}) }
	if p.createsNamespace {
		add(event.Event{Object: "Namespace/" + p.Namespace, Action: event.Created})
	}
	for _, c := range p.changes {
		if c.Action != event.Unchanged {
			diff.Changes = append(diff.Changes, describeChange(c, &j.redactor))
		}
	}
	for _, change := range p.sync.Changes {
		add(change.Event(""))
	}
	for _, c := range p.desired.Result.Components {
		for _, phase := range []string{"pre-", "post-"} {
			hooks, on := p.hooksOf(c.Name, p.changes, phase)
			for _, hook := range hooks {
				add(apply.HookEvent(hook, on))
			}
		}
	}
	for _, removal := range p.removals {
		if removal.HandedOver {
			// Only the record changes, and no object does.
			p.findings.Warnings.Add(problem.Position{}, "", removal.String()+" stays as it is, and becomes yours: "+removal.Reason, "")
		} else if removal.Action != event.Unchanged {
			add(removal.Event())
		}
	}
	found := j.redactor.Findings(p.findings)
	diff.Warnings = found.Warnings.Sorted()
	return diff, found.Problems.Err()
}

func describeChange(c apply.Change, redactor *redact.Redactor) Change {
	before, after := copyOfContent(c.Live), copyOfContent(c.Merged)
	if c.Merged == nil || c.Live == nil {
		// A new object reads better without the server's defaults.
		keepOnlyFieldsOf(before, c.Desired.Object)
		after = copyOfContent(c.Desired)
	}
	if c.IsSecret() {
		maskData(before, after)
	} else if c.Live != nil {
		maskReplaced(c, before, after, redactor)
	}
	if !c.IsSecret() {
		lists := []exposure.List{exposure.Of(before), exposure.Of(after)}
		before = MaskExposed(before, lists...)
		after = MaskExposed(after, lists...)
	}
	change := Change{Event: c.Event(), Unified: unified(before, after, redactor)}
	if change.Unified == "" {
		change.Detail = "only in which fields Lanyard owns"
	}
	return change
}

func copyOfContent(u *unstructured.Unstructured) manifest.Map {
	return apply.Content(u.DeepCopy())
}

// keepOnlyFieldsOf cuts a live object down to what an object that had no dry run can be compared with.
func keepOnlyFieldsOf(live, rendered manifest.Map) {
	for key, value := range live {
		if key == "data" {
			continue
		}
		if _, isRendered := rendered[key]; !isRendered {
			delete(live, key)
		} else if inner, isMap := value.(manifest.Map); isMap {
			keepOnlyFieldsOf(inner, manifest.Get[manifest.Map](rendered, key))
		}
	}
}
