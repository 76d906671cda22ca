package kube

import (
	"time"

	"k8s.io/client-go/kubernetes"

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
