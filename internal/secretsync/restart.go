package secretsync

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lanyard-dev/lanyard/internal/kube"
	"github.com/lanyard-dev/lanyard/internal/manifest"
	"github.com/lanyard-dev/lanyard/internal/names"
)

// Restart restarts, once, each workload whose pods were started with other values than its Secrets now hold.
func (s *Syncer) Restart(ctx context.Context, workloads []Workload) {
	for _, w := range workloads {
		if len(w.Consumed) == 0 {
			continue
		}
		again := false
		err := kube.Retry(ctx, func() (err error) {
			if again {
				w, err = s.Reread(ctx, w)
			}
			if again = true; err != nil {
				return err
			}
			return s.restart(ctx, w)
		})
		if err != nil {
			s.fail(fieldsOf(w.Consumed), fmt.Errorf("%s: %w", w, err))
		}
	}
}

// Reread returns the workload as it is now. One that is gone consumes nothing.
func (s *Syncer) Reread(ctx context.Context, w Workload) (Workload, error) {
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

func (s *Syncer) restart(ctx context.Context, w Workload) error {
	if len(w.Consumed) == 0 {
		return nil
	}
	key, err := s.stampKey(ctx)
	if err != nil {
		return err
	}
	c, err := s.compare(ctx, w, key)
	if err != nil {
		return err
	}
	fields := fieldsOf(c.changed)
	switch {
	case len(c.changed) == 0:
		if w.onDelete && w.hasOldPods && len(w.stamp.RestartedFor) > 0 {
			s.noteStale(w, w.stamp.RestartedFor, onDeleteReason)
		}
		if c.now.KeyID == w.stamp.KeyID && maps.Equal(c.now.Values, w.stamp.Values) {
			return nil
		}
		return s.patch(ctx, w, c.now, "", Change{Object: w.String(), Action: Stamped})
	case c.blocked != "":
		s.noteStale(w, fields, c.blocked)
		return nil
	case w.paused:
		s.noteStale(w, fields, "it is paused; it is restarted by the first sync after it is resumed")
		return nil
	}
	c.now.RestartedFor = fields
	// Chained, so that going back to an earlier value is a change too.
	rotation := mac(key, w.rotation, fmt.Sprint(c.now.Values))
	if err := s.patch(ctx, w, c.now, rotation, Change{Object: w.String(), Action: Restarted, Fields: fields}); err != nil {
		return err
	}
	if w.onDelete {
		s.Report.Changes[len(s.Report.Changes)-1].Action = Updated
		s.noteStale(w, fields, onDeleteReason)
	}
	return nil
}

const onDeleteReason = "its update strategy is OnDelete; delete its pods to restart them"

func (s *Syncer) noteStale(w Workload, fields []string, reason string) {
	s.Report.Stale = append(s.Report.Stale, Stale{w.String(), fields, reason})
}

func (s *Syncer) compare(ctx context.Context, w Workload, key []byte) (comparison, error) {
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
func (s *Syncer) changedSinceStart(w Workload, secret *corev1.Secret, key string) bool {
	if s.replaced[secret.Name+"/"+key] {
		return true
	}
	written := lastWrite(secret, "data", key)
	return written.After(secret.CreationTimestamp.Time) && written.After(w.templateWritten)
}

func mac(key []byte, parts ...string) string {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// patch writes the stamp and the restart in one request, so that a crash loses neither and repeats neither.
func (s *Syncer) patch(ctx context.Context, w Workload, now stamp, rotation string, change Change) error {
	text, err := json.Marshal(now)
	if err != nil {
		return err
	}
	patch := manifest.Map{"metadata": manifest.Map{"resourceVersion": w.version, "annotations": manifest.Map{stampAnnotation: string(text)}}}
	if rotation != "" {
		manifest.Ensure(patch, "spec", "template", "metadata", "annotations")[rotationAnnotation] = rotation
	}
	body, err := json.Marshal(patch)
	if err == nil && !s.DryRun {
		err = workloadRequest(s.Client.AppsV1().RESTClient().Patch(types.MergePatchType), s.Namespace, w.Kind).Name(w.Name).
			Param("fieldManager", rotationManager).Body(body).Do(ctx).Error()
	}
	if err == nil {
		s.Report.Changes = append(s.Report.Changes, change)
	}
	return kube.Discreet(err)
}
