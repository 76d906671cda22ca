package kube

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// ErrLeaseLost is the cause with which Holding cancels its work, and its result then.
var ErrLeaseLost = errors.New("the Lease could not be renewed, so someone else may have taken over: run the command again")

// Holding waits for a Lease, and runs work while it holds it. It renews, and
// retries, at the given period. The Lease of a killed holder expires in 15 seconds.
func Holding(ctx context.Context, lock *resourcelock.LeaseLock, period time.Duration, waiting func(holder string), work func(context.Context) error) error {
	acquired := make(chan context.Context, 1)
	holders := make(chan string, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: period, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { acquired <- held },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				select {
				case holders <- holder:
				default:
				}
			},
		},
	})
	if err != nil {
		return err
	}
	// Interrupted work keeps the Lease until it has wound up.
	electing, stop := context.WithCancel(Quiet(context.WithoutCancel(ctx)))
	released := make(chan struct{})
	go func() { defer close(released); elector.Run(electing) }()
	defer func() { stop(); <-released }()
	for {
		select {
		case holder := <-holders:
			if holder != lock.Identity() && holder != "" {
				waiting(holder)
			}
		case held := <-acquired:
			return whileHeld(ctx, held, work)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func whileHeld(ctx, held context.Context, work func(context.Context) error) error {
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(held, func() { cancel(ErrLeaseLost) })()
	err := work(working)
	if err != nil && held.Err() != nil {
		return ErrLeaseLost
	}
	return err
}

// Quiet keeps client-go from logging by itself: a library does not print.
func Quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }
