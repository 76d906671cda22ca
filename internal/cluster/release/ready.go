package release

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

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/render"
)

// A verdict says whether waiting for an object is over.
type verdict struct {
	done, failed bool
	detail       string
}

func condition(u *unstructured.Unstructured, kind string) manifest.Map {
	for _, c := range manifest.Maps(u.Object, "status", "conditions") {
		if c["type"] == kind && c["status"] == "True" {
			return c
		}
	}
	return nil
}

func hasFailed(job *unstructured.Unstructured) bool { return condition(job, "Failed") != nil }

func isReady(o *object) verdict {
	switch {
	case o.live == nil:
		// A Job of an earlier apply may have cleaned up after itself.
		return verdict{done: o.isJob() && o.action == unchanged, failed: o.isJob(), detail: "it does not exist"}
	case manifest.Get[bool](o.live.Object, "spec", "paused"), manifest.Get[bool](o.live.Object, "spec", "suspend"):
		return verdict{done: true}
	case o.isJob():
		// To kstatus a Job is ready once it runs.
		return hasCompleted(o)
	}
	result, err := status.Compute(o.live)
	if err != nil {
		return verdict{detail: err.Error()}
	}
	return verdict{done: result.Status == status.CurrentStatus, detail: result.Message}
}

func hasCompleted(o *object) verdict {
	switch {
	case o.live == nil:
		return verdict{failed: true, detail: "it was deleted before its result was seen"}
	case o.isJob():
		failure := condition(o.live, "Failed")
		return verdict{condition(o.live, "Complete") != nil, failure != nil, cmp.Or(manifest.Get[string](failure, "message"), "it has not completed")}
	case o.isCRD():
		return isReady(o)
	}
	phase := manifest.Get[string](o.live.Object, "status", "phase")
	return verdict{phase == "Succeeded", phase == "Failed", "its phase is " + phase}
}

// await polls until judge is content with every object. A failure or a time-out gives the pods' own reasons.
func (d *deployment) await(ctx context.Context, objects []*object, timeout time.Duration, judge func(*object) verdict) error {
	deadline, told := time.Now().Add(timeout), map[*object]string{}
	objects = slices.Clone(objects)
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		objects = slices.DeleteFunc(objects, func(o *object) bool {
			done := judge(o).done
			if done && told[o] != "" {
				d.journal.note(Event{Component: o.component, Object: o.String(), Action: Ready})
			}
			return done
		})
		if i := slices.IndexFunc(objects, func(o *object) bool { return judge(o).failed }); i >= 0 {
			return errors.New(d.explain(ctx, objects[i], judge))
		}
		if len(objects) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return d.timedOut(ctx, objects, timeout, judge)
		}
		if pause == time.Second {
			d.tell(ctx, objects, told, judge)
		}
		if err := refresh(ctx, objects, pause); err != nil {
			return err
		}
	}
}

// mostExplained bounds the requests spent on saying why objects are not ready.
const mostExplained = 10

func (d *deployment) tell(ctx context.Context, objects []*object, told map[*object]string, judge func(*object) verdict) {
	for _, o := range objects[:min(len(objects), mostExplained)] {
		if detail := d.redactor.text(cmp.Or(d.podReason(ctx, o), judge(o).detail)); detail != told[o] {
			told[o] = detail
			d.journal.note(Event{Component: o.component, Object: o.String(), Action: Waiting, Detail: detail})
		}
	}
}

func refresh(ctx context.Context, objects []*object, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
	}
	return each(ctx, objects, func(ctx context.Context, o *object) (err error) {
		o.live, err = o.get(ctx)
		return err
	})
}

func (d *deployment) explain(ctx context.Context, o *object, judge func(*object) verdict) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", o.id, judge(o).detail, d.podReason(ctx, o)), "; ")
}

func (d *deployment) timedOut(ctx context.Context, objects []*object, timeout time.Duration, judge func(*object) verdict) error {
	message := fmt.Sprintf("not ready after %s", timeout)
	for _, o := range objects[:min(len(objects), mostExplained)] {
		message += "\n  " + d.explain(ctx, o, judge)
	}
	if len(objects) > mostExplained {
		message += fmt.Sprintf("\n  and %d more", len(objects)-mostExplained)
	}
	return errors.New(message + "\n  nothing was pruned; mend the cause and apply again, or run `lanyard rollback`")
}

// awaitAll is all that an apply with nothing to write does.
func (d *deployment) awaitAll(ctx context.Context) error {
	if d.options.NoWait {
		return nil
	}
	for _, c := range d.result.Components {
		if err := d.await(ctx, d.ordinary(c), d.timeout(c), isReady); err != nil {
			return fmt.Errorf("component %s: %w", c.Name, err)
		}
	}
	return d.awaitOwn(ctx)
}

// awaitControllers waits for the Secrets of cert-manager and External Secrets that recipes read.
func (d *deployment) awaitControllers(ctx context.Context) error {
	var awaited []*object
	keys := map[string][]string{}
	for _, r := range d.parsedRecipes() {
		for _, source := range r.Sources() {
			if isWrittenByController(d.credentialIn(source.Secret)) {
				keys[source.Secret] = append(keys[source.Secret], source.Key)
			}
		}
	}
	for _, name := range manifest.SortedKeys(keys) {
		awaited = append(awaited, &object{id: d.secretID(name), client: d.Dynamic.Resource(secrets()).Namespace(d.Namespace)})
	}
	return d.await(ctx, awaited, d.timeout(render.Component{}), func(o *object) verdict {
		lacks := func(key string) bool { return manifest.Get[string](o.live.Object, "data", key) == "" }
		c := d.credentialIn(o.Name)
		return verdict{done: o.live != nil && !slices.ContainsFunc(keys[o.Name], lacks), detail: fmt.Sprintf("the controller of %s's %s has not written it", c.Field, c.Source)}
	})
}
