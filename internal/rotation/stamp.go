package rotation

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
)

// A stamp records the values that a workload's pods were started with. It is the content of names.StampAnnotation.
type stamp struct {
	// KeyID tells when the HMAC key has been lost, which says nothing about the values.
	KeyID string `json:"keyID"`
	// Values has an HMAC for each secret/key, or "" for one that did not exist yet.
	Values map[string]string `json:"values"`
	// RestartedFor are the fields that the last restart was for.
	RestartedFor []string `json:"restartedFor,omitempty"`
	// AwaitedSince is the time of the last restart, if the workload was ready before it.
	AwaitedSince time.Time `json:"awaitedSince,omitzero"`
	// Template is a digest of the pod template as it was when the stamp was written.
	Template string `json:"template,omitempty"`
	// Recipes are the workload's digests of its recipes, as they were then.
	Recipes map[string]string `json:"recipes,omitempty"`
	// Earlier has the Values of the pod templates that applies have replaced, and whose pods may still run.
	Earlier map[string]map[string]string `json:"earlier,omitempty"`
}

// equals leaves out Template, which alone is no reason for a write.
func (s stamp) equals(other stamp) bool {
	return s.KeyID == other.KeyID && s.AwaitedSince.Equal(other.AwaitedSince) &&
		maps.Equal(s.Values, other.Values) && maps.Equal(s.Recipes, other.Recipes) && maps.EqualFunc(s.Earlier, other.Earlier, maps.Equal)
}

// A comparison is a workload's stamp beside its Secrets and service accounts.
type comparison struct {
	// present is the stamp of pods that would start now.
	present stamp
	// stamped and survivors are the values that its pods were started with. See Workload.earlierTemplates.
	stamped, survivors map[string]string
	// changed are the values that the pods do not have.
	changed []outdated
	// blocked is why new pods could not start, or would start with a value that is about to change.
	blocked string
	// isOfOtherVersion says that a derived Secret and the workload come from different renders, as in the middle of an upgrade.
	isOfOtherVersion bool
	// guard, if set, holds back a value that new pods would start with.
	guard    *guard
	problems problem.List
}

// An outdated is a key or an identity that has changed since a workload's pods were started.
type outdated struct {
	fields []string
	hold   names.Hold
}

func (c comparison) changedFields() []string {
	var fields []string
	for _, change := range c.changed {
		fields = append(fields, change.fields...)
	}
	return sortedSet(fields)
}

func (s *syncer) compare(ctx context.Context, w Workload, stampKey []byte) (comparison, error) {
	c := comparison{present: stamp{
		KeyID:        mac(stampKey, "id")[:8],
		Values:       map[string]string{},
		RestartedFor: w.stamp.RestartedFor,
		Template:     w.template,
		Recipes:      w.recipes,
	}}
	if w.stamp.KeyID == c.present.KeyID {
		c.stamped = w.stamp.Values
		c.present.Earlier, c.survivors = w.earlierTemplates()
	}
	for _, consumed := range w.Consumed {
		secret, err := s.secret(ctx, consumed.Secret)
		if err != nil {
			return c, err
		}
		if hasKey(secret, consumed.Key) {
			c.isOfOtherVersion = c.isOfOtherVersion || w.expectsOtherRecipe(secret)
			s.checkValue(w, &c, consumed, secret.Data[consumed.Key])
			s.compareKey(ctx, w, &c, consumed, secret, stampKey)
		} else {
			s.noteMissing(w, &c, consumed, secret)
		}
	}
	err := s.compareAccounts(ctx, w, &c, stampKey)
	return c, err
}

func (s *syncer) noteMissing(w Workload, c *comparison, consumed names.Consumed, secret *corev1.Secret) {
	id := keyID(consumed.Secret, consumed.Key)
	c.present.Values[id] = c.stamped[id]
	c.blocked = fmt.Sprintf("key %q of Secret %q is missing, so new pods could not start", consumed.Key, consumed.Secret)
	isExplained := s.Awaited[consumed.Secret] || s.reported[consumed.Secret]
	if !isExplained && !isOptional(w.reads, consumed.Secret, consumed.Key) {
		c.problems.Append(missing(consumed, secret))
	}
}

