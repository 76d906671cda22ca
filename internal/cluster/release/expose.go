package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lanyard-dev/lanyard/internal/base/exposure"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
)

// An object under exposeIn is rendered without its values. It is sent with them, since a field may be required,
// and an apply replaces a list whole. They are put in at the last moment, and into a copy, so no record has them.

// withValuesToCompare prepares objects for a dry run. A place keeps the value that it has, as a rotation is no change
// to the installation. A new one gets what its recipe gives now.
func (op operation) withValuesToCompare(ctx context.Context, objects []apply.Object, c comparison) []apply.Object {
	objects = slices.Clone(objects)
	for i, o := range objects {
		if desired.RoleOf(o) == names.PullCopy && !exposes(c.live[o.ID]) {
			continue // It is created empty, since it comes before the pass that derives its value.
		}
		objects[i].Desired = withValues(o.Desired, func(list exposure.List, place exposure.Place) ([]byte, bool) {
			value := valueToCompare(ctx, list, place, c.live[o.ID], c)
			op.journal.redactor.Add(value)
			return value, true
		})
	}
	return objects
}

func exposes(live *unstructured.Unstructured) bool {
	return live != nil && len(exposure.Of(live.Object).Places) > 0
}

func valueToCompare(ctx context.Context, list exposure.List, place exposure.Place, live *unstructured.Unstructured, c comparison) []byte {
	isSamePlace := func(other exposure.Place) bool { return other.Key == place.Key }
	if live != nil && slices.ContainsFunc(exposure.Of(live.Object).Places, isSamePlace) {
		if value, isThere := place.Get(live.Object); isThere {
			return value
		}
	}
	read := func(source recipe.Segment) ([]byte, error) {
		secret, _ := c.secrets.Get(ctx, source.Secret) // Preflight reports a failure.
		if secret == nil {
			secret = placeholderFor(c.desired.CredentialIn(source.Secret))
		}
		return secret.Data[source.Key], nil
	}
	for _, r := range c.desired.Recipes {
		if r.ExposeIn != nil && r.Target.Name == list.Secret {
			value, _ := recipe.Evaluate(r.Keys[place.Key], read, nil) // The preview of the pass reports a refusal.
			return value
		}
	}
	return nil
}

// withValuesToWrite returns the changes of one component, with the values that the rotation pass has just derived.
func (d *deployment) withValuesToWrite(ctx context.Context, component string, changes apply.ChangeSet) (apply.ChangeSet, error) {
	secrets := desired.NewSecrets(d.Clients, d.Namespace)
	changes = changes.Where(func(c apply.Change) bool { return c.Component == component })
	var failure error
	for i, change := range changes {
		changes[i].Desired = withValues(change.Desired, func(list exposure.List, place exposure.Place) ([]byte, bool) {
			secret, err := secrets.Get(ctx, list.Secret)
			if secret == nil || secret.Data[place.Key] == nil || !d.derives(list.Secret) {
				failure = errors.Join(fmt.Errorf("%s: its value for %s has not been derived: apply again", change.ID, place), err)
				return nil, false
			}
			d.journal.redactor.Add(secret.Data[place.Key])
			return secret.Data[place.Key], true
		})
	}
	return changes, failure
}

// derives keeps a chart that writes the annotation itself from being given just any Secret.
func (d *deployment) derives(secret string) bool {
	return slices.ContainsFunc(d.desired.Recipes, func(r *recipe.Recipe) bool { return r.ExposeIn != nil && r.Target.Name == secret })
}

// withValues returns the object itself if it has no exposed place.
func withValues(object *unstructured.Unstructured, valueAt func(exposure.List, exposure.Place) ([]byte, bool)) *unstructured.Unstructured {
	list := exposure.Of(object.Object)
	for _, place := range list.Places {
		if value, isKnown := valueAt(list, place); isKnown {
			content, _ := place.With(object.Object, value) // The places were found in this very object.
			object = &unstructured.Unstructured{Object: content}
		}
	}
	return object
}

// MaskExposed hides the values that an object has at its own exposed places, and at those of its other version. It may be nil.
func MaskExposed(object manifest.Map, lists ...exposure.List) manifest.Map {
	for _, list := range lists {
		for _, place := range list.Places {
			place.Base64 = false
			for _, suspect := range place.Suspects(object) {
				if _, isThere := suspect.Get(object); isThere {
					object, _ = suspect.With(object, []byte(hiddenValue)) // Get has found the place.
				}
			}
		}
	}
	return object
}
