package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lanyard-dev/lanyard"
)

const (
	operationTimeout = 2 * time.Hour
	maxEvents        = 5000
)

// An operation is a deploy, a rollback or a run of tests. It outlives the request that starts it, so any page can follow it.
type operation struct {
	Kind        string    `json:"kind,omitempty" jsonschema:"enum=deploy,enum=redeploy,enum=rollback,enum=test"`
	State       string    `json:"state" jsonschema:"enum=none,enum=running,enum=succeeded,enum=failed"`
	By          string    `json:"by,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	After       int       `json:"after,omitempty" jsonschema_description:"The latest revision when it started."`
	CancelledBy string    `json:"cancelledBy,omitempty"`
	Superseded  bool      `json:"superseded,omitempty" jsonschema_description:"It has failed, and a later revision or draft has come after it."`

	Events []lanyard.Event `json:"events,omitempty"`
	result
	Failure *failure `json:"failure,omitempty"`
}

// A result is what an operation has done, whether or not it has succeeded.
type result struct {
	Outcome *lanyard.Outcome    `json:"outcome,omitempty"`
	Tests   *lanyard.TestReport `json:"tests,omitempty"`
}

// isSupersededBy reports whether a failure is no longer the latest word. One that has made a revision stands until
// the next revision. One that was refused before that also ends with the next save, which may have mended its cause.
func (o operation) isSupersededBy(draft *lanyard.Draft) bool {
	if o.Outcome != nil && o.Outcome.NewRevision {
		return draft.Revision > o.Outcome.Revision
	}
	return draft.Revision > o.After || o.Kind == "deploy" && draft.Saved.After(o.Ended)
}

// The states of an operation.
const (
	stateNone      = "none"
	stateRunning   = "running"
	stateSucceeded = "succeeded"
	stateFailed    = "failed"
)

// operations runs one operation at a time, and remembers the latest.
type operations struct {
	mutex  sync.Mutex
	latest operation
	// interrupt ends the latest operation, and ended is closed once that has recorded its end. Both are nil before the first.
	interrupt context.CancelFunc
	ended     chan struct{}
	// isStopped says that the console is stopping, so that no further operation may run.
	isStopped bool
}

// work is what an operation does.
type work func(context.Context, lanyard.Options) (result, error)

// deploying makes work of a method such as Draft.Apply.
func deploying(deploy func(context.Context, lanyard.Options) (*lanyard.Outcome, error)) work {
	return func(ctx context.Context, options lanyard.Options) (result, error) {
		outcome, err := deploy(ctx, options)
		return result{Outcome: outcome}, err
	}
}

// start runs an operation in the background. The caller must hold Console.writing, and have called refuseIfRunning.
func (o *operations) start(started operation, do work) operation {
	started.State = stateRunning
	started.Started = time.Now().UTC()
	ctx, interrupt := context.WithTimeout(context.Background(), operationTimeout)
	ended := make(chan struct{})
	o.update(func(latest *operation) {
		*latest = started
		o.interrupt = interrupt
		o.ended = ended
		if o.isStopped {
			interrupt()
		}
	})
	go func() {
		defer close(ended)
		defer interrupt()
		done, err := o.run(ctx, do, started.By)
		o.update(func(latest *operation) { latest.end(done, err) })
	}()
	return started
}

func (o *operation) end(done result, err error) {
	o.result = done
	o.Ended = time.Now().UTC()
	if err == nil {
		o.State = stateSucceeded
		o.CancelledBy = "" // The request came too late.
		return
	}
	o.State = stateFailed
	o.Failure = failureOf(err)
}

func (o *operations) run(ctx context.Context, do work, by string) (done result, err error) {
	// net/http recovers from a panic only within a request. The console must survive one here too, so that the deploy can be repaired.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the operation stopped on a fault in Lanyard (%T): run it with the command line to see more", cause)
		}
	}()
	return do(ctx, lanyard.Options{By: by, Progress: o.addEvent})
}

// cancel interrupts the running operation, and waits until it has recorded its end and released the lock.
// Unless started is zero, it spares an operation that was started at another time.
func (o *operations) cancel(ctx context.Context, started time.Time, by string) error {
	var ended chan struct{}
	o.update(func(latest *operation) {
		if latest.State == stateRunning && (started.IsZero() || started.Equal(latest.Started)) {
			latest.CancelledBy = by
			o.interrupt()
			ended = o.ended
		}
	})
	if ended == nil {
		return refuse(http.StatusConflict, "that operation is not running any more")
	}
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// stop gives a running operation the grace to end by itself, then interrupts it, and waits until it has recorded its end.
func (o *operations) stop(grace time.Duration) {
	o.mutex.Lock()
	o.isStopped = true
	interrupt, ended := o.interrupt, o.ended
	o.mutex.Unlock()
	if ended != nil {
		defer time.AfterFunc(grace, interrupt).Stop()
		<-ended
	}
}

// addEvent keeps the latest maxEvents events.
func (o *operations) addEvent(event lanyard.Event) {
	o.update(func(latest *operation) {
		latest.Events = append(latest.Events, event)
		if len(latest.Events) > maxEvents {
			latest.Events = latest.Events[1:]
		}
	})
}

func (o *operations) update(change func(*operation)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	change(&o.latest)
}

// snapshot returns a copy of the latest operation, which later events do not change.
func (o *operations) snapshot() operation {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	copied := o.latest
	copied.Events = slices.Clone(o.latest.Events)
	if copied.State == "" {
		copied.State = stateNone
	}
	return copied
}

func (o *operations) refuseIfRunning() error {
	if latest := o.snapshot(); latest.State == stateRunning {
		return refuse(http.StatusConflict, "a %s by %s is running: wait until it ends, or cancel it", latest.Kind, latest.By)
	}
	return nil
}
