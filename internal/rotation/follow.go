package rotation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// shapeAnnotation is a digest of a derived Secret's metadata and key names, which tells when some were removed.
const shapeAnnotation = "lanyard.dev/shape"

// Follow makes the Secrets of the stored recipes: generated ones first, as derived ones may read them.
// What fails is reported, and holds back nothing else.
func (s *syncer) follow(ctx context.Context, recipes []*recipe.Recipe) {
	s.targets = nil
	for _, r := range recipes {
		s.targets = append(s.targets, r.Target.Name)
	}
	s.readAhead(ctx)
	for _, r := range recipes {
		if r.Generate != nil {
			s.attempt(ctx, r, []string{r.Generate.Field}, func() error { return s.generate(ctx, r, false) })
		}
	}
	s.copyFromStores(ctx, recipes)
	for _, r := range recipes {
		if len(r.Keys) > 0 {
			s.derive(ctx, r)
		}
	}
}

// readAhead reads in the order that keeps two syncs at once from misleading each other.
// The ledger is written after what it records, so read first it names nothing that seems to be gone.
// Targets come before sources: a sync that read an older source then also holds an older target, and its write conflicts.
func (s *syncer) readAhead(ctx context.Context) {
	if len(s.targets) == 0 {
		return
	}
	for _, name := range append([]string{LedgerName(s.Installation)}, s.targets...) {
		_, _ = s.secret(ctx, name) // A failure comes up again where the Secret is needed.
	}
}

func (s *syncer) parse(stored []*corev1.Secret) []*recipe.Recipe {
	var recipes []*recipe.Recipe
	for _, secret := range stored {
		r, err := recipe.FromSecret(secret)
		if err != nil {
			s.fail(nil, remedied{fmt.Errorf("the recipe %q is refused: %w", secret.Name, err), "apply the installation again"})
			continue
		}
		recipes = append(recipes, r)
	}
	slices.SortFunc(recipes, func(a, b *recipe.Recipe) int { return cmp.Compare(a.Target.Name, b.Target.Name) })
	return recipes
}

func (s *syncer) attempt(ctx context.Context, r *recipe.Recipe, fields []string, operation func() error) {
	if err := s.retry(ctx, operation); err != nil {
		s.fail(fields, err)
		mark(&s.behind, r.Target.Name)
	}
}

func (s *syncer) derive(ctx context.Context, r *recipe.Recipe) {
	var failures map[string]error
	s.attempt(ctx, r, recipe.Fields(r.Sources()), func() error {
		// Without a role it is a chart's Secret that was once rendered whole.
		current, err := s.own(ctx, r.Target.Name, names.Derived, "")
		if err != nil {
			return err
		}
		var data map[string][]byte
		data, failures = s.evaluate(ctx, r, current)
		return s.writeDerived(ctx, r, data, current)
	})
	for _, key := range manifest.SortedKeys(failures) {
		s.failKey(r, key, failures[key])
	}
}

// evaluate keeps the last good value of each key that fails.
func (s *syncer) evaluate(ctx context.Context, r *recipe.Recipe, current *corev1.Secret) (map[string][]byte, map[string]error) {
	data, failures := map[string][]byte{}, map[string]error{}
	var previous map[string][]byte
	if current != nil {
		previous = current.Data
	}
	for key, segments := range r.Keys {
		value, err := recipe.Evaluate(segments, func(source recipe.Segment) ([]byte, error) { return s.read(ctx, source) }, previous[key])
		last, hasLast := previous[key]
		switch {
		case err != nil:
			if failures[key] = err; hasLast {
				data[key] = last
			}
		case len(value) == 0 && len(last) > 0 && len(recipe.Sources(segments)) == 0 && kube.OtherManager(current, names.FieldManager, "data", key) != "":
			// The chart left the key empty for the application to fill, and it has.
		default:
			data[key] = value
		}
	}
	return data, failures
}

// A sourceError is a source that could not be read.
type sourceError struct {
	source recipe.Segment
	error
}

func (e sourceError) Unwrap() error { return e.error }

func (s *syncer) read(ctx context.Context, source recipe.Segment) (value []byte, err error) {
	var secret *corev1.Secret
	err = kube.Retry(ctx, func() (err error) {
		secret, err = s.secret(ctx, source.Secret)
		return err
	})
	if err == nil {
		value, err = valueOf(secret, source)
	}
	if err != nil {
		return nil, sourceError{source, err}
	}
	return value, nil
}

