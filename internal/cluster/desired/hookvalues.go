package desired

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/lanyard-dev/lanyard/internal/base/manifest"
	"github.com/lanyard-dev/lanyard/internal/base/podspec"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/cluster/apply"
)

// AllObjects selects each object for KeysReadBy.
func AllObjects(apply.Object) bool { return true }

func runsOnUpgrade(o apply.Object) bool {
	return slices.Contains(o.HookEvents, helmrelease.HookPreUpgrade) || slices.Contains(o.HookEvents, helmrelease.HookPostUpgrade)
}

// KeysReadBy returns the keys, by Secret, of the credentials and chart-made values that reach
// the pods of a component's selected objects, whole or by way of a derived key.
func (s *State) KeysReadBy(component string, selects func(apply.Object) bool) map[string]map[string]bool {
	keys := map[string]map[string]bool{}
	for _, o := range s.Objects {
		if o.Component != component || o.Namespace != s.Namespace || !selects(o) {
			continue
		}
		for _, pod := range podspec.Pods(o.Manifest()) {
			for _, read := range Reads(pod) {
				for _, source := range s.sourcesOf(read) {
					if keys[source.Secret] == nil {
						keys[source.Secret] = map[string]bool{}
					}
					keys[source.Secret][source.Key] = true
				}
			}
		}
	}
	return keys
}

func (s *State) sourcesOf(read podspec.Read) (sources []recipe.Segment) {
	if read.Kind != podspec.Secret {
		return nil
	}
	isRead := func(key string) bool { return read.Key == WholeSecret || read.Key == key }
	for _, r := range s.Recipes {
		for key, segments := range r.Keys {
			if r.Target.Name == read.Name && isRead(key) {
				sources = append(sources, recipe.Sources(segments)...)
			}
		}
	}
	keys := manifest.SortedKeys(s.ChartMade[read.Name])
	for _, c := range s.Result.Credentials {
		for _, key := range c.Keys {
			if c.Secret == read.Name {
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		if isRead(key) {
			sources = append(sources, recipe.Segment{Secret: read.Name, Key: key})
		}
	}
	return sources
}

// HookValues returns an HMAC of the values that a component's upgrade hooks read.
// It is empty if they read none, or if one cannot be read now.
func (s *State) HookValues(ctx context.Context, component string, secrets *Secrets, salt string) string {
	keys := s.KeysReadBy(component, runsOnUpgrade)
	if len(keys) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(salt))
	for _, name := range manifest.SortedKeys(keys) {
		secret, _ := secrets.Get(ctx, name) // Preflight reports a failure.
		if secret == nil {
			return ""
		}
		for _, key := range manifest.SortedKeys(keys[name]) {
			_, _ = fmt.Fprintf(mac, "%q %q %q\n", name, key, secret.Data[key]) // A hash never fails.
		}
	}
	return fmt.Sprintf("%.16x", mac.Sum(nil))
}
