package release

import (
	"context"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
)

// locked runs work while it holds the installation's Lease.
func (s Site) locked(ctx context.Context, operation string, j *journal, work func(context.Context) error) error {
	waiting := func(e event.Event) { j.note(Event{Object: e.Object, Action: Waiting, Detail: e.Detail}) }
	return kube.InstallationLock(s.Typed, s.Namespace, s.Name, operation, waiting).Hold(ctx, work)
}