func valueOf(secret *corev1.Secret, source recipe.Segment) ([]byte, error) {
	var value []byte
	has := false
	if secret != nil {
		value, has = secret.Data[source.Key]
	}
	switch {
	case secret != nil && recipe.IsToken(secret.Type):
		return nil, remedied{fmt.Errorf("the Secret %q is a token of the cluster, which a recipe may not read", source.Secret), "mount a projected token, or use serviceAccountRef"}
	case secret != nil && secret.Labels[names.RoleLabel] != "" && !isValueRole(secret.Labels[names.RoleLabel]):
		return nil, fmt.Errorf("the Secret %q is one of Lanyard's records, which a recipe may not read", source.Secret)
	case has:
		return value, nil
	case source.Field == "":
		return nil, remedied{fmt.Errorf("the chart-made value %s has not been drawn", source.Key), "run `lanyard sync -f` with the Installation once"}
	case secret == nil:
		return nil, remedied{fmt.Errorf("the Secret %q does not exist", source.Secret), "create it, or correct the reference"}
	}
	return nil, remedied{fmt.Errorf("the Secret %q has no key %q", source.Secret, source.Key),
		"it has: " + strings.Join(manifest.SortedKeys(secret.Data), ", ") + "\nadd the key, or name one of these in the reference"}
}

func isValueRole(role string) bool {
	return slices.Contains([]names.Role{names.Inline, names.Generated, names.External, names.Certificate, names.Store, names.Derived, names.ChartMade}, names.Role(role))
}

func (s *syncer) failKey(r *recipe.Recipe, key string, err error) {
	outcome := "is not written"
	if current := s.secrets[r.Target.Name]; current != nil && current.Data[key] != nil {
		outcome = "keeps its last good value"
	}
	where := fmt.Sprintf("key %s of Secret %s %s", key, r.Target.Name, outcome)
	var (
		refusal *recipe.Refusal
		source  sourceError
	)
	switch {
	case errors.As(err, &refusal):
		s.fail(refusal.Fields, remedied{fmt.Errorf("%s; %s", refusal.Reason, where), refusal.Remedy})
	case errors.As(err, &source):
		s.fail(recipe.Fields([]recipe.Segment{source.source}), fmt.Errorf("%w; %s", source.error, where))
		mark(&s.behind, r.Target.Name)
	default:
		s.fail(recipe.Fields(r.Keys[key]), fmt.Errorf("%w; %s", err, where))
	}
}

func (s *syncer) writeDerived(ctx context.Context, r *recipe.Recipe, data map[string][]byte, current *corev1.Secret) error {
	desired := &corev1.Secret{Type: cmp.Or(r.Target.Type, corev1.SecretTypeOpaque), Data: data}
	desired.Name, desired.Labels, desired.Annotations = r.Target.Name, r.Target.Labels, map[string]string{}
	maps.Copy(desired.Annotations, r.Target.Annotations)
	shape, _ := json.Marshal([]any{r.Target, manifest.SortedKeys(data)}) // It is strings, and maps and lists of them.
	desired.Annotations[shapeAnnotation] = fmt.Sprintf("%.8x", sha256.Sum256(shape))
	changed := changedKeys(current, data)
	switch {
	case current == nil && (len(data) == 0 || len(data) < len(r.Keys) && desired.Type != corev1.SecretTypeOpaque):
		return nil // A typed Secret is created whole. Why it cannot be is reported by key.
	case current != nil && current.Type != desired.Type:
		return remedied{fmt.Errorf("the Secret %q has type %s and needs %s, but a type cannot change", desired.Name, current.Type, desired.Type), "delete it, and sync again"}
	case current != nil && len(changed) == 0 && holds(current.Annotations, desired.Annotations) && holds(current.Labels, withoutOwnLabels(desired.Labels)):
		return nil
	case sizeOf(current, data) > corev1.MaxSecretSize:
		return remedied{fmt.Errorf("the Secret %q would be larger than 1 MiB, the most that one holds", desired.Name), "use shorter values"}
	}
	if err := s.write(ctx, desired, current, names.Derived); err != nil {
		return err
	}
	var fields []string
	for _, key := range changed {
		fields = append(fields, recipe.Fields(r.Keys[key])...)
	}
	s.noteWrite(desired.Name, current, changed, slices.Compact(slices.Sorted(slices.Values(fields))))
	return nil
}

func changedKeys(current *corev1.Secret, data map[string][]byte) []string {
	return slices.DeleteFunc(manifest.SortedKeys(data), func(key string) bool {
		if current == nil {
			return false
		}
		value, has := current.Data[key]
		return has && bytes.Equal(value, data[key])
	})
}

func holds(actual, wanted map[string]string) bool {
	for key, value := range wanted {
		if _, fixed := unmanagedByGitOps()[key]; actual[key] != value && !fixed {
			return false
		}
	}
	return true
}

func withoutOwnLabels(labels map[string]string) map[string]string {
	others := maps.Clone(labels)
	delete(others, names.InstallationLabel)
	delete(others, names.RoleLabel)
	return others
}

func sizeOf(current *corev1.Secret, data map[string][]byte) (size int) {
	all := map[string][]byte{}
	if current != nil {
		maps.Copy(all, current.Data)
	}
	maps.Copy(all, data)
	for _, value := range all {
		size += len(value)
	}
	return size
}
