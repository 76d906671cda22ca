package rotation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// generate makes what a generated Secret lacks, and renews a certificate that is due. With anew it replaces the values.
func (s *syncer) generate(ctx context.Context, r *recipe.Recipe, anew bool) error {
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

	if _, isRecorded := l.Made[originName]; origin == nil && !isRecorded && !anew {
		if err := s.checkMayMake(target, ledgerSecret); err != nil {
			return err
		}
	}

	var data map[string][]byte
	if anew {
		data, err = g.Rotate(dataOf(origin), s.now())
	} else if err = checkNothingIsLost(g, originName, dataOf(origin), l.Made[originName].Keys); err == nil {
		data, err = g.Complete(dataOf(origin), s.now())
	}
	if err != nil {
		return err
	}
	if err := s.writeGenerated(ctx, r, data, current); err != nil {
		return err
	}
	if g.Certificate != nil {
		s.report.noteRenewal(g.Certificate.RenewAt(data))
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
	if _, known := l.Made[target]; !known {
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

func (s *syncer) writeGenerated(ctx context.Context, r *recipe.Recipe, data map[string][]byte, current *corev1.Secret) error {
	changed := changedKeys(current, data)
	if len(changed) == 0 {
		return nil
	}
	desired := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: r.Target.Name, Annotations: map[string]string{names.FieldAnnotation: r.Generate.Field}},
		Type:       r.Target.Type,
		Data:       data,
	}
	if err := s.write(ctx, desired, current, names.Generated); err != nil {
		return err
	}
	s.noteWrite(desired.Name, current, changed, []string{r.Generate.Field})
	return nil
}

// rotate generates the value of Rotate.Field anew. The later steps carry it to the pods.
func (s *syncer) rotate(ctx context.Context, recipes []*recipe.Recipe) error {
	r, err := recipeToRotate(recipes, s.Rotate)
	if err != nil {
		return err
	}
	return s.retry(ctx, func() error { return s.generate(ctx, r, true) })
}

func recipeToRotate(recipes []*recipe.Recipe, wanted Rotation) (*recipe.Recipe, error) {
	var others []string
	for _, r := range recipes {
		switch {
		case r.Generate == nil:
		case r.Generate.Field != wanted.Field:
			others = append(others, shortField(r.Generate.Field))
		case r.Generate.Immutable && !wanted.Force:
			return nil, problem.New(problem.Position{}, wanted.Field,
				"is immutable: data that was written with its value may be lost with it", "if you are sure, rotate with --force")
		default:
			return r, nil
		}
	}
	remedy := "change a referenced Secret itself and run `lanyard sync`; change an inline value in the Installation"
	if len(others) > 0 {
		remedy = problem.Suggest(shortField(wanted.Field), others) + "\nfor other sources, " + remedy
	}
	return nil, problem.New(problem.Position{}, wanted.Field, "is not a generated field of this installation", remedy)
}

// shortField returns a field as the rotate command takes it.
func shortField(field string) string { return strings.TrimPrefix(field, "config.") }
