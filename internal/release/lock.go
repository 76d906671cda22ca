package release

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/lanyard-dev/lanyard/internal/names"
)

// lockWait is how long an operation waits for another to end.
const lockWait = 10 * time.Minute

var errLockLost = errors.New("the installation's Lease could not be renewed, so another apply may have started: apply again")

// locked runs work while it holds the installation's Lease. The Lease of a killed holder expires in 15 seconds.
func (s Site) locked(ctx context.Context, j *journal, work func(context.Context) error) error {
	host, _ := os.Hostname() // It only tells people whom they wait for.
	identity := host + "-" + rand.Text()[:8]
	lease := metav1.ObjectMeta{Namespace: s.Namespace, Name: names.LockName(s.Name)}
	acquired := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: lease, Client: s.Typed.CoordinationV1(), Labels: names.Labels(s.Name, names.Lock),
			LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { acquired <- held },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != identity && holder != "" {
					j.note(Event{Object: "Lease/" + lease.Name, Action: Waiting, Detail: "another operation, " + holder + ", holds it"})
				}
			},
		},
	})
	if err != nil {
		return err
	}
	// An interrupted operation holds the Lease until it has recorded its failure.
	electing, stop := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() { defer close(released); elector.Run(electing) }()
	defer func() { stop(); <-released }()
	select {
	case held := <-acquired:
		working, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(held, func() { cancel(errLockLost) })()
		if err = work(working); err != nil && held.Err() != nil {
			return errLockLost
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(lockWait):
		return fmt.Errorf("the Lease %s has been held by %q for %s\n  wait for that operation to end, or stop it", lease.Name, elector.GetLeader(), lockWait)
	}
}
