package rotation

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
)

// parallelRequests lets a burst of rotations through quickly.
const parallelRequests = 16

// Restart restarts, once, each workload whose pods were started with other values than its Secrets now hold.
func (s *syncer) restart(ctx context.Context, workloads []Workload) {
	workloads = slices.DeleteFunc(slices.Clone(workloads), func(w Workload) bool { return len(w.Consumed) == 0 })
	s.prefetch(ctx, workloads)
	steps, errs := make([]step, len(workloads)), make([]error, len(workloads))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, w := range workloads {
		if steps[i], errs[i] = s.decide(ctx, w); errs[i] == nil && steps[i].patch != nil && !s.DryRun {
			group.Go(func() error {
				errs[i] = s.send(ctx, w, steps[i])
				return nil
			})
		}
	}
	_ = group.Wait() // Each error is in errs.
	for i, w := range workloads {
		if errs[i] != nil {
			steps[i], errs[i] = s.restartAfresh(ctx, w)
		}
		if errs[i] != nil {
			s.fail(fieldsOf(w.Consumed), fmt.Errorf("%s: %w", w, errs[i]))
			s.report.Undecided = append(s.report.Undecided, w.String())
			continue
		}
		if steps[i].patch != nil && steps[i].change.Action == "" {
			s.report.Stamped, s.report.Bookkeeping = append(s.report.Stamped, w.String()), true
		} else if steps[i].patch != nil {
			s.report.Changes = append(s.report.Changes, steps[i].change)
		}
		if steps[i].stale.Reason != "" {
			s.report.Stale = append(s.report.Stale, steps[i].stale)
		}
	}
}

// prefetch reads the consumed Secrets side by side. A failure comes up again when one is needed.
func (s *syncer) prefetch(ctx context.Context, workloads []Workload) {
	var wanted []string
	for _, w := range workloads {
		for _, consumed := range w.Consumed {
			if _, known := s.secrets[consumed.Secret]; !known && s.Cached == nil {
				wanted = append(wanted, consumed.Secret)
			}
		}
	}
	var (
		group errgroup.Group
		mutex sync.Mutex
	)
	group.SetLimit(parallelRequests)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		group.Go(func() error {
			secret, err := s.fetch(ctx, name)
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				s.remember(name, secret)
			}
			return nil
		})
	}
	_ = group.Wait()
}

// restartAfresh serves a workload that has changed since it was read, as its status does all the time.
func (s *syncer) restartAfresh(ctx context.Context, w Workload) (done step, err error) {
	err = kube.Retry(ctx, func() (err error) {
		if w, err = s.reread(ctx, w); err != nil {
			return err
		}
		if done, err = s.decide(ctx, w); err != nil || done.patch == nil || s.DryRun {
			return err
		}
		return s.send(ctx, w, done)
	})
	return done, err
}

// reread returns the workload as it is now. One that is gone consumes nothing.
func (s *syncer) reread(ctx context.Context, w Workload) (Workload, error) {
	object, err := workloadRequest(s.Client.AppsV1().RESTClient().Get(), s.Namespace, w.Kind).Name(w.Name).Do(ctx).Get()
	if kube.IsAbsent(err) {
		return Workload{Kind: w.Kind, Name: w.Name}, nil
	} else if err != nil {
		return w, err
	}
	now := NewWorkload(object)
	now.Fresh = w.Fresh
	return now, nil
}

