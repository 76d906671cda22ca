package rotation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// The annotations of a generated Secret that has been rotated. They are a stored format.
const (
	rotatedAtAnnotation = "lanyard.dev/rotated-at"
	rotatedByAnnotation = "lanyard.dev/rotated-by"
)

// drawn is the new content of a generated Secret, and who asked for it.
type drawn struct {
	data map[string][]byte
	by   string
}

// generate makes what a generated Secret lacks, and renews a certificate that is due. Given anew, it replaces the values.
func (s *syncer) generate(ctx context.Context, r *recipe.Recipe, anew *drawn) error {
	g := r.Generate
	target := r.Target.Name
	l, ledgerSecret, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	current, err := s.own(ctx, target, names.Generated)
	if err != nil {
		return err
	}
	originName := l.originOf(target, g)
	origin, err := s.own(ctx, originName, names.Generated)
	if err != nil {
		return err
	}

	if _, isRecorded := l.Made[originName]; origin == nil && !isRecorded && anew == nil {
		if err := s.checkMayMake(target, ledgerSecret); err != nil {
			return err
		}
	}

	if anew == nil {
		if err := checkNothingIsLost(g, originName, dataOf(origin), l.Made[originName].Keys); err != nil {
			return err
		}
		anew = &drawn{}
		if anew.data, err = g.Complete(dataOf(origin), s.now()); err != nil {
			return err
		}
	}
	if err := s.writeGenerated(ctx, r, *anew, current); err != nil {
		return err
	}
	if g.Certificate != nil {
		s.report.noteRenewal(g.Certificate.RenewAt(anew.data))
	}
	// A pass that rotates what is due has its own reason for a value that still is.
	if due := g.DueAfter(generatedAt(s.secrets[target])); !s.RotatesWhenDue || due.After(s.now()) {
		s.report.noteRenewal(due)
	}

	entries := map[string]ledgerEntry{target: {Field: g.Field, Keys: g.Keys()}}
	if originName != target {
		moved := l.Made[originName]
		moved.MovedTo = target
		entries[originName] = moved
	}
	return s.record(ctx, entries)
}

// originOf names the Secret that has the field's present values. That is another
// than the target where an upgrade or a rollback has changed the field's oldest path.
func (l ledger) originOf(target string, g *recipe.Generator) string {
	origin := target
	if _, known := l.Made[target]; !known && !g.Pinned {
		for _, name := range manifest.SortedKeys(l.Made) {
			if field := l.Made[name].Field; field == g.Field || slices.Contains(g.FormerFields, field) {
				origin = name
			}
		}
	}
	// The bound ends a cycle of moves, which only a damaged ledger has.
	for range len(l.Made) {
		origin = cmp.Or(l.Made[origin].MovedTo, origin)
	}
	return origin
}

// checkNothingIsLost refuses to go on where a value is on record and gone: a database may still hold the old one.
func checkNothingIsLost(g *recipe.Generator, secret string, data map[string][]byte, recordedKeys []string) error {
	for _, key := range recordedKeys {
		if len(data[key]) == 0 && slices.Contains(g.Keys(), key) {
			return withRemedy(fmt.Errorf("its value was generated before, but key %q of Secret %q is gone", key, secret),
				fmt.Sprintf("restore the Secret; or, if nothing depends on the old value, run `lanyard rotate %s`", shortField(g.Field)))
		}
	}
	return nil
}

func (s *syncer) writeGenerated(ctx context.Context, r *recipe.Recipe, values drawn, current *corev1.Secret) error {
	changed := changedKeys(current, values.data)
	if len(changed) == 0 {
		return nil
	}
	desired := s.generatedSecret(r, values, current)
	if err := s.write(ctx, desired, current, names.Generated); err != nil {
		return err
	}
	s.noteWrite(desired.Name, current, changed, []string{r.Generate.Field})
	return nil
}

// generatedSecret has the time of a rotation in the same write as its values, so that a kill cannot make one due twice.
func (s *syncer) generatedSecret(r *recipe.Recipe, values drawn, current *corev1.Secret) *corev1.Secret {
	annotations := map[string]string{names.FieldAnnotation: r.Generate.Field}
	isRenewal := r.Generate.Certificate != nil && current != nil
	switch {
	case values.by != "" || isRenewal:
		annotations[rotatedAtAnnotation] = s.timestamp()
		annotations[rotatedByAnnotation] = cmp.Or(values.by, s.By)
	case current != nil && current.Annotations[rotatedAtAnnotation] != "":
		annotations[rotatedAtAnnotation] = current.Annotations[rotatedAtAnnotation]
		annotations[rotatedByAnnotation] = current.Annotations[rotatedByAnnotation]
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: r.Target.Name, Annotations: annotations}, Type: r.Target.Type, Data: values.data}
}

// generatedAt returns when a generated Secret got its present values. It is zero for one that does not exist.
func generatedAt(secret *corev1.Secret) time.Time {
	if secret == nil {
		return time.Time{}
	}
	if rotated, err := time.Parse(time.RFC3339, secret.Annotations[rotatedAtAnnotation]); err == nil {
		return rotated
	}
	return secret.CreationTimestamp.Time
}

// shortField returns a field as the rotate command takes it.
func shortField(field string) string { return strings.TrimPrefix(field, "config.") }
