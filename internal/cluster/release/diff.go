package release

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/render"
)

// A Diff is what an apply would do. It holds no credential.
type Diff struct {
	Changes  []Change       `json:"changes"`
	Grants   []render.Grant `json:"grants,omitempty"`
	Warnings problem.List   `json:"warnings,omitempty"`
}

// A Change is one step that an apply would take.
type Change struct {
	Event
	// Unified is the hunks of a unified diff, from the live object to the server's dry run.
	Unified string `json:"unified,omitempty"`
}

// Diff compares the input with the cluster. Beside what preflight finds, it returns what it could compare.
func (s Site) Diff(ctx context.Context, in render.Input) (*Diff, error) {
	p, err := s.plan(ctx, in, 0)
	if err != nil {
		return nil, err
	}
	diff := &Diff{Changes: []Change{}, Grants: p.result.Grants, Warnings: p.warnings.Sorted()}
	if p.namespaceMissing {
		diff.add(Event{Object: "Namespace/" + p.Namespace, Action: Created}, "")
	}
	for _, o := range p.objects {
		if o.action != unchanged {
			p.diffObject(diff, o)
		}
	}
	for _, change := range p.sync.Changes {
		diff.add(eventOf("", change), "")
	}
	for _, c := range p.result.Components {
		for _, phase := range []string{"pre-", "post-"} {
			event := helmrelease.HookEvent(phase + p.operationFor(c))
			for _, hook := range p.hooksFor(c.Name, event) {
				diff.add(Event{c.Name, hook.String(), Ran, event.String() + " hook"}, "")
			}
		}
	}
	for _, r := range p.retired {
		if r.action != unchanged {
			diff.add(Event{r.Component, r.String(), r.action, r.reason}, "")
		}
	}
	return diff, p.problems.Err()
}

func (d *Diff) add(event Event, unified string) {
	d.Changes = append(d.Changes, Change{event, unified})
}

func (p *plan) diffObject(diff *Diff, o *object) {
	before, after := settled(o.live), settled(o.merged)
	if o.merged == nil || o.live == nil {
		// A new object reads better without the server's defaults.
		before, after = within(before, o.desired.Object), settled(o.desired)
	}
	if o.isSecret() {
		maskData(before, after)
	} else if o.live != nil {
		p.maskReplaced(o, before, after)
	}
	unified, err := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: p.lines(before), B: p.lines(after), Context: 3})
	event := Event{Component: o.component, Object: o.String(), Action: o.action}
	if err != nil || unified == "" {
		event.Detail = "only in which fields Lanyard owns"
	}
	diff.add(event, unified)
}

// maskReplaced hides live text whose place a Secret takes: it is a credential that Helm or a person has pasted in.
func (p *plan) maskReplaced(o *object, before, after manifest.Map) {
	for key, value := range manifest.Get[manifest.Map](before, "data") {
		if manifest.Get[any](after, "data", key) == nil && o.adopted && value != nil {
			manifest.Ensure(before, "data")[key] = "(hidden: old value)"
		}
	}
	wanted := map[destination]string{}
	for _, pod := range podspec.Pods(o.asManifest()) {
		maps.Copy(wanted, literalsOf(pod))
		for _, read := range pod.Reads(func(podspec.Holder) []string { return nil }) {
			wanted[destination{read.Container, read.Target}] = "LANYARD_"
		}
	}
	for _, pod := range podspec.Pods(&manifest.Object{Content: o.live.Object}) {
		for at, text := range literalsOf(pod) {
			if strings.Contains(wanted[at], "LANYARD_") && !strings.Contains(text, "LANYARD_") {
				p.redactor.addForms(text)
			}
		}
	}
}

// within returns the part of a live object that an object which had no dry run can be compared with.
func within(live, desired manifest.Map) manifest.Map {
	for key, value := range live {
		inner, isMap := value.(manifest.Map)
		switch _, set := desired[key]; {
		case !set && key != "data":
			delete(live, key)
		case isMap && key != "data":
			within(inner, manifest.Get[manifest.Map](desired, key))
		}
	}
	return live
}

// maskData says which keys of a Secret change, and shows none.
func maskData(before, after manifest.Map) {
	old, next := manifest.Get[manifest.Map](before, "data"), manifest.Get[manifest.Map](after, "data")
	for key, value := range old {
		if old[key] = "(hidden: old value)"; next[key] == value {
			old[key], next[key] = "(hidden)", "(hidden)"
		}
	}
	for key, value := range next {
		if value != "(hidden)" {
			next[key] = "(hidden: new value)"
		}
	}
}

func (p *plan) lines(content manifest.Map) []string {
	if content == nil {
		return nil
	}
	// Redacted before it is written as YAML, which may fold or escape a value.
	manifest.Rewrite(content, nil, func(leaf any, _ manifest.Path) any {
		if text, ok := leaf.(string); ok {
			return p.redactor.text(text)
		}
		return leaf
	})
	text, err := manifest.Marshal(content)
	if err != nil {
		return []string{fmt.Sprintln(err)}
	}
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}
