package rotation

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/shape"
)

// A sourceError is a source of a recipe that could not be read.
type sourceError struct {
	error
	source recipe.Segment
}

func (e sourceError) Unwrap() error { return e.error }

// sourceReader returns the function with which recipe.Evaluate reads a source. rules are by field.
func (s *syncer) sourceReader(ctx context.Context, rules map[string]shape.Rules) func(recipe.Segment) ([]byte, error) {
	return func(source recipe.Segment) ([]byte, error) {
		secret, err := kube.Fetch(ctx, func() (*corev1.Secret, error) { return s.secret(ctx, source.Secret) })
		if err != nil {
			return nil, sourceError{error: err, source: source}
		}
		value, err := valueOf(secret, source)
		if !hasKey(secret, source.Key) && s.late[source.Secret] || s.withheld[keyID(source.Secret, source.Key)] {
			err = errHeld
		}
		if err == nil {
			err = s.checkRules(rules[source.Field], source.Secret, source.Key, value)
		}
		if err == nil && s.guardAgainst(source.Secret, source.Key, value) != nil {
			err = errHeld
		}
		if err != nil {
			return nil, sourceError{error: err, source: source}
		}
		return value, nil
	}
}

// valueOf returns a source's value, if a recipe may read it. secret is nil if it does not exist.
func valueOf(secret *corev1.Secret, source recipe.Segment) ([]byte, error) {
	switch {
	case secret != nil && recipe.IsToken(secret.Type):
		return nil, withRemedy(fmt.Errorf("the Secret %q is a token of the cluster, which a recipe may not read", source.Secret),
			"mount a projected token, or use serviceAccountRef")
	case secret != nil && !holdsValues(names.Role(secret.Labels[names.RoleLabel])):
		return nil, fmt.Errorf("the Secret %q is one of Lanyard's records, which a recipe may not read", source.Secret)
	case hasKey(secret, source.Key):
		return secret.Data[source.Key], nil
	case source.Field == "":
		return nil, withRemedy(fmt.Errorf("the chart-made value %s has not been drawn", source.Key),
			"if the output has no recipe for it, run `lanyard sync -f` with the Installation once")
	case secret == nil:
		return nil, withRemedy(fmt.Errorf("the Secret %q does not exist", source.Secret), "create it, or correct the reference")
	}
	return nil, withRemedy(fmt.Errorf("the Secret %q has no key %q", source.Secret, source.Key),
		"it has: "+strings.Join(manifest.SortedKeys(secret.Data), ", ")+"\nadd the key, or name one of these in the reference")
}

// checkRules holds a value to what its field declares. A chart was traced with markers of that shape, and may not suit any other.
func (s *syncer) checkRules(rules shape.Rules, secret, key string, value []byte) error {
	if violation := rules.Violation(string(value)); violation != "" && !s.madeUp[secret] {
		return withRemedy(fmt.Errorf("key %q of Secret %q %s", key, secret, violation), "give it a value that fits")
	}
	return nil
}

// holdsValues tells the Secrets that hold credentials from Lanyard's records. One with no role is someone else's.
func holdsValues(role names.Role) bool {
	switch role {
	case "", names.Inline, names.Generated, names.External, names.Certificate, names.Store, names.Derived, names.ChartMade, names.Rotation:
		return true
	default:
		return false
	}
}
