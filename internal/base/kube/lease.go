package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// CreateOnly is a resourceVersion that no object has. A write with it creates an absent object and conflicts with
// an existing one, as POST would. Unlike POST, it is allowed by a Role that names its objects.
const CreateOnly = "1"

// ErrLeaseLost is the cause with which Hold cancels its work, and its result then.
var ErrLeaseLost = errors.New("the Lease could not be renewed, so someone else may have taken over: run the command again")

// A HeldError says that someone else held a Lease for longer than the caller would wait.
type HeldError struct {
	Lease  string
	Holder string
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("another operation, %s, holds the Lease %s\n  wait for it to end, or stop it, and run the command again", e.Holder, e.Lease)
}

// A Lease is a lock in the cluster. It follows the protocol of client-go's leader election, so each respects the other.
// It is written out here because that election cannot create a Lease under a Role that names it, retries a refusal
// in silence, and cannot try just once.
type Lease struct {
	Client coordinationclient.LeaseInterface
	Name   string
	Labels map[string]string
	// Holder tells those who wait whom they wait for. No two processes may have the same: see NewHolder.
	Holder string
	// Patience is how long Hold waits for another holder. With zero it tries once.
	Patience time.Duration
	// Waiting, if set, is told of each holder that Hold waits for.
	Waiting func(holder string)
	// ExpiredVersion, if set, is a resourceVersion that the caller has seen go unrenewed for the Lease's whole duration.
	ExpiredVersion string

	// timing is only set by tests.
	timing leaseTiming
}

type leaseTiming struct {
	// duration is how long others wait for a renewal before they take over.
	duration time.Duration
	// renewDeadline is how long the holder works on without a renewal. It is shorter, so that the work stops first.
	renewDeadline time.Duration
	renewEvery    time.Duration
	pollEvery     time.Duration
}

// NewHolder names this process for an operation, such as "sync".
func NewHolder(operation string) string {
	// The user and the host only tell people whom they wait for, so either may be missing.
	who, _ := os.Hostname()
	if account, err := user.Current(); err == nil {
		who = account.Username + "@" + who
	}
	return fmt.Sprintf("lanyard %s by %s (%s)", operation, who, rand.Text()[:8])
}

// HolderOf returns who holds a Lease and for how long after each renewal. The holder is empty if the Lease is free.
func HolderOf(lease *coordinationv1.Lease) (holder string, duration time.Duration) {
	if lease == nil || lease.Spec.HolderIdentity == nil || lease.Spec.LeaseDurationSeconds == nil {
		return "", 0
	}
	return *lease.Spec.HolderIdentity, time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second
}

// Hold takes the Lease, runs work, and gives the Lease up. Taking a free Lease costs two requests.
// The Lease of a killed holder is taken over after 15 seconds.
func (l Lease) Hold(ctx context.Context, work func(context.Context) error) error {
	if l.timing == (leaseTiming{}) {
		l.timing = leaseTiming{
			duration:      15 * time.Second,
			renewDeadline: 10 * time.Second,
			renewEvery:    2 * time.Second,
			pollEvery:     500 * time.Millisecond,
		}
	}
	held, err := l.acquire(ctx)
	if err != nil {
		return err
	}
	working, stopWork := context.WithCancelCause(ctx)
	defer stopWork(nil)

	// Interrupted work keeps the Lease until it has wound up.
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() {
		defer close(released)
		if last, kept := l.keepRenewed(renewing, held); kept {
			l.release(renewing, last)
		} else {
			stopWork(ErrLeaseLost)
		}
	}()
	defer func() {
		stopRenewing()
		<-released
	}()

	err = work(working)
	if err != nil && errors.Is(context.Cause(working), ErrLeaseLost) {
		return ErrLeaseLost
	}
	return err
}

