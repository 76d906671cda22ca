package rotation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Why a workload whose values have changed keeps its pods.
const (
	onDeleteReason = "its update strategy is OnDelete, or has a partition; delete its pods or lower that to restart them"
	pausedReason   = "it is paused; it is restarted by the first sync after it is resumed"
)

// A decision is what one workload needs.
type decision struct {
	// stamp, if set, is written to the workload.
	stamp *stamp
	// rotation, if set, is written to its pod template, which restarts the pods.
	rotation string
	// stale, if set, says why the workload goes on with older values.
	stale    *Stale
	problems problem.List
}

// restart restarts, once, each workload whose pods were started with other values than its Secrets now hold.
func (s *syncer) restart(ctx context.Context, workloads []Workload) {
	workloads = slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool { return len(w.Consumed) == 0 })
	s.prefetch(ctx, consumedSecrets(workloads))

	decisions := make([]decision, len(workloads))
	errs := make([]error, len(workloads))
	var writes errgroup.Group
	writes.SetLimit(kube.ParallelRequests)
	for i, w := range workloads {
		decisions[i], errs[i] = s.examine(ctx, w)
		if errs[i] == nil && decisions[i].stamp != nil {
			writes.Go(func() error {
				errs[i] = s.patch(ctx, w, decisions[i])
				return nil
			})
		}
	}
	_ = writes.Wait() // Each error is in errs.

	for i, w := range workloads {
		if errs[i] != nil {
			decisions[i], errs[i] = s.restartAfresh(ctx, w)
		}
		if errs[i] != nil {
			decisions[i] = decision{problems: problem.List{problemOf(fieldsOf(w.Consumed), fmt.Errorf("%s: %w", w, errs[i]))}}
		}
		s.report.add(decisions[i].report(w))
	}
}

// restartAfresh serves a workload that has changed since it was read, as its status does all the time.
func (s *syncer) restartAfresh(ctx context.Context, w Workload) (decision, error) {
	return kube.Fetch(ctx, func() (decision, error) {
		live, err := s.reread(ctx, w)
		if err != nil || len(live.Consumed) == 0 {
			return decision{}, err
		}
		decided, err := s.examine(ctx, live)
		if err != nil || decided.stamp == nil {
			return decided, err
		}
		return decided, s.patch(ctx, live, decided)
	})
}

// reread returns the workload as it is now. One that is gone consumes nothing.
func (s *syncer) reread(ctx context.Context, w Workload) (Workload, error) {
	object, err := workloadRequest(s.Client.AppsV1().RESTClient().Get(), s.Namespace, w.Kind).Name(w.Name).Do(ctx).Get()
	if kube.IsAbsent(err) {
		return Workload{Kind: w.Kind, Name: w.Name}, nil
	}
	if err != nil {
		return w, err
	}
	live := NewWorkload(object)
	live.Fresh = w.Fresh
	live.replaced = w.replaced
	live.startsWith = w.startsWith
	return live, nil
}

func (s *syncer) examine(ctx context.Context, w Workload) (decision, error) {
	stampKey, err := s.loadStampKey(ctx)
	if err != nil {
		return decision{}, err
	}
	c, err := s.compare(ctx, w, stampKey)
	if err != nil {
		return decision{}, err
	}
	return decide(w, c, stampKey), nil
}

func decide(w Workload, c comparison, stampKey []byte) decision {
	d := decision{problems: c.problems}
	fields := fieldsOf(c.changed)
	switch {
	case len(c.changed) == 0:
		if w.onDelete && w.hasOldPods && len(w.stamp.RestartedFor) > 0 {
			d.stale = &Stale{Object: w.String(), Fields: w.stamp.RestartedFor, Reason: onDeleteReason}
		}
		if !c.present.equals(w.stamp) {
			d.stamp = &c.present
		}
	case c.blocked != "":
		d.stale = &Stale{Object: w.String(), Fields: fields, Reason: c.blocked}
	case w.paused:
		d.stale = &Stale{Object: w.String(), Fields: fields, Reason: pausedReason}
	default:
		d.stamp = &c.present
		d.stamp.RestartedFor = fields
		d.stamp.Earlier = nil // With a new rotation, no later template is the same as those.
		d.rotation = nextRotation(stampKey, w.rotation, c.present)
		if w.onDelete {
			d.stale = &Stale{Object: w.String(), Fields: fields, Reason: onDeleteReason}
		}
	}
	return d
}

// report describes a decision that has been carried out.
func (d decision) report(w Workload) Report {
	report := Report{Problems: d.problems}
	switch {
	case d.rotation != "" && w.onDelete:
		report.Changes = []Change{{Object: w.String(), Action: event.Updated, Fields: d.stamp.RestartedFor}}
	case d.rotation != "":
		report.Changes = []Change{{Object: w.String(), Action: event.Restarted, Fields: d.stamp.RestartedFor}}
	case d.stamp != nil:
		report.Stamped = []string{w.String()}
		report.Bookkeeping = true
	}
	if d.stale != nil {
		report.Stale = []Stale{*d.stale}
	}
	if len(d.problems) > 0 {
		report.Troubled = []string{w.String()}
	}
	return report
}

// patch writes the stamp and the restart in one request, so that a crash loses neither and repeats neither.
// It conflicts if the workload has changed since it was read.
func (s *syncer) patch(ctx context.Context, w Workload, d decision) error {
	if s.DryRun {
		return nil
	}
	stampText, err := json.Marshal(d.stamp)
	if err != nil {
		return err
	}
	patch := manifest.Map{"metadata": manifest.Map{
		"resourceVersion": w.version,
		"annotations":     manifest.Map{names.StampAnnotation: string(stampText)},
	}}
	if d.rotation != "" {
		manifest.Ensure(patch, "spec", "template", "metadata", "annotations")[rotationAnnotation] = d.rotation
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	request := workloadRequest(s.Client.AppsV1().RESTClient().Patch(types.MergePatchType), s.Namespace, w.Kind).Name(w.Name)
	return kube.Discreet(request.Param("fieldManager", rotationManager).Body(body).Do(ctx).Error())
}

func consumedSecrets(workloads []Workload) (secrets []string) {
	for _, w := range workloads {
		for _, consumed := range w.Consumed {
			secrets = append(secrets, consumed.Secret)
		}
	}
	return secrets
}

func fieldsOf(consumed []names.Consumed) []string {
	var fields []string
	for _, c := range consumed {
		fields = append(fields, c.Fields...)
	}
	return sortedSet(fields)
}
