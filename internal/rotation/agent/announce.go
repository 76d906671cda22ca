package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// A notice is one line of the log and one Kubernetes Event.
type notice struct {
	// object is Kind/name.
	object    string
	isWarning bool
	reason    string
	message   string
}

// announce turns a pass into log lines, Events and metrics.
func (l *leader) announce(installation string, m *memory, report rotation.Report, workloads []rotation.Workload, since time.Time) {
	for _, n := range m.notices(report, "Lease/"+l.election()) {
		log, eventType := l.log.Info, corev1.EventTypeNormal
		if n.isWarning {
			log, eventType = l.log.Warn, corev1.EventTypeWarning
		}
		log(n.message, "installation", installation, "object", n.object, "reason", n.reason)
		l.events.Event(reference(l.namespace, n.object, workloads), eventType, n.reason, n.message)
	}
	l.metrics.notePass(installation, report, since)
}

// notices returns what is new in a report, and remembers it: a fault that lasts is announced once.
// Problems are about no one object, so they are put on the agent's own.
func (m *memory) notices(report rotation.Report, own string) []notice {
	var notices []notice
	for _, change := range report.Changes {
		fields := cmp.Or(strings.Join(change.Fields, ", "), "a value of its chart")
		n := notice{object: change.Object, reason: "Synced", message: fmt.Sprintf("%s for %s", change.Action, fields)}
		switch change.Action {
		case event.Restarted:
			n.reason = "Restarted"
			n.message = "restarted, as " + fields + " changed"
		case event.Ran:
			n.reason = "Rotated"
			n.message = "the server has the new value of " + fields
		}
		// An Event can only be about an object beside it, and not about one in a store or in another namespace.
		if strings.Count(n.object, "/") > 1 {
			n.message = n.object + " " + n.message
			n.object = own
		}
		notices = append(notices, n)
	}

	for _, object := range report.Halted {
		if !slices.Contains(m.halted, object) {
			const message = "it was ready before its restart, and has not become ready again; nothing that depends on it is restarted"
			notices = append(notices, notice{object: object, isWarning: true, reason: "Halted", message: message})
		}
	}
	m.halted = report.Halted

	stale := map[string]string{}
	for _, w := range report.Stale {
		message := fmt.Sprintf("still runs with an older %s, as %s", strings.Join(w.Fields, ", "), w.Reason)
		if message != m.stale[w.Object] {
			notices = append(notices, notice{object: w.Object, isWarning: true, reason: "Stale", message: message})
		}
		stale[w.Object] = message
	}
	m.stale = stale

	for _, p := range report.Problems {
		if !slices.Contains(m.problems, p) {
			notices = append(notices, notice{object: own, isWarning: true, reason: "SyncFailed", message: strings.ReplaceAll(p.String(), "\n ", ";")})
		}
	}
	m.problems = report.Problems

	if report.Unlocked && !m.unlocked {
		const message = "the agent may not take the installation's lock, and goes on without it; apply the installation again to renew its Role"
		notices = append(notices, notice{object: own, isWarning: true, reason: "Unlocked", message: message})
		m.unlocked = true
	}
	return notices
}

// reference points an Event at an object, given as Kind/name.
func reference(namespace, object string, workloads []rotation.Workload) *corev1.ObjectReference {
	kind, name, _ := strings.Cut(object, "/")
	target := &corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
	switch kind {
	case "Lease":
		target.APIVersion = "coordination.k8s.io/v1"
	case "Job":
		target.APIVersion = "batch/v1"
	}
	for _, w := range workloads {
		if w.Kind == kind && w.Name == name {
			target.APIVersion = "apps/v1"
			target.UID = w.UID
		}
	}
	return target
}