// checkValue notes what speaks against starting pods with a value.
func (s *syncer) checkValue(w Workload, c *comparison, consumed names.Consumed, value []byte) {
	if s.behind[consumed.Secret] {
		c.blocked = fmt.Sprintf("Secret %q is not up to date", consumed.Secret)
	}
	if err := checkFits(w.reads, consumed.Secret, consumed.Key, value); err != nil {
		c.blocked = fmt.Sprintf("new pods could not start with key %q of Secret %q", consumed.Key, consumed.Secret)
		c.problems.Append(problemOf(consumed.Fields, fmt.Errorf("%w; %s is not restarted, as %s", err, w, c.blocked)))
	}
	if err := s.checkRules(consumed.Rules, consumed.Secret, consumed.Key, value); err != nil {
		c.blocked = fmt.Sprintf("key %q of Secret %q does not fit its field", consumed.Key, consumed.Secret)
		c.problems.Append(problemOf(consumed.Fields, fmt.Errorf("%w; %s is not restarted", err, w)))
	}
	c.guard = cmp.Or(c.guard, s.guardAgainst(consumed.Secret, consumed.Key, value))
}

func (s *syncer) compareKey(ctx context.Context, w Workload, c *comparison, consumed names.Consumed, secret *corev1.Secret, stampKey []byte) {
	id := keyID(consumed.Secret, consumed.Key)
	c.present.Values[id] = mac(stampKey, id, string(secret.Data[consumed.Key]))
	old, isStamped := c.stamped[id]
	var hasChanged bool
	switch {
	case c.survivors[id] != "":
		// Only the apply that goes back has seen whether those pods were still there. Otherwise new ones may have started, with the stamp's values.
		mayBeNew := w.replaced == nil && old != "" && old != c.present.Values[id]
		hasChanged = mayBeNew || c.survivors[id] != c.present.Values[id]
	case w.replacesItsPods():
		hasChanged = w.startsWithout(secret, consumed.Key)
	case isStamped:
		hasChanged = old != "" && old != c.present.Values[id]
	default:
		hasChanged = s.replaced[id] || changedSinceStart(w, secret, consumed.Key)
	}
	readsIt := func(pod *corev1.PodSpec) bool {
		return slices.ContainsFunc(secretReads(pod), func(read secretRead) bool { return read.covers(consumed.Secret, consumed.Key) })
	}
	// A tool that has applied the next version may have replaced the pods with it.
	isUpgraded := s.Apply == nil && w.stamp.Recipes[secret.Name] != "" && w.stamp.Recipes[secret.Name] != w.recipes[secret.Name]
	mayHaveNewPods := consumed.Hold != "" || isUpgraded
	if hasChanged && (!mayHaveNewPods || !s.hasNewPods(ctx, w, kube.LastWrite(secret, "data", consumed.Key), readsIt)) {
		c.changed = append(c.changed, outdated{fields: consumed.Fields, hold: consumed.Hold})
	}
}

// expectsOtherRecipe is false where either side is from a release that did not say.
func (w Workload) expectsOtherRecipe(secret *corev1.Secret) bool {
	expected := w.recipes[secret.Name]
	actual := secret.Annotations[names.RecipeAnnotation]
	return expected != "" && actual != "" && expected != actual
}

// missing describes a consumed key that is not there. secret is nil if it does not exist.
func missing(consumed names.Consumed, secret *corev1.Secret) problem.Problem {
	found := problem.Problem{Field: strings.Join(consumed.Fields, ", ")}
	if secret == nil {
		found.Message = fmt.Sprintf("the Secret %q does not exist", consumed.Secret)
		found.Remedy = "new pods cannot start until it does"
	} else {
		found.Message = fmt.Sprintf("the Secret %q has no key %q", consumed.Secret, consumed.Key)
		found.Remedy = "new pods cannot start until it has"
	}
	return found
}

// changedSinceStart decides by timestamps for a key that has no stamp yet, as when
// kubectl applied the workload and the key was rotated before the first sync.
func changedSinceStart(w Workload, secret *corev1.Secret, key string) bool {
	written := kube.LastWrite(secret, "data", key)
	wasUpdated := written.After(secret.CreationTimestamp.Time)
	// Pods wait for their Secrets, so a Secret that is younger than the pods has been deleted and made again.
	wasRecreated := !w.availableSince.IsZero() && secret.CreationTimestamp.After(w.availableSince)
	return (wasUpdated || wasRecreated) && written.After(w.templateWritten)
}

// nextRotation returns a value of rotationAnnotation for pods that start with the stamp's values.
// It is chained to the last one, so that going back to an earlier credential changes the template too.
func nextRotation(stampKey []byte, last string, present stamp) string {
	return mac(stampKey, last, fmt.Sprint(present.Values))
}

func mac(key []byte, parts ...string) string {
	h := hmac.New(sha256.New, key)
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // Writing to a hash cannot fail.
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}
