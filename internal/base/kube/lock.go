package kube

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// lockPatience is how long an operation waits for another to end, unless it sets its own Patience.
const lockPatience = 10 * time.Minute

// InstallationLock returns the Lease that every operation holds while it writes to an installation.
// The operation is the command's name, such as "apply". progress, if set, is told whom the operation waits for.
func InstallationLock(client kubernetes.Interface, namespace, installation, operation string, progress func(event.Event)) Lease {
	lock := Lease{
		Client:   client.CoordinationV1().Leases(namespace),
		Name:     names.LockName(installation),
		Labels:   names.Labels(installation, names.Lock),
		Holder:   NewHolder(operation),
		Patience: lockPatience,
	}
	if progress != nil {
		lock.Waiting = func(holder string) {
			progress(event.Event{Object: "Lease/" + lock.Name, Action: event.Waiting, Detail: "another operation, " + holder + ", holds it"})
		}
	}
	return lock
}

// DeleteFreeLease deletes a Lease unless someone has taken it. One that the user may not delete stays, and does no harm.
func DeleteFreeLease(ctx context.Context, client coordinationclient.LeaseInterface, name string) error {
	lease, err := FetchOne(ctx, func() (*coordinationv1.Lease, error) { return client.Get(ctx, name, metav1.GetOptions{}) })
	if holder, _ := HolderOf(lease); lease == nil || holder != "" {
		return err
	}
	err = client.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &lease.ResourceVersion}})
	if apierrors.IsForbidden(err) || apierrors.IsConflict(err) || IsAbsent(err) {
		return nil
	}
	return err
}
