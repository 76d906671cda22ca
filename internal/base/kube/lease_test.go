package kube

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// oneLease holds a Lease in memory, and checks versions as the API server does.
type oneLease struct {
	coordinationclient.LeaseInterface
	mutex    sync.Mutex
	lease    *coordinationv1.Lease
	version  int
	requests int
	failure  error
}

func (o *oneLease) Get(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.requests++
	if o.lease == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), "lock")
	}
	return o.lease.DeepCopy(), nil
}

func (o *oneLease) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.requests++
	if o.failure != nil {
		return nil, o.failure
	}
	if o.lease != nil && o.lease.ResourceVersion != lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), "lock", nil)
	}
	o.store(lease.DeepCopy())
	return o.lease.DeepCopy(), nil
}

func (o *oneLease) store(lease *coordinationv1.Lease) {
	o.version++
	lease.ResourceVersion = strconv.Itoa(100 + o.version)
	o.lease = lease
}

// giveTo writes the Lease as a holder would who then never renews it.
func (o *oneLease) giveTo(holder string, seconds int32) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.store(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: &seconds}})
}

func (o *oneLease) fail(err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.failure = err
}

func (o *oneLease) as(holder string, patience time.Duration) Lease {
	timing := leaseTiming{duration: time.Minute, renewDeadline: time.Second, renewEvery: 10 * time.Millisecond, pollEvery: time.Millisecond}
	return Lease{Client: o, Name: "lock", Holder: holder, Patience: patience, timing: timing}
}

func nothing(context.Context) error { return nil }

func TestAFreeLeaseIsTakenInTwoRequestsAndGivenBack(t *testing.T) {
	server := &oneLease{}
	err := Lease{Client: server, Name: "lock", Holder: "me"}.Hold(t.Context(), func(context.Context) error {
		if holder, _ := HolderOf(server.lease); holder != "me" || server.requests != 2 {
			t.Errorf("the holder is %q after %d requests", holder, server.requests)
		}
		return nil
	})
	if holder, _ := HolderOf(server.lease); err != nil || holder != "" {
		t.Errorf("got %v, and the holder %q", err, holder)
	}
}

func TestWhatBecomesOfAWaitForAHeldLease(t *testing.T) {
	for name, test := range map[string]struct {
		seconds             int32
		patience            time.Duration
		expiredVersion      string
		wantWait, wantTaken bool
	}{
		"with no patience it is refused at once": {seconds: 60},
		"patience runs out":                      {seconds: 60, patience: 200 * time.Millisecond, wantWait: true},
		"a killed holder's is taken over":        {seconds: 1, patience: time.Minute, wantWait: true, wantTaken: true},
		"one that was seen to expire is taken":   {seconds: 60, expiredVersion: "101", wantTaken: true},
		"one that was renewed since is not":      {seconds: 60, expiredVersion: "100"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := &oneLease{}
			server.giveTo("other", test.seconds)
			lease := server.as("me", test.patience)
			lease.ExpiredVersion = test.expiredVersion
			waitedFor := ""
			lease.Waiting = func(holder string) { waitedFor += holder }

			err := lease.Hold(t.Context(), nothing)

			var held *HeldError
			if isRefused := errors.As(err, &held) && held.Holder == "other"; isRefused == test.wantTaken || test.wantTaken && err != nil {
				t.Errorf("got %v", err)
			}
			if (waitedFor == "other") != test.wantWait {
				t.Errorf("it waited for %q", waitedFor)
			}
		})
	}
}

func TestHoldersTakeTurns(t *testing.T) {
	server := &oneLease{}
	var (
		inside atomic.Int32
		all    sync.WaitGroup
	)
	for i := range 8 {
		all.Go(func() {
			err := server.as(strconv.Itoa(i), time.Minute).Hold(t.Context(), func(context.Context) error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					return errors.New("two hold the Lease")
				}
				time.Sleep(15 * time.Millisecond)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestWorkStopsWhenTheLeaseIsLost(t *testing.T) {
	for name, lose := range map[string]func(*oneLease){
		"to another holder": func(server *oneLease) { server.giveTo("other", 60) },
		"to an outage":      func(server *oneLease) { server.fail(errors.New("connection refused")) },
	} {
		t.Run(name, func(t *testing.T) {
			server := &oneLease{}
			err := server.as("me", 0).Hold(t.Context(), func(ctx context.Context) error {
				lose(server)
				<-ctx.Done()
				return ctx.Err()
			})
			if holder, _ := HolderOf(server.lease); !errors.Is(err, ErrLeaseLost) || holder == "" {
				t.Errorf("got %v, and the holder %q", err, holder)
			}
		})
	}
}

func TestARefusalToTakeTheLeaseIsReturnedAtOnce(t *testing.T) {
	server := &oneLease{failure: apierrors.NewForbidden(coordinationv1.Resource("leases"), "lock", errors.New("no"))}
	if err := server.as("me", time.Hour).Hold(t.Context(), nothing); !apierrors.IsForbidden(err) {
		t.Errorf("got %v", err)
	}
}
