package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/rotation"
	"github.com/lanyard-dev/lanyard/render"
)

// An Outcome is what an operation did. Beside an error, it is what was done before that.
type Outcome struct {
	// Revision is the present one. NewRevision says that this operation made it.
	Revision    int              `json:"revision"`
	NewRevision bool             `json:"newRevision"`
	Changes     []Event          `json:"changes"`
	Stale       []rotation.Stale `json:"stale,omitempty"`
	Warnings    problem.List     `json:"warnings,omitempty"`
}

// Apply makes the cluster hold what the input renders.
func (s Site) Apply(ctx context.Context, in render.Input, options Options) (*Outcome, error) {
	return s.deploy(ctx, options, func(ctx context.Context) (*plan, error) { return s.plan(ctx, in, 0) })
}

func (s Site) deploy(ctx context.Context, options Options, makePlan func(context.Context) (*plan, error)) (*Outcome, error) {
	d := newDeployment(nil, options)
	if err := d.prepare(ctx, makePlan); err != nil {
		return d.outcome(), err
	}
	if !d.writes() {
		// Not even the Lease is taken.
		d.stale = d.sync.Stale
		err := d.awaitAll(ctx)
		return d.outcome(), d.redactor.error(err)
	}
	if err := d.createNamespace(ctx); err != nil {
		return d.outcome(), err
	}
	err := s.locked(ctx, "apply", d.journal, func(ctx context.Context) error {
		// Another operation may have run since the plan was made.
		if _, version, err := s.loadState(ctx); err != nil {
			return err
		} else if version != d.stateVersion {
			if err := d.prepare(ctx, makePlan); err != nil {
				return err
			}
		}
		return d.run(ctx)
	})
	return d.outcome(), d.redactor.error(err)
}

// A deployment carries out a plan.
type deployment struct {
	*plan
	options Options
	journal *journal
	revised bool
	// writing has a slot for each write that may be under way, however many components are.
	writing *semaphore.Weighted

	// mutex guards what follows, and the state: components are applied side by side.
	mutex            sync.Mutex
	inventory        map[id]entry
	restartWorkloads rotation.Restart
	stale            []rotation.Stale
}

func newDeployment(p *plan, options Options) *deployment {
	return &deployment{plan: p, options: options, journal: &journal{progress: options.Progress}, writing: semaphore.NewWeighted(parallelRequests)}
}

func (d *deployment) prepare(ctx context.Context, makePlan func(context.Context) (*plan, error)) error {
	p, err := makePlan(ctx)
	if err != nil {
		return err
	}
	if d.plan = p; p.writes() {
		p.checkRights(ctx)
	}
	return p.problems.Err()
}

func (d *deployment) outcome() *Outcome {
	if d.plan == nil {
		return nil
	}
	outcome := &Outcome{NewRevision: d.revised, Changes: append([]Event{}, d.journal.changes...), Stale: d.stale, Warnings: d.warnings.Sorted()}
	if last := d.state.latest(); last != nil {
		outcome.Revision = last.Number
	}
	return outcome
}

func (d *deployment) createNamespace(ctx context.Context) error {
	if !d.namespaceMissing {
		return nil
	}
	_, err := fetch(ctx, func() (*corev1.Namespace, error) {
		return d.Typed.CoreV1().Namespaces().Apply(ctx, applycorev1.Namespace(d.Namespace), metav1.ApplyOptions{FieldManager: names.FieldManager})
	})
	if err != nil {
		return fmt.Errorf("cannot create namespace %s: %w", d.Namespace, err)
	}
	d.journal.note(Event{Object: "Namespace/" + d.Namespace, Action: Created})
	return nil
}

func (d *deployment) run(ctx context.Context) error {
	d.inventory = maps.Clone(d.recorded)
	if !d.makesRevision() {
		return d.install(ctx)
	}
	if err := d.begin(ctx); err != nil {
		return err
	}
	err := d.install(ctx)
	if err == nil {
		err = d.prune(ctx)
	}
	if errors.Is(context.Cause(ctx), kube.ErrLeaseLost) {
		return err
	}
	d.state.Inventory = sortedEntries(d.inventory)
	return d.conclude(ctx, d.state, err)
}

