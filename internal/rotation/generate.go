package rotation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func (s *syncer) generate(ctx context.Context, r *recipe.Recipe, rotate bool) error {
	g, name := r.Generate, r.Target.Name
	l, _, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	current, err := s.own(ctx, name, names.Generated)
	if err != nil {
		return err
	}
	holder := l.holderOf(name, g)
	kept, err := s.keptValues(ctx, holder, l.Made[holder].Keys, g, rotate)
	if err != nil {
		return err
	}
	complete := g.Complete
	if rotate {
		complete = g.Rotate
	}
	data, err := complete(kept, s.now())
	if err != nil {
		return err
	}
	if err := s.writeGenerated(ctx, r, data, current); err != nil {
		return err
	}
	if g.Certificate != nil {
		s.report.noteRenewal(g.Certificate.RenewAt(data))
	}
	entries := map[string]made{name: {Field: g.Field, Keys: g.Keys()}}
	if holder != name {
		entries[holder] = made{Field: l.Made[holder].Field, Keys: l.Made[holder].Keys, MovedTo: name}
	}
	return s.record(ctx, entries)
}

// holderOf returns the Secret with the field's present values. It is another
// than the target where an upgrade or a rollback has changed the field's oldest path.
func (l ledger) holderOf(target string, g *recipe.Generator) string {
	holder := target
	if _, known := l.Made[target]; !known {
		for _, name := range manifest.SortedKeys(l.Made) {
			if field := l.Made[name].Field; field == g.Field || slices.Contains(g.FormerFields, field) {
				holder = name
			}
		}
	}
	for range len(l.Made) {
		holder = cmp.Or(l.Made[holder].MovedTo, holder)
	}
	return holder
}

// keptValues refuses to go on where a value is on record and gone: a database may still hold the old one.
func (s *syncer) keptValues(ctx context.Context, holder string, recorded []string, g *recipe.Generator, rotate bool) (map[string][]byte, error) {
	secret, err := s.own(ctx, holder, names.Generated)
	if err != nil {
		return nil, err
	}
	var data map[string][]byte
	if secret != nil {
		data = secret.Data
	}
	for _, key := range recorded {
		if len(data[key]) == 0 && slices.Contains(g.Keys(), key) && !rotate {
			return nil, remedied{fmt.Errorf("its value was generated before, but key %q of Secret %q is gone", key, holder),
				fmt.Sprintf("restore the Secret; or, if nothing depends on the old value, run `lanyard rotate %s`", strings.TrimPrefix(g.Field, "config."))}
		}
	}
	return data, nil
}

func (s *syncer) writeGenerated(ctx context.Context, r *recipe.Recipe, data map[string][]byte, current *corev1.Secret) error {
	changed := changedKeys(current, data)
	if len(changed) == 0 {
		return nil
	}
	desired := &corev1.Secret{Type: r.Target.Type, Data: data}
	desired.Name, desired.Labels = r.Target.Name, names.Labels(s.Installation, names.Generated)
	desired.Annotations = map[string]string{names.FieldAnnotation: r.Generate.Field}
	if err := s.write(ctx, desired, current, names.Generated); err != nil {
		return err
	}
	s.noteWrite(desired.Name, current, changed, []string{r.Generate.Field})
	return nil
}

// Rotate makes a generated field's value anew. Follow and Restart then carry it on.
func (s *syncer) rotate(ctx context.Context, recipes []*recipe.Recipe) error {
	field, force := s.Rotate.Field, s.Rotate.Force
	var generated []string
	for _, r := range recipes {
		if r.Generate == nil {
			continue
		}
		if generated = append(generated, strings.TrimPrefix(r.Generate.Field, "config.")); r.Generate.Field != field {
			continue
		}
		if r.Generate.Immutable && !force {
			return problem.New(problem.Position{}, field, "is immutable: data that was written with its value may be lost with it", "if you are sure, rotate with --force")
		}
		return s.retry(ctx, func() error { return s.generate(ctx, r, true) })
	}
	remedy := "change a referenced Secret itself and run `lanyard sync`; change an inline value in the Installation"
	if len(generated) > 0 {
		remedy = problem.Suggest(strings.TrimPrefix(field, "config."), generated) + "\nfor other sources, " + remedy
	}
	return problem.New(problem.Position{}, field, "is not a generated field of this installation", remedy)
}
