package rotation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/input/storespec"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
)

// The annotations of a store's copy. They are a stored format.
const (
	// copyOfAnnotation is a digest of the reference, which tells a last good value from one of another secret.
	copyOfAnnotation = "lanyard.dev/copy-of"
	// copiedAtAnnotation is when the value was copied. Finding it unchanged writes nothing, so it is not when it was last compared.
	copiedAtAnnotation     = "lanyard.dev/copied-at"
	failingSinceAnnotation = "lanyard.dev/failing-since"
	failureAnnotation      = "lanyard.dev/failure"
)

// A CopyState is what a store's copy says of itself.
type CopyState struct {
	CopiedAt, FailingSince time.Time
	Failure                string
}

// StateOfCopy returns the zero value for any other Secret.
func StateOfCopy(secret *corev1.Secret) CopyState {
	copiedAt, _ := time.Parse(time.RFC3339, secret.Annotations[copiedAtAnnotation])
	failingSince, _ := time.Parse(time.RFC3339, secret.Annotations[failingSinceAnnotation])
	return CopyState{copiedAt, failingSince, secret.Annotations[failureAnnotation]}
}

// copyFromStores leaves the copies as they are if the Syncer has no Stores.
func (s *syncer) copyFromStores(ctx context.Context, recipes []*recipe.Recipe) {
	for _, r := range recipes {
		if r.FromStore == nil || s.Stores == nil {
			continue
		}
		s.attempt(ctx, r, []string{r.FromStore.Field}, func() error {
			reference, known := s.Stores.References[r.Target.Name]
			if !known {
				return remedied{fmt.Errorf("the stores' settings say nothing of Secret %q", r.Target.Name), "apply the installation again"}
			}
			// The copy is read before the store, so that a sync with an older value conflicts.
			current, err := s.own(ctx, r.Target.Name, names.Store)
			if err != nil {
				return err
			}
			return (&storeCopy{s, r, reference, current}).refresh(ctx)
		})
	}
}

type storeCopy struct {
	*syncer
	recipe    *recipe.Recipe
	reference storespec.Reference
	current   *corev1.Secret
}

func (c *storeCopy) digest() string {
	r := c.reference
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", storespec.Location(c.Stores.Stores[r.Store]), r.Name, r.Keys)))
}

func (c *storeCopy) refresh(ctx context.Context) error {
	data, err := c.fetch(ctx)
	if err != nil {
		return c.keepLastGood(ctx, err)
	}
	changed := changedKeys(c.current, data)
	annotations := map[string]string{names.FieldAnnotation: c.recipe.FromStore.Field, copyOfAnnotation: c.digest(), copiedAtAnnotation: c.now().UTC().Format(time.RFC3339)}
	if c.current != nil && len(changed) == 0 {
		annotations[copiedAtAnnotation] = cmp.Or(c.current.Annotations[copiedAtAnnotation], annotations[copiedAtAnnotation])
		if holds(c.current.Annotations, annotations) && c.current.Annotations[failureAnnotation] == "" {
			return nil
		}
	}
	if err := c.save(ctx, data, annotations); err != nil {
		return err
	}
	if len(changed) > 0 {
		c.noteWrite(c.recipe.Target.Name, c.current, changed, []string{c.recipe.FromStore.Field})
	}
	return nil
}

// fetch gives all keys or none, so that a new password never lies beside an old username.
func (c *storeCopy) fetch(ctx context.Context) (map[string][]byte, error) {
	if c.DryRun && c.Stores.Pending[c.reference.Store] {
		return c.standIn(), nil
	}
	var values store.Values
	err := c.Stores.use(c.reference.Store, func(s *store.Store) (err error) {
		values, err = s.Fetch(ctx, c.reference.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	for _, key := range manifest.SortedKeys(c.reference.Keys) {
		value, has := values[c.reference.Keys[key]]
		if !has {
			return nil, fmt.Errorf("store %s, secret %s: it has no key %q\n  it has: %s\n  set storeRef.key or storeRef.keys to one of these",
				c.reference.Store, c.reference.Name, c.reference.Keys[key], strings.Join(values.Keys(), ", "))
		}
		data[key] = []byte(value.Reveal())
	}
	return data, nil
}

func (c *storeCopy) standIn() map[string][]byte {
	data := map[string][]byte{}
	for key := range c.reference.Keys {
		if data[key] = []byte("pending"); key == corev1.DockerConfigJsonKey {
			data[key] = []byte(`{"auths":{"pending":{"username":"pending","password":"pending"}}}`)
		}
		if c.current != nil && hasKey(c.current, key) {
			data[key] = c.current.Data[key]
		}
	}
	return data
}

// keepLastGood notes the first failure on the copy, where status finds it without a login of its own.
func (c *storeCopy) keepLastGood(ctx context.Context, failure error) error {
	field := c.recipe.FromStore.Field
	if c.current == nil || c.current.Annotations[copyOfAnnotation] != c.digest() {
		c.failInStore(field, failure, false)
		mark(&c.behind, c.recipe.Target.Name)
		return nil
	}
	if c.current.Annotations[failureAnnotation] == "" && !c.DryRun && ctx.Err() == nil {
		annotations := maps.Clone(c.current.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return key != names.FieldAnnotation && key != copyOfAnnotation && key != copiedAtAnnotation
		})
		annotations[failingSinceAnnotation] = c.now().UTC().Format(time.RFC3339)
		annotations[failureAnnotation], _, _ = strings.Cut(failure.Error(), "\n")
		data := maps.Clone(c.current.Data)
		maps.DeleteFunc(data, func(key string, _ []byte) bool { return c.reference.Keys[key] == "" })
		if err := c.save(ctx, data, annotations); err != nil {
			return err
		}
	}
	c.failInStore(field, fmt.Errorf("%w\n  the last good value stays, which was copied at %s", failure, c.current.Annotations[copiedAtAnnotation]), isOutage(failure))
	return nil
}

func (c *storeCopy) save(ctx context.Context, data map[string][]byte, annotations map[string]string) error {
	desired := &corev1.Secret{Type: cmp.Or(c.recipe.Target.Type, corev1.SecretTypeOpaque), Data: data}
	desired.Name, desired.Labels, desired.Annotations = c.recipe.Target.Name, names.Labels(c.Installation, names.Store), annotations
	c.report.Bookkeeping = true
	return c.write(ctx, desired, c.current, names.Store)
}