// begin records the revision, and every object that it may create.
func (d *deployment) begin(ctx context.Context) error {
	app := d.input.Application
	next := revision{Revision{Operation: opUpgrade, Restores: d.rollbackTo, Application: app.Name, Version: app.Version, By: d.options.By}, blobOf(d.archive), blobOf(d.packedConfig)}
	if next.By == "" {
		next.By = d.whoAmI(ctx)
	}
	if next.Changed = d.changedSettings(ctx); d.rollbackTo != 0 {
		next.Operation = opRollback
	} else if !d.state.isInstalled() || len(d.state.Components) == 0 {
		next.Operation = opInstall
	}
	if err := errors.Join(d.storeBlob(ctx, d.archive), d.storeBlob(ctx, d.packedConfig)); err != nil {
		return err
	}
	for key, e := range d.wanted() {
		// Until an object is applied, its record describes what is there.
		e.Digest, e.Fields = d.recorded[key].Digest, d.recorded[key].Fields
		d.inventory[key] = e
	}
	d.state.add(next)
	d.state.Inventory, d.revised = sortedEntries(d.inventory), true
	_, err := d.saveState(ctx, d.state)
	return err
}

func sortedEntries(inventory map[id]entry) []entry {
	return slices.SortedFunc(maps.Values(inventory), func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
	})
}

// conclude records how the latest revision ended, also after an interrupt.
func (s Site) conclude(ctx context.Context, concluded *state, failure error) error {
	if concluded.latest().Outcome = succeeded; failure != nil {
		concluded.latest().Outcome = failed
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	spilled, err := s.saveState(ctx, concluded)
	if err == nil {
		err = s.dropUnusedBlobs(ctx, concluded, spilled)
	}
	return cmp.Or(failure, err)
}

func (d *deployment) install(ctx context.Context) error {
	for _, step := range []func(context.Context) error{d.applyFoundations, d.applyOwn, d.awaitControllers, d.runSync} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) selected(selects func(*object) bool) []*object {
	return slices.DeleteFunc(slices.Clone(d.objects), func(o *object) bool { return !selects(o) })
}

func (d *deployment) applyFoundations(ctx context.Context) error {
	shared := d.selected(func(o *object) bool { return o.isShared() && !o.isHook() })
	if err := d.applyInOrder(ctx, shared); err != nil {
		return err
	}
	return d.await(ctx, shared, d.timeout(render.Component{}), isReady)
}

func (d *deployment) applyOwn(ctx context.Context) error {
	if err := d.applyInOrder(ctx, d.selected(func(o *object) bool { return o.component == "" })); err != nil {
		return err
	}
	d.state.Given = d.given
	return nil
}

// awaitOwn waits for the agent and the console, which no component depends on.
func (d *deployment) awaitOwn(ctx context.Context) error {
	if d.options.NoWait {
		return nil
	}
	return d.await(ctx, d.selected(func(o *object) bool { return o.component == "" && o.Group == "apps" }), d.timeout(render.Component{}), isReady)
}

func (d *deployment) runSync(ctx context.Context) error {
	pass := d.rotationPass()
	pass.BeforeDerive = d.takeOver
	pass.Rollout = func(ctx context.Context, written rotation.Report, restart rotation.Restart) error {
		d.noteSync("", written)
		d.restartWorkloads = restart
		for _, step := range []func(context.Context) error{d.recordDerived, d.hideCopies, d.applyComponents, d.awaitOwn} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	report, err := pass.Run(ctx)
	d.noteSync("", report)
	d.warnings.Append(d.stores.Warnings...)
	return err
}

func (d *deployment) recordDerived(ctx context.Context) error {
	for _, r := range d.parsedRecipes() {
		// The UID of a derived Secret is known only now. So are the values that messages must not show.
		secret, err := d.secret(ctx, r.Target.Name)
		if err != nil || secret == nil {
			return err
		}
		if e, derived := d.inventory[d.secretID(secret.Name)]; derived {
			e.UID, e.Digest, e.Fields = secret.UID, "", ""
			d.inventory[e.id] = e
		} else if r.Generate != nil {
			for _, key := range r.Generate.Keys() {
				d.redactor.add(secret.Data[key])
			}
		}
	}
	return nil
}

// noteSync passes on what the rotation pass has done.
func (d *deployment) noteSync(component string, report rotation.Report) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.stale = append(d.stale, report.Stale...)
	for _, change := range report.Changes {
		d.journal.note(eventOf(component, change))
	}
}

func (d *deployment) prune(ctx context.Context) error {
	// The plan's view is as old as the wait for readiness.
	if err := d.planPrune(ctx); err != nil {
		return err
	}
	remaining, err := d.retire(ctx, d.retired, d.journal)
	replaceEntries(d.inventory, d.retired, remaining)
	maps.DeleteFunc(d.state.Components, func(name, _ string) bool {
		return !slices.ContainsFunc(d.result.Components, func(c render.Component) bool { return c.Name == name })
	})
	return err
}

func (d *deployment) timeout(c render.Component) time.Duration {
	return cmp.Or(c.Timeout, d.options.Timeout, defaultTimeout)
}
