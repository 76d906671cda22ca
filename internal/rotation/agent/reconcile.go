package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// A memory spares an installation work and repeated Events. Losing it loses nothing else.
type memory struct {
	// followed has, by recipe, the versions of the Secrets with which it last went well.
	followed map[string]string
	renewAt  time.Time
	problems problem.List
	stale    map[string]string
	stores   storeMemory
}

func (a *agent) reconcile(ctx context.Context, installation string, parts rotation.Parts, seen *snapshot, since time.Time) (ok bool) {
	if a.memories[installation] == nil {
		a.memories[installation] = &memory{followed: map[string]string{}}
	}
	m := a.memories[installation]
	live := rotation.Pass{Client: a.Typed, Namespace: a.namespace, Installation: installation}
	cached := live
	cached.DryRun, cached.Cached, cached.Workloads = true, seen.secret, parts.Workloads
	preview, _ := cached.Run(ctx)
	finish := a.openStores(ctx, m, &live, parts.Recipes, seen)
	var versions map[string]string
	live.Recipes, versions = m.dueRecipes(parts.Recipes, affected(parts.Workloads, preview, nil), seen)
	due := affected(parts.Workloads, preview, live.Recipes)
	live.Workloads = due
	report, _ := live.Run(ctx)
	m.remember(report, live.Recipes, versions)
	finish(&report)
	if ctx.Err() != nil {
		return false
	}
	if !m.renewAt.IsZero() {
		a.queue.AddAfter(a.namespace, time.Until(m.renewAt))
	}
	report.Stale = append(report.Stale, slices.DeleteFunc(preview.Stale, func(stale rotation.Stale) bool {
		return slices.ContainsFunc(due, func(w rotation.Workload) bool { return w.String() == stale.Object })
	})...)
	a.announce(installation, m, report, parts.Workloads, since)
	return len(report.Problems) == 0
}

// affected returns the workloads that the cache says need a write, or could say nothing of, and those that consume a due recipe's Secret.
func affected(workloads []rotation.Workload, preview rotation.Report, due []*corev1.Secret) []rotation.Workload {
	objects := map[string]bool{}
	for _, change := range preview.Changes {
		objects[change.Object] = true
	}
	for _, object := range slices.Concat(preview.Stamped, preview.Undecided) {
		objects[object] = true
	}
	for _, stored := range due {
		if secrets := secretsOf(stored); len(secrets) > 0 {
			objects["Secret/"+secrets[0]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(workloads), func(w rotation.Workload) bool {
		return !objects[w.String()] && !slices.ContainsFunc(w.Consumed, func(c names.Consumed) bool { return objects["Secret/"+c.Secret] })
	})
}

// dueRecipes returns the recipes whose Secrets have changed, and those of a workload
// that is about to be restarted: the cache may not have caught up with their sources.
func (m *memory) dueRecipes(recipes []*corev1.Secret, restarting []rotation.Workload, seen *snapshot) ([]*corev1.Secret, map[string]string) {
	consumed := map[string]bool{}
	for _, w := range restarting {
		for _, c := range w.Consumed {
			consumed[c.Secret] = true
		}
	}
	if !m.renewAt.IsZero() && !time.Now().Before(m.renewAt) {
		m.followed, m.renewAt = nil, time.Time{}
	}
	versions := map[string]string{}
	var due []*corev1.Secret
	for _, stored := range recipes {
		secrets := secretsOf(stored)
		versions[stored.Name] = seen.versions(append(secrets, stored.Name))
		if m.followed[stored.Name] != versions[stored.Name] || len(secrets) == 0 || consumed[secrets[0]] {
			due = append(due, stored)
		}
	}
	return withDependants(due, recipes), versions
}

func (m *memory) remember(report rotation.Report, due []*corev1.Secret, versions map[string]string) {
	if len(report.Problems) > 0 {
		for _, stored := range due {
			delete(versions, stored.Name)
		}
	}
	if next := report.RenewAt; !next.IsZero() && (m.renewAt.IsZero() || next.Before(m.renewAt)) {
		m.renewAt = next
	}
	m.followed = versions
}

// withDependants adds the recipes that read what the due ones write, so that a generated value and those derived from it change in one pass.
func withDependants(due, all []*corev1.Secret) []*corev1.Secret {
	targets := map[string]bool{}
	for _, stored := range due {
		if secrets := secretsOf(stored); len(secrets) > 0 {
			targets[secrets[0]] = true
		}
	}
	if len(targets) == 0 {
		return due
	}
	return slices.DeleteFunc(slices.Clone(all), func(stored *corev1.Secret) bool {
		return !slices.Contains(due, stored) && !slices.ContainsFunc(secretsOf(stored), func(name string) bool { return targets[name] })
	})
}

func (s *snapshot) versions(secrets []string) string {
	var versions strings.Builder
	for _, name := range secrets {
		if secret := s.secrets[name]; secret != nil {
			versions.WriteString(secret.ResourceVersion)
		}
		versions.WriteByte(' ')
	}
	return versions.String()
}

// announce turns a pass into log lines, Events and metrics. A fault that lasts is announced once.
func (a *agent) announce(installation string, m *memory, report rotation.Report, workloads []rotation.Workload, since time.Time) {
	say := func(object, eventType, reason, message string) {
		a.log.Log(context.Background(), levelOf(eventType), message, "installation", installation, "object", object, "reason", reason)
		a.events.Event(a.reference(object, workloads), eventType, reason, message)
	}
	for _, change := range report.Changes {
		fields := cmp.Or(strings.Join(change.Fields, ", "), "a value of its chart")
		switch change.Action {
		case event.Restarted:
			a.metrics.restarts.WithLabelValues(installation).Inc()
			say(change.Object, corev1.EventTypeNormal, "Restarted", "restarted, as "+fields+" changed")
		default:
			say(change.Object, corev1.EventTypeNormal, "Synced", fmt.Sprintf("%s for %s", change.Action, fields))
		}
		if !since.IsZero() {
			a.metrics.convergence.Observe(time.Since(since).Seconds())
		}
	}
	stale := map[string]string{}
	for _, w := range report.Stale {
		if stale[w.Object] = fmt.Sprintf("still runs with an older %s, as %s", strings.Join(w.Fields, ", "), w.Reason); stale[w.Object] != m.stale[w.Object] {
			say(w.Object, corev1.EventTypeWarning, "Stale", stale[w.Object])
		}
	}
	for _, p := range report.Problems {
		if !slices.Contains(m.problems, p) {
			say("Lease/"+a.lease, corev1.EventTypeWarning, "SyncFailed", strings.ReplaceAll(p.String(), "\n ", ";"))
		}
	}
	m.stale, m.problems = stale, report.Problems
	a.metrics.stale.WithLabelValues(installation).Set(float64(len(stale)))
	a.metrics.restarts.WithLabelValues(installation).Add(0)
	a.metrics.failures.WithLabelValues(installation).Add(float64(len(report.Problems)))
}

func levelOf(eventType string) slog.Level {
	if eventType == corev1.EventTypeWarning {
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

func (a *agent) reference(object string, workloads []rotation.Workload) *corev1.ObjectReference {
	kind, name, _ := strings.Cut(object, "/")
	reference := &corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: a.namespace, Name: name}
	if i := slices.IndexFunc(workloads, func(w rotation.Workload) bool { return w.Kind == kind && w.Name == name }); i >= 0 {
		reference.APIVersion, reference.UID = "apps/v1", workloads[i].UID
	} else if kind == "Lease" {
		reference.APIVersion = "coordination.k8s.io/v1"
	}
	return reference
}