func fieldsOf(consumed []names.Consumed) []string {
	var fields []string
	for _, c := range consumed {
		fields = append(fields, c.Fields...)
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}

// A comparison is a workload's stamp beside its Secrets.
type comparison struct {
	now     stamp
	changed []names.Consumed
	// blocked is why new pods could not start, or would start with a value that is about to change.
	blocked string
}

// A step is what one workload needs.
type step struct {
	// patch has the stamp and the restart together, so that a crash loses neither and repeats neither.
	patch  manifest.Map
	change Change
	stale  Stale
}

const onDeleteReason = "its update strategy is OnDelete, or has a partition; delete its pods or lower that to restart them"

func (s *syncer) decide(ctx context.Context, w Workload) (next step, err error) {
	if len(w.Consumed) == 0 {
		return next, nil
	}
	var key []byte
	if err := s.retry(ctx, func() (err error) { key, err = s.stampKey(ctx); return err }); err != nil {
		return next, err
	}
	c, err := s.compare(ctx, w, key)
	fields := fieldsOf(c.changed)
	switch {
	case err != nil:
	case len(c.changed) == 0:
		if w.onDelete && w.hasOldPods && len(w.stamp.RestartedFor) > 0 {
			next.stale = Stale{w.String(), w.stamp.RestartedFor, onDeleteReason}
		}
		if c.now.KeyID != w.stamp.KeyID || !maps.Equal(c.now.Values, w.stamp.Values) {
			next.patch = stampPatch(w, c.now)
		}
	case c.blocked != "":
		next.stale = Stale{w.String(), fields, c.blocked}
	case w.paused:
		next.stale = Stale{w.String(), fields, "it is paused; it is restarted by the first sync after it is resumed"}
	default:
		c.now.RestartedFor = fields
		next.patch, next.change = stampPatch(w, c.now), Change{Object: w.String(), Action: event.Restarted, Fields: fields}
		// Chained, so that going back to an earlier value is a change too.
		manifest.Ensure(next.patch, "spec", "template", "metadata", "annotations")[rotationAnnotation] = mac(key, w.rotation, fmt.Sprint(c.now.Values))
		if w.onDelete {
			next.change.Action, next.stale = event.Updated, Stale{w.String(), fields, onDeleteReason}
		}
	}
	return next, err
}

func (s *syncer) compare(ctx context.Context, w Workload, key []byte) (comparison, error) {
	c := comparison{now: stamp{KeyID: mac(key, "id")[:8], Values: map[string]string{}, RestartedFor: w.stamp.RestartedFor}}
	before := w.stamp.Values
	if w.stamp.KeyID != c.now.KeyID {
		before = nil
	}
	startsAnyway := w.Fresh && !w.paused && !w.onDelete
	for _, consumed := range w.Consumed {
		secret, err := s.secret(ctx, consumed.Secret)
		if err != nil {
			return c, err
		}
		id := consumed.Secret + "/" + consumed.Key
		old, stamped := before[id]
		if secret == nil || !hasKey(secret, consumed.Key) {
			c.now.Values[id], c.blocked = old, fmt.Sprintf("key %q of Secret %q is missing, so new pods could not start", consumed.Key, consumed.Secret)
			continue
		}
		if s.behind[consumed.Secret] {
			c.blocked = fmt.Sprintf("Secret %q is not up to date", consumed.Secret)
		}
		c.now.Values[id] = mac(key, id, string(secret.Data[consumed.Key]))
		if !startsAnyway && (stamped && old != "" && old != c.now.Values[id] || !stamped && s.changedSinceStart(w, secret, consumed.Key)) {
			c.changed = append(c.changed, consumed)
		}
	}
	return c, nil
}

func hasKey(secret *corev1.Secret, key string) bool {
	_, has := secret.Data[key]
	return has
}

// changedSinceStart decides for a key that has no stamp yet, as when kubectl
// applied the workload and the key was rotated before the first sync.
func (s *syncer) changedSinceStart(w Workload, secret *corev1.Secret, key string) bool {
	if s.replaced[secret.Name+"/"+key] {
		return true
	}
	written := lastWrite(secret, "data", key)
	// Pods wait for their Secrets, so one that is younger than they are has been deleted and made again.
	recreated := !w.availableSince.IsZero() && secret.CreationTimestamp.After(w.availableSince)
	return (recreated || written.After(secret.CreationTimestamp.Time)) && written.After(w.templateWritten)
}

func mac(key []byte, parts ...string) string {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func stampPatch(w Workload, now stamp) manifest.Map {
	text, _ := json.Marshal(now) // It is strings, and a map and a list of them.
	return manifest.Map{"metadata": manifest.Map{"resourceVersion": w.version, "annotations": manifest.Map{stampAnnotation: string(text)}}}
}

func (s *syncer) send(ctx context.Context, w Workload, next step) error {
	body, err := json.Marshal(next.patch)
	if err != nil {
		return err
	}
	return kube.Discreet(workloadRequest(s.Client.AppsV1().RESTClient().Patch(types.MergePatchType), s.Namespace, w.Kind).Name(w.Name).
		Param("fieldManager", rotationManager).Body(body).Do(ctx).Error())
}
