package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
)

// A Verdict says whether the wait for an object is over.
type Verdict struct {
	Done, Failed bool
	// Detail may quote the object, and so whatever a controller has written there.
	Detail string
}

// A Condition judges the Live object of a Change.
type Condition func(Change) Verdict

// Ready returns the Condition of an ordinary object.
func (e *Engine) Ready(ctx context.Context) Condition {
	return func(c Change) Verdict {
		if c.isClaim() && c.Live != nil && e.awaitsFirstConsumer(ctx, c.Live) {
			return Verdict{Done: true}
		}
		return ready(c)
	}
}

// ready judges by the object alone.
func ready(c Change) Verdict {
	switch {
	case c.Live == nil:
		// A Job of an earlier apply may have cleaned up after itself.
		return Verdict{Done: c.isJob() && c.Action == event.Unchanged, Failed: c.isJob(), Detail: "it does not exist"}
	case manifest.Get[bool](c.Live.Object, "spec", "paused"), manifest.Get[bool](c.Live.Object, "spec", "suspend"):
		return Verdict{Done: true}
	case c.isJob():
		// To kstatus a Job is ready once it runs.
		return completed(c)
	}
	result, err := status.Compute(c.Live)
	if err != nil {
		return Verdict{Detail: err.Error()}
	}
	return Verdict{Done: result.Status == status.CurrentStatus, Detail: result.Message}
}

// completed is the Condition of a hook.
func completed(c Change) Verdict {
	switch {
	case c.Live == nil:
		return Verdict{Failed: true, Detail: "it was deleted before its result was seen"}
	case c.isJob():
		failure := trueCondition(c.Live, "Failed")
		return Verdict{
			Done:   trueCondition(c.Live, "Complete") != nil,
			Failed: failure != nil,
			Detail: cmp.Or(manifest.Get[string](failure, "message"), "it has not completed"),
		}
	case c.isCRD():
		return ready(c)
	}
	phase := manifest.Get[string](c.Live.Object, "status", "phase")
	return Verdict{Done: phase == "Succeeded", Failed: phase == "Failed", Detail: "its phase is " + phase}
}

// gone is the Condition of an object that has been deleted. Before is the object as it was.
func gone(c Change) Verdict {
	if c.Live == nil || c.Live.GetUID() != c.Before.GetUID() {
		return Verdict{Done: true}
	}
	if finalizers := c.Live.GetFinalizers(); len(finalizers) > 0 {
		return Verdict{Detail: "it is being deleted, and waits for its finalizers: " + strings.Join(finalizers, ", ")}
	}
	return Verdict{Detail: "it is being deleted"}
}

func trueCondition(u *unstructured.Unstructured, kind string) manifest.Map {
	for _, condition := range manifest.Maps(u.Object, "status", "conditions") {
		if condition["type"] == kind && condition["status"] == "True" {
			return condition
		}
	}
	return nil
}

func hasFailed(live *unstructured.Unstructured) bool {
	return IDOf(live).isJob() && trueCondition(live, "Failed") != nil
}

// mostExplained bounds the requests spent on saying why objects are not ready.
const mostExplained = 10

// A TimeoutError says which objects were still awaited, and why.
type TimeoutError struct {
	After time.Duration
	// Reasons has an indented line for each object, each after a line break.
	Reasons string
}

func (e *TimeoutError) Error() string { return fmt.Sprintf("not ready after %s%s", e.After, e.Reasons) }

// Wait polls until every object meets the condition. A failure or a *TimeoutError gives the pods' own reasons.
func (e *Engine) Wait(ctx context.Context, changes ChangeSet, timeout time.Duration, condition Condition) error {
	const longestPause = time.Second
	deadline := time.Now().Add(timeout)
	awaited := slices.Clone(changes)
	reported := map[ID]string{}
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, longestPause) {
		var pending ChangeSet
		for _, c := range awaited {
			switch verdict := condition(c); {
			case verdict.Done && reported[c.ID] != "" && c.Live != nil:
				e.notify(event.Event{Component: c.Component, Object: c.String(), Action: event.Ready})
			case verdict.Done:
			case verdict.Failed:
				return errors.New(e.describe(ctx, c, condition))
			default:
				pending = append(pending, c)
			}
		}
		awaited = pending
		if len(awaited) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return e.timedOut(ctx, awaited, timeout, condition)
		}
		if e.deletesStuckPods {
			e.deleteStuckPods(ctx, awaited)
		}
		if pause == longestPause {
			e.reportWaiting(ctx, awaited, reported, condition)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		var err error
		if awaited, err = e.Refresh(ctx, awaited); err != nil {
			return err
		}
	}
}

// Refresh returns the changes with their objects as they are now.
func (e *Engine) Refresh(ctx context.Context, changes ChangeSet) (ChangeSet, error) {
	fresh := slices.Clone(changes)
	err := kube.EachIndex(ctx, len(fresh), func(ctx context.Context, i int) (err error) {
		fresh[i].Live, err = e.get(ctx, fresh[i].Resource, fresh[i].ID)
		return err
	})
	return fresh, err
}

// reportWaiting tells of each object whose reason is not the one that was reported last.
func (e *Engine) reportWaiting(ctx context.Context, awaited ChangeSet, reported map[ID]string, condition Condition) {
	for _, c := range awaited[:min(len(awaited), mostExplained)] {
		detail := cmp.Or(e.Reason(ctx, c.Live), condition(c).Detail)
		if detail != reported[c.ID] {
			reported[c.ID] = detail
			e.notify(event.Event{Component: c.Component, Object: c.String(), Action: event.Waiting, Detail: detail})
		}
	}
}

func (e *Engine) describe(ctx context.Context, c Change, condition Condition) string {
	text := fmt.Sprintf("%s: %s", c.ID, condition(c).Detail)
	if reason := e.Reason(ctx, c.Live); reason != "" {
		text += "; " + reason
	}
	return text
}

func (e *Engine) timedOut(ctx context.Context, awaited ChangeSet, timeout time.Duration, condition Condition) error {
	failure := &TimeoutError{After: timeout}
	for _, c := range awaited[:min(len(awaited), mostExplained)] {
		failure.Reasons += "\n  " + e.describe(ctx, c, condition)
	}
	if len(awaited) > mostExplained {
		failure.Reasons += fmt.Sprintf("\n  and %d more", len(awaited)-mostExplained)
	}
	return failure
}
