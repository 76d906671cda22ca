package rotation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

func secretOf(name string, role names.Role, pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeOpaque, Data: map[string][]byte{}}
	if role != "" {
		secret.Labels = names.Labels("shop", role)
	}
	for i := 0; i < len(pairs); i += 2 {
		secret.Data[pairs[i]] = []byte(pairs[i+1])
	}
	return secret
}

// dryPass sees only these Secrets, and needs no server.
func dryPass(secrets ...*corev1.Secret) Pass {
	return Pass{Namespace: "prod", Installation: "shop", DryRun: true, Cached: func(name string) (*corev1.Secret, error) {
		for _, secret := range secrets {
			if secret.Name == name {
				return secret, nil
			}
		}
		return nil, nil
	}}
}

// passwordAndURL returns the recipes of a generated password, and of a URL that is derived from it.
func passwordAndURL(t *testing.T) (stored []*corev1.Secret) {
	t.Helper()
	password := recipe.Segment{Field: "config.password", Secret: "password", Key: "value"}
	for _, r := range []recipe.Recipe{
		{Target: recipe.Target{Name: "app"}, Keys: map[string][]recipe.Segment{"url": {recipe.Literal("db://u:"), password}}},
		{
			Target:   recipe.Target{Name: "password"},
			Generate: &recipe.Generator{Field: "config.password", Immutable: true, Values: map[string]recipe.ValueSpec{"value": {}}},
		},
	} {
		secret, err := r.Secret("shop", "prod")
		if err != nil {
			t.Fatal(err)
		}
		stored = append(stored, secret)
	}
	return stored
}

func describe(report Report) string {
	var lines []string
	for _, change := range report.Changes {
		lines = append(lines, fmt.Sprint(change.Action, " ", change.Object))
	}
	return strings.Join(lines, ", ")
}

func TestWhatAPassMakesOfTheRecipes(t *testing.T) {
	const recorded = `{"version": 1, "made": {"password": {"field": "config.password", "keys": ["value"]}}}`
	ledger := secretOf(LedgerName("shop"), names.Ledger, ledgerKey, recorded, stampKeyKey, "key")
	password := secretOf("password", names.Generated, "value", "canary")
	for name, test := range map[string]struct {
		secrets              []*corev1.Secret
		rotate               Rotation
		changes, wantProblem string
	}{
		"a value is generated before what is derived from it": {changes: "created Secret/password, created Secret/app"},
		"a generated value is kept":                           {secrets: []*corev1.Secret{ledger, password}, changes: "created Secret/app"},
		"one that is on record and gone is not made anew":     {secrets: []*corev1.Secret{ledger}, wantProblem: "was generated before"},
		"unless it is rotated": {
			secrets: []*corev1.Secret{ledger}, rotate: Rotation{Field: "config.password", Force: true},
			changes: "created Secret/password, created Secret/app",
		},
		"an immutable one needs force": {
			secrets: []*corev1.Secret{ledger, password}, rotate: Rotation{Field: "config.password"}, wantProblem: "is immutable",
		},
		"a misspelt field rotates nothing": {rotate: Rotation{Field: "config.pasword"}, wantProblem: "is not a generated field"},
		"someone else's Secret is left alone": {
			secrets: []*corev1.Secret{ledger, password, secretOf("app", "")}, wantProblem: "is not this installation's",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pass := dryPass(test.secrets...)
			pass.Recipes = passwordAndURL(t)
			pass.Rotate = test.rotate
			report, err := pass.Run(t.Context())
			if got := describe(report); got != test.changes {
				t.Errorf("got the changes %q, want %q", got, test.changes)
			}
			text := fmt.Sprint(err)
			if (err == nil) != (test.wantProblem == "") || !strings.Contains(text, test.wantProblem) || strings.Contains(text, "canary") {
				t.Errorf("got %v, want %q", err, test.wantProblem)
			}
		})
	}
}

func TestAnExistingValueIsStoredBeforeTheHookAndIsDerivedFrom(t *testing.T) {
	pass := dryPass()
	pass.Recipes = passwordAndURL(t)
	pass.Existing = map[string]map[string][]byte{"password": {"value": []byte("in-use")}}
	s := newSyncer(pass)
	var atHook string
	s.BeforeDerive = func(context.Context) error {
		atHook = describe(s.report)
		return nil
	}
	if err := s.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if url := string(s.secrets["app"].Data["url"]); atHook != "created Secret/password" || url != "db://u:in-use" {
		t.Errorf("got %q at the hook, and the URL %q", atHook, url)
	}
}

func TestRolloutRunsOnlyOnceEverySecretIsWritten(t *testing.T) {
	failure := errors.New("the rollout failed")
	rollout := func(_ context.Context, written Report, _ Restart) error {
		return fmt.Errorf("%w after %s", failure, describe(written))
	}

	pass := dryPass()
	pass.Recipes = passwordAndURL(t)
	pass.Rollout = rollout
	report, err := pass.Run(t.Context())
	if !errors.Is(err, failure) || !strings.HasSuffix(err.Error(), "created Secret/app") || len(report.Changes) > 0 {
		t.Errorf("got %v, and %q once more", err, describe(report))
	}

	pass.Cached = dryPass(secretOf("app", "")).Cached
	if _, err := pass.Run(t.Context()); err == nil || errors.Is(err, failure) {
		t.Errorf("with a Secret that cannot be written, got %v", err)
	}
}

func TestWhichChartMadeValuesWouldHold(t *testing.T) {
	made := map[string]config.Sensitive{}
	for key, value := range map[string]string{"kept": "new-1", "same": "new-1", "encoded": "bmV3LTE=", "added": "new-2"} {
		made[key] = config.NewSensitive(value)
	}
	held, err := dryPass(secretOf("made", names.ChartMade, "kept", "old-1")).KeptValues(t.Context(), "made", made)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{"kept": "old-1", "same": "old-1", "encoded": "b2xkLTE=", "added": "new-2"} {
		if got := held[key].Reveal(); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func TestAFieldsValuesAreFoundAfterARename(t *testing.T) {
	for name, test := range map[string]struct {
		made map[string]ledgerEntry
		want string
	}{
		"a new field":        {map[string]ledgerEntry{"other": {Field: "config.other"}}, "target"},
		"a former name":      {map[string]ledgerEntry{"earlier": {Field: "config.old"}}, "earlier"},
		"back over a move":   {map[string]ledgerEntry{"target": {MovedTo: "later"}, "later": {}}, "later"},
		"a cycle has an end": {map[string]ledgerEntry{"target": {MovedTo: "later"}, "later": {MovedTo: "target"}}, "target"},
	} {
		generator := &recipe.Generator{Field: "config.new", FormerFields: []string{"config.old"}}
		if got := (ledger{Made: test.made}).originOf("target", generator); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatARecipeMayRead(t *testing.T) {
	token := secretOf("a", "", "k", "v")
	token.Type = corev1.SecretTypeServiceAccountToken
	for want, secret := range map[string]*corev1.Secret{
		"<nil>":                    secretOf("a", "", "k", "v"),
		"does not exist":           nil,
		`has no key "k"`:           secretOf("a", names.Inline, "other", "v"),
		"a token of the cluster":   token,
		"one of Lanyard's records": secretOf("a", names.Ledger, "k", "v"),
	} {
		if _, err := valueOf(secret, recipe.Segment{Field: "config.a", Secret: "a", Key: "k"}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
