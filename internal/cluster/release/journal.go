package release

import (
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// A journal is the one way by which an operation's text reaches the caller. It redacts all of it.
// It is safe for concurrent use.
type journal struct {
	redactor redact.Redactor
	progress func(event.Event)

	mutex sync.Mutex
	// rereadValues, if set, tells the redactor of the values that the cluster has now. One may be rotated during a wait.
	rereadValues func()
	lastReread   time.Time
	changes      []event.Event
	stale        []rotation.Stale
	warnings     problem.List
	// hookLogs are those of the hooks that have failed in the present revision. logs are those that failed revisions have kept.
	hookLogs map[apply.ID][]TestLog
	logs     []TestLog
}

// rereadEvery bounds the requests that a long wait spends on the redactor.
const rereadEvery = time.Second

// note passes an event on, and keeps it if it changed something.
func (j *journal) note(e event.Event) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if e.Action == event.Waiting && j.rereadValues != nil && time.Since(j.lastReread) > rereadEvery {
		j.rereadValues()
		j.lastReread = time.Now()
	}
	e.Detail = j.redactor.Text(e.Detail)
	if e.Action != event.Waiting && e.Action != event.Ready {
		j.changes = append(j.changes, e)
	}
	if j.progress != nil {
		j.progress(e)
	}
}

// notePass passes on what a rotation pass has done.
func (j *journal) notePass(component string, report rotation.Report) {
	for _, change := range report.Changes {
		j.note(change.Event(component))
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.stale = append(j.stale, report.Stale...)
	j.warnings.Append(report.Warnings...)
}

func (j *journal) warn(warnings ...problem.Problem) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.warnings.Append(warnings...)
}

func (j *journal) setRereadValues(reread func()) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.rereadValues = reread
}

// failure returns an error as the caller may see it.
func (j *journal) failure(err error) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if err != nil && j.rereadValues != nil {
		j.rereadValues()
	}
	return j.redactor.Error(err)
}

func (j *journal) outcome(revision int, isNew bool) *Outcome {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return &Outcome{
		Revision:    revision,
		NewRevision: isNew,
		Changes:     append([]event.Event{}, j.changes...),
		Logs:        j.logs,
		Stale:       j.stale,
		Warnings:    j.redactor.Problems(j.warnings).Sorted(),
	}
}