func (l Lease) acquire(ctx context.Context) (*coordinationv1.Lease, error) {
	var (
		giveUpAt  = time.Now().Add(l.Patience)
		announced string
		// A Lease expires by this machine's clock, counted from when a version was first seen, since clocks differ.
		seenVersion string
		seenAt      time.Time
	)
	for {
		current, err := FetchOne(ctx, func() (*coordinationv1.Lease, error) { return l.Client.Get(ctx, l.Name, metav1.GetOptions{}) })
		if err != nil {
			return nil, fmt.Errorf("cannot read the Lease %s: %w", l.Name, err)
		}
		if current != nil && current.ResourceVersion != seenVersion {
			seenVersion = current.ResourceVersion
			seenAt = time.Now()
		}
		holder, duration := HolderOf(current)
		expired := seenVersion == l.ExpiredVersion || time.Since(seenAt) > duration
		if holder == "" || holder == l.Holder || expired {
			taken, err := l.take(ctx, current)
			if err != nil || taken != nil {
				return taken, err
			}
			continue
		}
		if !time.Now().Before(giveUpAt) {
			return nil, &HeldError{Lease: l.Name, Holder: holder}
		}
		if l.Waiting != nil && holder != announced {
			l.Waiting(holder)
			announced = holder
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(l.timing.pollEvery):
		}
	}
}

// take returns nil and no error if someone else has written the Lease since current was read.
func (l Lease) take(ctx context.Context, current *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	next := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: l.Name, ResourceVersion: CreateOnly}}
	if current != nil {
		next = current.DeepCopy()
	}
	if next.Labels == nil {
		next.Labels = map[string]string{}
	}
	maps.Copy(next.Labels, l.Labels)
	now := metav1.NowMicro()
	next.Spec.HolderIdentity = &l.Holder
	next.Spec.LeaseDurationSeconds = new(int32(l.timing.duration / time.Second))
	next.Spec.AcquireTime = &now
	next.Spec.RenewTime = &now

	taken, err := Fetch(ctx, func() (*coordinationv1.Lease, error) {
		// The API server creates a Lease on an update, if there is none.
		written, err := l.Client.Update(ctx, next, metav1.UpdateOptions{})
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return nil, nil
		}
		return written, err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot take the Lease %s: %w", l.Name, err)
	}
	return taken, nil
}

// keepRenewed renews the Lease until ctx ends, and returns its last version. It reports false as soon as the Lease is lost.
func (l Lease) keepRenewed(ctx context.Context, held *coordinationv1.Lease) (last *coordinationv1.Lease, kept bool) {
	deadline := time.Now().Add(l.timing.renewDeadline)
	for {
		select {
		case <-ctx.Done():
			return held, true
		case <-time.After(min(l.timing.renewEvery, time.Until(deadline))):
		}
		began := time.Now()
		attempt, cancel := context.WithDeadline(ctx, deadline)
		renewed, err := l.updateOwn(attempt, held, func(spec *coordinationv1.LeaseSpec) { spec.RenewTime = new(metav1.NowMicro()) })
		cancel()
		switch {
		case err == nil:
			held = renewed
			deadline = began.Add(l.timing.renewDeadline)
		case errors.Is(err, ErrLeaseLost), !time.Now().Before(deadline):
			return nil, false
		}
	}
}

func (l Lease) release(ctx context.Context, held *coordinationv1.Lease) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.timing.renewDeadline)
	defer cancel()
	// A Lease that cannot be released expires.
	_ = Retry(ctx, func() error {
		_, err := l.updateOwn(ctx, held, func(spec *coordinationv1.LeaseSpec) { spec.HolderIdentity = new("") })
		return err
	})
}

// updateOwn changes a Lease that this process holds. It returns ErrLeaseLost if the Lease is gone or has another holder.
func (l Lease) updateOwn(ctx context.Context, held *coordinationv1.Lease, change func(*coordinationv1.LeaseSpec)) (*coordinationv1.Lease, error) {
	next := held.DeepCopy()
	change(&next.Spec)
	written, err := l.Client.Update(ctx, next, metav1.UpdateOptions{})
	if !apierrors.IsConflict(err) {
		return written, err
	}
	// The conflict may be with an earlier renewal whose answer was lost.
	next, err = l.Client.Get(ctx, l.Name, metav1.GetOptions{})
	if IsAbsent(err) {
		return nil, ErrLeaseLost
	}
	if err != nil {
		return nil, err
	}
	if holder, _ := HolderOf(next); holder != l.Holder {
		return nil, ErrLeaseLost
	}
	change(&next.Spec)
	return l.Client.Update(ctx, next, metav1.UpdateOptions{})
}
