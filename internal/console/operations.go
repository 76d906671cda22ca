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

// An operation is a deploy or a rollback. It outlives the request that starts it, so any page can follow it.
type operation struct {
	Kind    string    `json:"kind,omitempty" jsonschema:"enum=deploy,enum=redeploy,enum=rollback"`
	State   string    `json:"state" jsonschema:"enum=none,enum=running,enum=succeeded,enum=failed"`
	By      string    `json:"by,omitempty"`
	Started time.Time `json:"started,omitzero"`

	Events  []lanyard.Event  `json:"events,omitempty"`
	Outcome *lanyard.Outcome `json:"outcome,omitempty"`
	Failure *failure         `json:"failure,omitempty"`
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
	// lifetime ends when the server stops, and not with the request that starts an operation.
	lifetime context.Context
	group    sync.WaitGroup
	mutex    sync.Mutex
	latest   operation
}

// work is what an operation does, such as Draft.Apply.
type work func(context.Context, lanyard.Options) (*lanyard.Outcome, error)

// start runs an operation in the background. The caller must hold Console.writing, and have called refuseIfRunning.
func (o *operations) start(kind, by string, do work) operation {
	started := operation{Kind: kind, State: stateRunning, By: by, Started: time.Now().UTC()}
	o.update(func(latest *operation) { *latest = started })
	o.group.Go(func() {
		outcome, err := o.run(do, by)
		o.update(func(latest *operation) {
			latest.Outcome = outcome
			latest.State = stateSucceeded
			if err != nil {
				latest.State = stateFailed
				latest.Failure = failureOf(err)
			}
		})
	})
	return started
}

func (o *operations) run(do work, by string) (outcome *lanyard.Outcome, err error) {
	// net/http recovers from a panic only within a request. The console must survive one here too, so that the deploy can be repaired.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the operation stopped on a fault in Lanyard (%T): run it with the command line to see more", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(o.lifetime, operationTimeout)
	defer cancel()
	return do(ctx, lanyard.Options{By: by, Progress: o.addEvent})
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
		return refuse(http.StatusConflict, "a %s by %s is running: wait until it ends", latest.Kind, latest.By)
	}
	return nil
}

func (o *operations) wait() { o.group.Wait() }
