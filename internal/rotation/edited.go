package rotation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/problem"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Under Helm, people rotate a chart-made password by editing the chart's Secret. Here that Secret is derived from the
// kept value, and deriving it again would undo the rotation. So the edited value takes the place of the kept one.

// replacedSuffix ends the key under which a Secret keeps a value that an edit, or another in use, has replaced.
// That may be a mistake, and data may depend on the value.
const replacedSuffix = ".replaced"

// IsReplaced reports whether a key holds such an earlier value.
func IsReplaced(key string) bool { return strings.HasSuffix(key, replacedSuffix) }

// An edit is a new value for a key of a chart-made Secret.
type edit struct {
	secret, key string
	value       []byte
}

// isEdited reports whether someone has put a value of their own into a derived key that has chart-made values and no credential.
// A file of several lines does not count: a change to it is drift, like one to any other file of the chart's. The Secret may be nil.
func isEdited(r *recipe.Recipe, key string, derived *corev1.Secret) bool {
	segments := r.Keys[key]
	text := bytes.TrimSpace(dataOf(derived)[key])
	isValue := isOneChartMadeValue(segments) || !bytes.Contains(text, []byte("\n"))
	isChartMade := len(recipe.Sources(segments)) > 0 && len(recipe.Fields(segments)) == 0
	return len(text) > 0 && isValue && isChartMade && wasWrittenByAnother(derived, key)
}

// editIn reads the chart-made value out of an edited key. It fails where the key has more text, which could be mistaken for the value.
func editIn(r *recipe.Recipe, key string, derived *corev1.Secret) (found edit, ok bool) {
	if !isOneChartMadeValue(r.Keys[key]) || !isEdited(r, key, derived) {
		return edit{}, false
	}
	recipe.Recover(r.Keys[key], string(derived.Data[key]), func(source recipe.Segment, value string) {
		found = edit{secret: source.Secret, key: source.Key, value: []byte(value)}
	})
	return found, len(found.value) > 0
}

// isOneChartMadeValue allows for the line break that ends a PEM block.
func isOneChartMadeValue(segments []recipe.Segment) bool {
	if len(segments) == 2 && segments[1].IsLiteral() && strings.TrimSpace(segments[1].LiteralText()) == "" {
		segments = segments[:1]
	}
	return len(segments) == 1 && segments[0].IsChartMade()
}

// wasWrittenByAnother is true of a key that none of those wrote who wrote the rest of a derived Secret.
// It does not ask for Lanyard by name, since after a restore every field is the restoring tool's.
func wasWrittenByAnother(derived *corev1.Secret, key string) bool {
	if derived == nil || derived.Annotations[shapeAnnotation] == "" {
		return false
	}
	writers := kube.Managers(derived, "data", key)
	wroteTheRest := func(writer metav1.ManagedFieldsEntry) bool {
		return writer.Manager == names.FieldManager || kube.IsManagedBy(derived, writer.Manager, "metadata", "annotations", shapeAnnotation)
	}
	return len(writers) > 0 && !slices.ContainsFunc(writers, wroteTheRest)
}

// claimsEdits reports whether writing the data would make Lanyard a writer of an edited key again.
// That write is due even if it changes no value, since an edit that stayed unclaimed would win over every later rotation.
func claimsEdits(r *recipe.Recipe, data map[string][]byte, derived *corev1.Secret) bool {
	return slices.ContainsFunc(manifest.SortedKeys(data), func(key string) bool { return isEdited(r, key, derived) })
}

// EditedValues returns the chart-made values that someone has edited in the recipes' Secrets, by the Secret and key that keep them.
// It has none of a component's values if two edits of them disagree. secrets has the live Secrets by name.
func EditedValues(recipes []*recipe.Recipe, secrets map[string]*corev1.Secret) map[string]map[string][]byte {
	var edits []edit
	for _, r := range recipes {
		for key := range r.Keys {
			if found, ok := editIn(r, key, secrets[r.Target.Name]); ok {
				edits = append(edits, found.inAllPlaces(dataOf(secrets[found.secret]))...)
			}
		}
	}
	values := map[string]map[string][]byte{}
	for _, e := range edits {
		if bytes.Equal(secrets[e.secret].Data[e.key], e.value) {
			continue
		}
		if values[e.secret] == nil {
			values[e.secret] = map[string][]byte{}
		}
		values[e.secret][e.key] = e.value
	}
	for _, e := range edits {
		if slices.ContainsFunc(edits, e.contradicts) {
			delete(values, e.secret)
		}
	}
	return values
}

