package e2e_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

func (r *rig) create(name string, kind corev1.SecretType, labels map[string]string, key, value string) {
	r.Helper()
	meta := metav1.ObjectMeta{Name: name, Labels: labels, Annotations: map[string]string{corev1.ServiceAccountNameKey: "default"}}
	_, err := r.secrets.Create(r.Context(), &corev1.Secret{ObjectMeta: meta, Type: kind, StringData: map[string]string{key: value}}, metav1.CreateOptions{})
	r.must(err)
}

func TestARecipeThatBreaksARuleWritesNothing(t *testing.T) {
	t.Parallel()
	const sound = `{"version": 1, "target": {"name": "TARGET"}, "keys": {"k": [{"field": "config.x", "secret": "outside", "key": "pw"}]}}`
	const source, target = `"secret": "outside", "key": "pw"`, `"name": "TARGET"`
	for rule, c := range map[string]struct{ target, old, replacement, phrase string }{
		"reads no token":              {"new", source, `"secret": "token", "key": "token"`, "a token of the cluster"},
		"reads no ledger":             {"new", source, `"secret": "` + rotation.LedgerName("rig") + `", "key": "stamp-key"`, "one of Lanyard's records"},
		"names no source's namespace": {"new", source, source + `, "namespace": "default"`, "a field that recipes do not have"},
		"has no path in a name":       {"new", source, `"secret": "../../default/secrets/a", "key": "pw"`, "not a valid Secret name"},
		"names no target's namespace": {"new", target, target + `, "namespace": "default"`, "a field that recipes do not have"},
		"makes no token":              {"new", target, target + `, "type": "kubernetes.io/service-account-token"`, "may not make"},
		"makes no recipe":             {"new", target, target + `, "type": "lanyard.dev/recipe"`, "may not make"},
		"is not aimed elsewhere":      {"new", target, `"name": "elsewhere"`, "is not the recipe for"},
		"does not read its target":    {"outside", "", "", "the Secret that it is in"},
		"takes no foreign Secret":     {"foreign", "", "", "is not this installation's"},
		"takes no neighbour's Secret": {"neighbours", "", "", "is not this installation's"},
		"takes no inline Secret":      {"inline", "", "", "has another writer"},
		"is of a known version":       {"new", `"version": 1`, `"version": 2`, "version 2"},
		"has only known encodings":    {"new", source, source + `, "encodings": ["exec"]`, "unknown encoding"},
		"asks for bounded work":       {"new", source, source + `, "encodings": ["bcrypt"` + strings.Repeat(`, "bcrypt"`, 40) + `]`, "bcrypt hashes"},
	} {
		t.Run(rule, func(t *testing.T) {
			r := generating(t, "")
			r.setPassword(rigAwkward)
			r.must(r.syncFile(lanyard.SyncOptions{}))
			r.create("token", corev1.SecretTypeServiceAccountToken, nil, "token", rigAwkward)
			r.create("foreign", "", nil, "k", "theirs")
			r.create("neighbours", "", names.Labels("neighbour", names.Derived), "k", "theirs")
			r.create("inline", "", names.Labels("rig", names.Inline), "k", "the config's")
			text := strings.ReplaceAll(strings.Replace(sound, c.old, c.replacement, 1), "TARGET", c.target)
			r.create(recipe.SecretName("rig", c.target), recipe.SecretType, names.Labels("rig", names.Recipe), recipe.DataKey, text)
			before := r.versions()
			r.fails(r.sync(lanyard.SyncOptions{}), c.phrase)
			r.equal("the Secrets' versions", r.versions(), before)
		})
	}
}

func TestARecipeIsNotATemplateAndCannotChooseItsOwner(t *testing.T) {
	r := newRig(t, "url")
	const literal = "{{ .Values.a }} ${{ config.a }} $(A)"
	text := `{"version": 1, "target": {"name": "new", "labels": {"lanyard.dev/role": "ledger", "lanyard.dev/installation": "neighbour"}}, "keys": {"k": [{"text": "` + literal + `"}]}}`
	r.create(recipe.SecretName("rig", "new"), recipe.SecretType, names.Labels("rig", names.Recipe), recipe.DataKey, text)
	r.must(r.sync(lanyard.SyncOptions{}))
	r.equal("the value", r.data("new")["k"], literal)
	r.equal("the labels", r.secret("new").Labels, names.Labels("rig", names.Derived))
}
