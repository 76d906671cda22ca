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

const running = "running"

// operations runs one at a time, and remembers the latest.
type operations struct {
	// lifetime is the server's.
	lifetime context.Context
	group    sync.WaitGroup
	mutex    sync.Mutex
	latest   operation
}

type work func(context.Context, lanyard.Options) (*lanyard.Outcome, error)

// start is called with Console.writing held, after refuseIfRunning.
func (o *operations) start(kind, by string, do work) operation {
	started := operation{Kind: kind, State: running, By: by, Started: time.Now().UTC()}
	o.update(func(latest *operation) { *latest = started })
	o.group.Go(func() {
		outcome, err := o.run(do, by)
		o.update(func(latest *operation) {
			if latest.State, latest.Outcome = "succeeded", outcome; err != nil {
				latest.State, latest.Failure = "failed", failureOf(err)
			}
		})
	})
	return started
}

func (o *operations) run(do work, by string) (outcome *lanyard.Outcome, err error) {
	// net/http recovers for a request only, and the console is where a failed deploy gets mended.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the operation stopped on a fault in Lanyard (%T): run it with the command line to see more", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(o.lifetime, operationTimeout)
	defer cancel()
	return do(ctx, lanyard.Options{By: by, Progress: func(event lanyard.Event) {
		o.update(func(latest *operation) {
			latest.Events = append(latest.Events[max(0, len(latest.Events)+1-maxEvents):], event)
		})
	}})
}

func (o *operations) update(change func(*operation)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	change(&o.latest)
}

func (o *operations) snapshot() (copied operation) {
	o.update(func(latest *operation) {
		copied = *latest
		copied.Events = slices.Clone(latest.Events)
	})
	if copied.State == "" {
		copied.State = "none"
	}
	return copied
}

func (o *operations) refuseIfRunning() error {
	if latest := o.snapshot(); latest.State == running {
		return refuse(http.StatusConflict, "a %s by %s is running: wait until it ends", latest.Kind, latest.By)
	}
	return nil
}

func (o *operations) wait() { o.group.Wait() }
