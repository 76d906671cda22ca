package e2e_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard"
	"github.com/lanyard-dev/lanyard/internal/base/names"
	"github.com/lanyard-dev/lanyard/internal/rotation"
)

// limitedTo returns an account that can list, and can get and patch the named Secrets only.
func (r *rig) limitedTo(secrets ...string) *rest.Config {
	r.Helper()
	meta, rbac := metav1.ObjectMeta{Name: "limited"}, r.server.Client.RbacV1()
	_, err := rbac.Roles(r.namespace).Create(r.Context(), &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get", "create", "patch"}, ResourceNames: secrets},
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"list"}},
		{APIGroups: []string{"apps"}, Resources: []string{"*"}, Verbs: []string{"list", "get", "patch"}},
	}}, metav1.CreateOptions{})
	r.must(err)
	_, err = rbac.RoleBindings(r.namespace).Create(r.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name}},
	}, metav1.CreateOptions{})
	r.must(err)
	config := r.server.As(r.T, r.namespace, meta.Name)
	r.must(wait.PollUntilContextTimeout(r.Context(), 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(r.namespace).List(ctx, metav1.ListOptions{})
		return err == nil, nil
	}))
	return config
}

type interceptor struct {
	next   http.RoundTripper
	before func(*http.Request) error
}

func (i interceptor) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := i.before(request); err != nil {
		return nil, err
	}
	return i.next.RoundTrip(request)
}

// intercepting returns a config that calls before ahead of each request of that method for that Secret.
func (r *rig) intercepting(method, secret string, before func() error) *rest.Config {
	config := rest.CopyConfig(r.server.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return interceptor{next, func(request *http.Request) error {
			if request.Method == method && strings.HasSuffix(request.URL.Path, "/secrets/"+secret) {
				return before()
			}
			return nil
		}}
	})
	return config
}

func (r *rig) generatedName() string {
	r.Helper()
	result, err := r.render()
	r.must(err)
	return result.Credentials[0].Secret
}

func TestSyncCreatesSecretsUnderARoleThatNamesThem(t *testing.T) {
	r := generating(t, "")
	r.apply()
	r.must(r.syncAs(r.limitedTo("app", r.generatedName(), rotation.LedgerName("rig")), lanyard.SyncOptions{}))
	r.equal("the password's length", len(r.generated()), 32)
}

func TestAMissingSourceIsReportedByFieldAndBlanksNothing(t *testing.T) {
	r := newRig(t, "url")
	r.install("first")
	r.deleteSecret("outside")
	r.fails(r.sync(lanyard.SyncOptions{}), "config.password", `"outside" does not exist`, "keeps its last good value")
	r.setKey("outside", "other", rigAwkward)
	r.fails(r.sync(lanyard.SyncOptions{}), "config.password", `has no key "pw"`, "it has: other")
	r.equal("the URL", r.passwordInURL(r.data("app")["URL"]), "first")
}

func TestASecretThatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	t.Parallel()
	for phrase, connection := range map[string]func(r *rig, hidden string) *rest.Config{
		"forbidden": func(r *rig, _ string) *rest.Config { return r.limitedTo("app", rotation.LedgerName("rig")) },
		"deadline": func(r *rig, hidden string) *rest.Config {
			return r.intercepting(http.MethodGet, hidden, func() error { return context.DeadlineExceeded })
		},
	} {
		for _, source := range []string{"{generate: {}}", "{secretRef: {name: outside, key: pw}}"} {
			t.Run(phrase+source, func(t *testing.T) {
				r := newRig(t, "url")
				r.config = "password: " + source
				r.install("first")
				before := r.versions()
				r.fails(r.syncAs(connection(r, r.generatedName()), lanyard.SyncOptions{}), "config.password", "cannot read", phrase)
				r.equal("the Secrets' versions", r.versions(), before)
			})
		}
	}
}

// syncIgnoringTheLock syncs as an earlier release does, or an account that has no rights on Leases.
func (r *rig) syncIgnoringTheLock() error {
	parts, err := rotation.ListParts(r.Context(), r.server.Client, r.namespace, "rig")
	if err != nil {
		return err
	}
	pass := r.pass()
	pass.Recipes = parts.Recipes
	pass.Workloads = parts.Workloads
	_, err = pass.Run(r.Context())
	return err
}

// Another sync runs from start to end at each point where the two could mislead each other.
func TestTwoSyncsAtOnceAgreeOnOneGeneratedValue(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		for _, role := range []names.Role{names.Generated, names.Ledger, names.Derived} {
			t.Run(method+" "+string(role), func(t *testing.T) {
				r := generating(t, "")
				r.apply()
				var theirs string
				other := sync.OnceValue(func() error {
					defer func() { theirs = r.data("app")["URL"] }()
					return r.syncIgnoringTheLock()
				})
				secret := map[names.Role]string{names.Generated: r.generatedName(), names.Ledger: rotation.LedgerName("rig"), names.Derived: "app"}[role]
				r.must(r.syncAs(r.intercepting(method, secret, other), lanyard.SyncOptions{}))
				r.equal("the password", r.generated(), r.passwordInURL(theirs))
			})
		}
	}
}

func TestASlowSyncDoesNotBringBackAnOldValue(t *testing.T) {
	r := newRig(t, "url")
	r.install("first")
	r.setPassword("second")
	overtake := sync.OnceValue(func() error {
		r.setPassword("third")
		return r.syncIgnoringTheLock()
	})
	r.must(r.syncAs(r.intercepting(http.MethodPatch, "app", overtake), lanyard.SyncOptions{}))
	r.equal("the URL", r.passwordInURL(r.data("app")["URL"]), "third")
}

func TestAResultOverOneMiBIsRefused(t *testing.T) {
	t.Parallel()
	// Percent-encoding triples the first. The second fits each key, but not all of them.
	for chart, password := range map[string]string{"url": strings.Repeat("%", 400<<10), "guarded": strings.Repeat("a", 400<<10)} {
		t.Run(chart, func(t *testing.T) {
			r := newRig(t, chart)
			r.install("first")
			before := r.data("app")
			r.fails(r.rotateTo(password), "config.password", "1 MiB", "shorter")
			r.equal("the Secret", r.data("app"), before)
		})
	}
}
