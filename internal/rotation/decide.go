package rotation

import (
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// Why a workload whose values have changed keeps its pods.
const (
	onDeleteReason     = "its update strategy is OnDelete, or has a partition; delete its pods or lower that to restart them"
	pausedReason       = "it is paused; it is restarted by the first sync after it is resumed"
	otherVersionReason = "a Secret that it reads is derived for another version of it; " +
		"finish or undo the upgrade, or restart it as it is with `lanyard sync --force`"
)

// terms are what a decision depends on besides the workload and its values.
type terms struct {
	stampKey []byte
	now      time.Time
	// isForced makes a manual restart, and stops waiting for an earlier one.
	isForced bool
	// obstacle, if set, comes before the workload.
	obstacle *obstacle
}

// A decision is what one workload needs.
type decision struct {
	// stamp, if set, is written to the workload.
	stamp *stamp
	// rotation, if set, is written to its pod template, which restarts the pods.
	rotation string
	// stale, if set, says why the workload goes on with older values. isBrief says that this ends by itself.
	stale   *Stale
	isBrief bool
	// obstacle is set if the workloads that depend on this one have to wait for it.
	obstacle *obstacle
	// undelivered are the fields whose new values it could not start with.
	undelivered []string
	problems    problem.List
}

func decide(w Workload, c comparison, t terms) decision {
	d := decision{problems: c.problems}
	if !t.isForced {
		d.obstacle = w.asObstacle(t.now)
	}
	fields := c.changedFields()
	keepPods := func(reason string) { d.stale = &Stale{Object: w.String(), Fields: fields, Reason: reason} }
	switch held := heldReason(c.changed, t.isForced); {
	case len(c.changed) == 0:
		if w.onDelete && w.hasOldPods && len(w.stamp.RestartedFor) > 0 {
			d.stale = &Stale{Object: w.String(), Fields: w.stamp.RestartedFor, Reason: onDeleteReason}
		}
		d.stamp = restamped(w, c.present, d.obstacle != nil)
	case held == noneReason:
		keepPods(held)
	case c.blocked != "":
		keepPods(c.blocked)
		d.undelivered = fields
	case c.isOfOtherVersion && !t.isForced:
		keepPods(otherVersionReason)
		d.undelivered = fields
	case c.guard != nil:
		keepPods(c.guard.reason)
		d.isBrief = c.guard.isBrief
	case held != "":
		keepPods(held)
	case w.paused:
		keepPods(pausedReason)
	case t.obstacle != nil:
		keepPods(t.obstacle.reason())
		d.isBrief = !t.obstacle.isHalted && !t.obstacle.isUntouched
	default:
		d.stamp = &c.present
		d.stamp.RestartedFor = fields
		d.stamp.Earlier = nil // With a new rotation, no later template is the same as those.
		d.rotation = nextRotation(t.stampKey, w.rotation, c.present)
		// A workload that was broken before any restart holds nothing up. The new value may be its cure.
		if (w.progress.isReady || w.isAwaited()) && !w.onDelete {
			d.stamp.AwaitedSince = t.now.UTC().Truncate(time.Second)
		}
		w.stamp = *d.stamp
		w.progress = progress{}
		d.obstacle = w.asObstacle(t.now)
		if w.onDelete {
			keepPods(onDeleteReason)
		}
	}
	return d
}

// restamped returns the stamp to write to a workload that has its present values, or nil if it has that stamp.
func restamped(w Workload, present stamp, isAwaited bool) *stamp {
	// A Deployment and a StatefulSet show for good that a rollout has ended, so their stamps need no write to say so.
	hasEnded := w.progress.wasReady && w.Kind != "DaemonSet" && w.stamp.Template == w.template
	if isAwaited || hasEnded {
		present.AwaitedSince = w.stamp.AwaitedSince
	}
	// For a workload whose restart may have to wait, a later change of its template tells that its pods were replaced.
	mayWait := w.mayBeHeld() || len(w.recipes) > 0
	if present.equals(w.stamp) && (present.Template == w.stamp.Template || !mayWait) {
		return nil
	}
	return &present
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
	switch {
	case d.isBrief:
		report.Waiting = []Stale{*d.stale}
	case d.stale != nil:
		report.Stale = []Stale{*d.stale}
	}
	if len(d.problems) > 0 {
		report.Troubled = []string{w.String()}
	}
	if d.obstacle != nil {
		report.add(d.obstacle.report())
	}
	return report
}