// inAllPlaces returns the edit, and one for each other place in which the chart has put the same value.
// It returns none if the value is not kept.
func (e edit) inAllPlaces(kept map[string][]byte) []edit {
	if kept[e.key] == nil {
		return nil
	}
	edits := []edit{e}
	for key, old := range kept {
		if key == e.key || IsReplaced(key) {
			continue
		}
		value, err := fitting(key, kept, map[string][]byte{e.key: e.value})
		if err == nil && !bytes.Equal(value, old) {
			edits = append(edits, edit{secret: e.secret, key: key, value: value})
		}
	}
	return edits
}

func (e edit) contradicts(other edit) bool {
	return e.secret == other.secret && e.key == other.key && !bytes.Equal(e.value, other.value)
}

// storeEdits puts edited values in the place of the kept ones. After a failure, checkEditIsStored keeps the edit from being lost.
func (s *syncer) storeEdits(ctx context.Context, recipes []*recipe.Recipe) (failures problem.List) {
	err := s.retry(ctx, func() error {
		s.readChartMade(ctx, recipes)
		edited := EditedValues(recipes, s.secrets)
		delete(edited, s.Rotate.ChartMadeSecret)
		for _, name := range manifest.SortedKeys(edited) {
			if err := s.writeEdits(ctx, name, edited[name]); err != nil {
				return err
			}
		}
		return nil
	})
	failures.AddError(problem.Position{}, "", err)
	return failures
}

// readChartMade reads the Secrets in which there may be an edit, and then the chart-made ones, in the order of readTargets.
func (s *syncer) readChartMade(ctx context.Context, recipes []*recipe.Recipe) {
	var targets, sources []string
	for _, r := range recipes {
		for _, segments := range r.Keys {
			if isOneChartMadeValue(segments) {
				targets = append(targets, r.Target.Name)
				sources = append(sources, segments[0].Secret)
			}
		}
	}
	if len(targets) == 0 {
		return
	}
	for _, secrets := range [][]string{{LedgerName(s.Installation)}, targets, sources} {
		s.prefetch(ctx, secrets)
		for _, name := range sortedSet(secrets) {
			_, _ = s.secret(ctx, name) // A failure comes up again where the Secret is needed.
		}
	}
	for _, name := range targets {
		// A Secret that is not derived yet holds no edit, and BeforeDerive may be about to adopt it.
		if secret := s.secrets[name]; secret == nil || secret.Labels[names.RoleLabel] != string(names.Derived) {
			delete(s.secrets, name)
		}
	}
}

func (s *syncer) writeEdits(ctx context.Context, name string, edited map[string][]byte) error {
	current, err := s.own(ctx, name, names.ChartMade)
	if err != nil {
		return err
	}
	desired := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: WithEdits(current.Data, edited)}
	if err := s.write(ctx, desired, current, names.ChartMade); err != nil {
		return err
	}
	s.noteWrite(name, current, manifest.SortedKeys(edited), nil)
	return nil
}

// WithEdits returns a chart-made Secret's data with the edited values in it, and the ones that they replace beside them.
func WithEdits(kept, edited map[string][]byte) map[string][]byte {
	data := maps.Clone(kept)
	for key, value := range edited {
		data[key+replacedSuffix] = kept[key]
		data[key] = value
	}
	return data
}

// checkEditIsStored fails if another value for a derived key would overwrite the only copy of an edit.
func (s *syncer) checkEditIsStored(r *recipe.Recipe, key string, derived *corev1.Secret) error {
	if !isEdited(r, key, derived) || recipe.Sources(r.Keys[key])[0].Secret == s.Rotate.ChartMadeSecret {
		return nil
	}
	giveUp := fmt.Sprintf(`to give the edit up, run: kubectl -n %s patch secret %s -p '{"data":{%q:null}}'`, s.Namespace, r.Target.Name, key)
	found, ok := editIn(r, key, derived)
	if !ok {
		return withRemedy(errors.New("someone has edited a text with a chart-made value in it, and a sync would undo that"),
			"to keep the value, bind it to a field; "+giveUp)
	}
	if !bytes.Equal(dataOf(s.secrets[found.secret])[found.key], found.value) {
		return withRemedy(errors.New("someone has edited a chart-made value, and it could not be stored for its other places"),
			"if it was edited in several places, give them all the same value; "+giveUp)
	}
	return nil
}
