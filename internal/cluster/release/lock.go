package release

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// lockWait is how long an operation waits for another to end.
const lockWait = 10 * time.Minute

// locked runs work while it holds the installation's Lease.
func (s Site) locked(ctx context.Context, j *journal, work func(context.Context) error) error {
	host, _ := os.Hostname() // It only tells people whom they wait for.
	name := names.LockName(s.Name)
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}, Client: s.Typed.CoordinationV1(), Labels: names.Labels(s.Name, names.Lock),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "-" + rand.Text()[:8]},
	}
	// The election would retry a refusal in silence.
	if _, _, err := lock.Get(ctx); apierrors.IsForbidden(err) {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patience := time.AfterFunc(lockWait, func() {
		giveUp(fmt.Errorf("could not take the Lease %s in %s\n  wait for the operation that holds it to end, or stop that", name, lockWait))
	})
	defer patience.Stop()
	waiting := func(holder string) {
		j.note(Event{Object: "Lease/" + name, Action: Waiting, Detail: "another operation, " + holder + ", holds it"})
	}
	return kube.Holding(ctx, lock, time.Second, waiting, func(ctx context.Context) error {
		patience.Stop()
		return work(ctx)
	})
}
