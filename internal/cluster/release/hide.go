package release

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/internal/base/kube"
	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/base/redact"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
	"github.com/lanyard-dev/lanyard/internal/cluster/desired"
	"github.com/lanyard-dev/lanyard/render"
)

// hideValues tells a redactor of every value of the installation that the user may read: those of the credentials,
// all that are in Lanyard's own Secrets, and the older ones that derived Secrets may still hold.
func (r Release) hideValues(ctx context.Context, redactor *redact.Redactor, credentials []render.Credential) {
	// A value that cannot be read cannot be hidden. The steps that need the Secret report the failure.
	own, _ := r.ownSecrets(ctx)
	r.hideValuesAmong(ctx, redactor, credentials, own)
}

// HideValues tells a redactor of the installation's values, also as its recipes encode them. It fails if it cannot list Lanyard's own Secrets.
func (r Release) HideValues(ctx context.Context, redactor *redact.Redactor, credentials []render.Credential) error {
	own, err := r.ownSecrets(ctx)
	r.hideValuesAmong(ctx, redactor, credentials, own)
	var recipes []*recipe.Recipe
	for _, made := range recipesByTarget(own) {
		recipes = append(recipes, &made)
	}
	hideEncoded(redactor, recipes, credentials, r.sourceReader(ctx, &desired.State{}))
	return err
}

// SourcesOfRecipes names the Secrets that the installation's recipes read. It needs no record, and names none if it may not list the recipes.
func (r Release) SourcesOfRecipes(ctx context.Context) (secrets []string) {
	own, _ := r.ownSecrets(ctx)
	for _, made := range recipesByTarget(own) {
		for _, source := range made.Sources() {
			secrets = append(secrets, source.Secret)
		}
	}
	return secrets
}

func (r Release) hideValuesAmong(ctx context.Context, redactor *redact.Redactor, credentials []render.Credential, own map[string]*corev1.Secret) {
	recipes := recipesByTarget(own)
	for _, secret := range own {
		switch names.Role(secret.Labels[names.RoleLabel]) {
		case names.Recipe:
			// It holds no value.
		case names.Derived:
			hideDerived(redactor, secret, recipes[secret.Name], credentials)
		default:
			for key, value := range secret.Data {
				if !isPublic(credentials, secret.Name, key) {
					desired.HideValue(redactor, value)
				}
			}
		}
	}
	// Many credentials may share one Secret, which is then read once.
	bySecret := map[string][]render.Credential{}
	for _, c := range credentials {
		if c.Secret != "" && own[c.Secret] == nil {
			bySecret[c.Secret] = append(bySecret[c.Secret], c)
		}
	}
	_ = kube.Each(ctx, manifest.SortedKeys(bySecret), func(ctx context.Context, name string) error {
		secret, _ := r.Clients.Secret(ctx, r.Namespace, name)
		for _, c := range bySecret[name] {
			desired.Hide(redactor, c, secret)
		}
		return nil
	})
}

// ownSecrets returns the installation's Secrets that hold values or recipes, by name.
func (r Release) ownSecrets(ctx context.Context) (map[string]*corev1.Secret, error) {
	selector := fmt.Sprintf("%s,%s in (%s,%s,%s,%s,%s,%s,%s)", names.Selector(r.Name, ""), names.RoleLabel,
		names.Inline, names.Generated, names.ChartMade, names.Store, names.Derived, names.Rotation, names.Recipe)
	list, err := kube.Fetch(ctx, func() (*corev1.SecretList, error) {
		return r.Clients.Typed.CoreV1().Secrets(r.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	})
	if err != nil {
		return nil, err
	}
	secrets := map[string]*corev1.Secret{}
	for i, secret := range list.Items {
		secrets[secret.Name] = &list.Items[i]
	}
	return secrets, nil
}

func recipesByTarget(own map[string]*corev1.Secret) map[string]recipe.Recipe {
	recipes := map[string]recipe.Recipe{}
	for _, secret := range own {
		if secret.Labels[names.RoleLabel] != string(names.Recipe) {
			continue
		}
		if r, err := recipe.FromSecret(secret); err == nil {
			recipes[r.Target.Name] = *r
		}
	}
	return recipes
}

// hideDerived hides the values in a derived Secret. After a rotation they are the ones that the pods still run with.
// The rest is the chart's own text, which messages may need. But where the recipe does not tell the two apart,
// as after an upgrade that changed the recipe and then failed, all of the key is hidden.
func hideDerived(redactor *redact.Redactor, derived *corev1.Secret, r recipe.Recipe, credentials []render.Credential) {
	for key, text := range derived.Data {
		segments, isInRecipe := r.Keys[key]
		recovered := 0
		recipe.Recover(segments, string(text), func(source recipe.Segment, value string) {
			recovered++
			if !isPublic(credentials, source.Secret, source.Key) && !readsPublicPart(source) {
				desired.HideValue(redactor, []byte(value))
			}
		})
		if !isInRecipe || recovered == 0 && len(recipe.Sources(segments)) > 0 {
			desired.HideValue(redactor, text)
		}
	}
}

// isPublic is true of a key that holds a credential's user name, server or certificate.
func isPublic(credentials []render.Credential, secret, key string) bool {
	if _, part, _ := strings.Cut(key, "."); names.IsObjectOf(secret, names.Rotation) {
		return desired.IsPublicPart(part)
	}
	for _, c := range credentials {
		for part, partKey := range c.Keys {
			if c.Secret == secret && partKey == key {
				return desired.IsPublicPart(part)
			}
		}
	}
	return false
}

// hideReferenced hides all values of the referenced Secrets that are none of the credentials'. A chart has looked those up,
// or they are from a revision before one that failed, and pods may still have them.
func (r Release) hideReferenced(ctx context.Context, redactor *redact.Redactor, credentials []render.Credential, referenced []apply.ID) {
	_ = kube.Each(ctx, referenced, func(ctx context.Context, id apply.ID) error {
		if !id.IsSecret() || slices.ContainsFunc(credentials, func(c render.Credential) bool { return c.Secret == id.Name }) {
			return nil
		}
		if secret, _ := r.Clients.Secret(ctx, r.Namespace, id.Name); secret != nil {
			for _, value := range secret.Data {
				desired.HideValue(redactor, value)
			}
		}
		return nil
	})
}

// keepHiding has the journal hide the installation's values now, and again whenever it is about to relay text from the cluster.
func (op operation) keepHiding(ctx context.Context, credentials []render.Credential, referenced []apply.ID) {
	const patience = 10 * time.Second
	reread := func() {
		// An interrupted operation still reports its error.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		op.hideValues(ctx, &op.journal.redactor, credentials)
		op.hideReferenced(ctx, &op.journal.redactor, credentials, referenced)
	}
	reread()
	op.journal.setRereadValues(reread)
}

// readsPublicPart is true of a segment that takes the server or the user name out of a docker config.
func readsPublicPart(source recipe.Segment) bool {
	return slices.Contains(source.Encodings, recipe.DockerServer) || slices.Contains(source.Encodings, recipe.DockerUsername)
}
