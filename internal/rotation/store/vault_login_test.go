package store_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A loginRig is a real Vault with an AppRole. Each fetch opens the store anew, as each pass of the agent does after a problem.
type loginRig struct {
	*rig
	vault   *testenv.VaultServer
	cluster *testenv.Cluster
	// logins and renewals count those requests. skipped is how far Lanyard's clock is ahead of Vault's.
	logins, renewals atomic.Int64
	skipped          time.Duration
}

func newLoginRig(t *testing.T, role string) *loginRig {
	t.Parallel()
	direct, vault := directRig(t)
	r := &loginRig{rig: direct, vault: vault, cluster: testenv.APIServer(t)}
	target, err := url.Parse(vault.Address)
	r.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = roundTrip(func(request *http.Request) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/login") {
			r.logins.Add(1)
		}
		if strings.HasSuffix(request.URL.Path, "/renew-self") {
			r.renewals.Add(1)
		}
		return vault.Client.Transport.RoundTrip(request)
	})
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)

	vault.Do(t, http.MethodPut, "sys/policy/reader", asJSON(map[string]string{"policy": `path "secret/data/db" { capabilities = ["read"] }`}))
	vault.Do(t, http.MethodPut, "sys/auth/approle", `{"type": "approle"}`)
	vault.Do(t, http.MethodPut, "auth/approle/role/shop", `{"role_id": "shop", "token_policies": "reader", `+role+`}`)
	r.env = environment(nil)
	r.env.Cluster = r.cluster.Client
	r.env.Namespace = r.cluster.Namespace(t)
	r.env.Logins = &store.Logins{Now: func() time.Time { return time.Now().Add(r.skipped) }}
	login := &config.VaultAppRoleAuth{RoleID: "shop", SecretIDRef: &config.SecretKeyRef{Name: "login", Key: "value"}}
	r.settings.Vault = &config.VaultStore{Address: front.URL, Auth: config.VaultAuth{AppRole: login}}
	return r
}

func (r *loginRig) setLogin(value any) {
	secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {value: %q}}", value)
	r.cluster.Kubectl(r, secret, "apply", "-n", r.env.Namespace, "-f", "-")
}

func (r *loginRig) newSecretID() any {
	return r.vault.Do(r, http.MethodPut, "auth/approle/role/shop/secret-id", "")["secret_id"]
}

func (r *loginRig) counted(logins, renewals int64) {
	r.Helper()
	if r.logins.Load() != logins || r.renewals.Load() != renewals {
		r.Errorf("got %d logins and %d renewals, want %d and %d", r.logins.Load(), r.renewals.Load(), logins, renewals)
	}
}

func TestAWrongSecretIDDoesNotLockTheRoleOut(t *testing.T) {
	r := newLoginRig(t, `"token_ttl": "1h"`)
	r.setLogin("hunter2")
	// These are 15 minutes of an agent's passes.
	for range 30 {
		_ = r.cannotFetch("db", "refused the login")
		r.skipped += 30 * time.Second
	}
	r.counted(1, 0)
	r.skipped += 2 * time.Minute
	_ = r.cannotFetch("db", "refused the login", "again in 32m")
	r.counted(2, 0)

	r.setLogin(r.newSecretID())
	r.holds("db", "a", "1")
}

func TestAPathThatThePolicyDeniesCostsNoFurtherLogin(t *testing.T) {
	for _, role := range []string{`"secret_id_num_uses": 1`, `"secret_id_num_uses": 1, "token_no_default_policy": true`} {
		t.Run(role, func(t *testing.T) {
			r := newLoginRig(t, role)
			r.setLogin(r.newSecretID())
			for range 3 {
				_ = r.cannotFetch("other", "403")
				r.holds("db", "a", "1")
			}
			r.counted(1, 0)
		})
	}
}

func TestATokenIsRenewedAtHalfOfItsLife(t *testing.T) {
	for _, way := range []string{"appRole", "tokenRef"} {
		t.Run(way, func(t *testing.T) {
			r := newLoginRig(t, `"token_ttl": "1h"`)
			logins := int64(1)
			r.setLogin(r.newSecretID())
			if way == "tokenRef" {
				r.vault.Do(t, http.MethodPut, "auth/token/create", `{"id": "given", "policies": ["reader"], "ttl": "1h"}`)
				r.setLogin("given")
				r.settings.Vault.Auth = config.VaultAuth{TokenRef: r.settings.Vault.Auth.AppRole.SecretIDRef}
				logins = 0
			}
			r.holds("db", "a", "1")
			next := r.env.Logins.Renew(t.Context())
			if wait := time.Until(next); wait < 25*time.Minute || wait > 30*time.Minute {
				t.Errorf("the token is to be renewed in %s", wait)
			}
			r.counted(logins, 0)
			r.skipped = 31 * time.Minute
			if !r.env.Logins.Renew(t.Context()).After(next.Add(25 * time.Minute)) {
				t.Error("no later renewal is planned")
			}
			r.holds("db", "a", "1")
			r.counted(logins, 1)
		})
	}
}

func TestAPolicyThatIsAddedToTheRoleIsPickedUp(t *testing.T) {
	r := newLoginRig(t, `"token_ttl": "24h"`)
	r.vault.Do(t, http.MethodPut, "sys/policy/other", asJSON(map[string]string{"policy": `path "secret/data/other" { capabilities = ["read"] }`}))
	r.vault.Do(t, http.MethodPut, "auth/approle/role/shop", `{"token_policies": "other"}`)
	r.setLogin(r.newSecretID())
	// In 70 minutes it logs in at the start, and after 20 and 40.
	for range 8 {
		_ = r.cannotFetch("db", "403")
		r.skipped += 10 * time.Minute
	}
	r.counted(3, 0)
	r.vault.Do(t, http.MethodPut, "auth/approle/role/shop", `{"token_policies": "other,reader"}`)
	r.skipped += time.Minute
	r.holds("db", "a", "1")
	r.counted(4, 0)
}

func TestATokenWithOneUseSpendsThatOnItsRequest(t *testing.T) {
	r := newLoginRig(t, `"token_num_uses": 1`)
	r.setLogin(r.newSecretID())
	r.holds("db", "a", "1")
}

func TestATokenThatReplacesAnotherInItsSecretIsTheOneThatIsRenewed(t *testing.T) {
	r := newLoginRig(t, `"token_ttl": "1h"`)
	r.settings.Vault.Auth = config.VaultAuth{TokenRef: r.settings.Vault.Auth.AppRole.SecretIDRef}
	r.vault.Do(t, http.MethodPut, "auth/token/create", `{"id": "first", "policies": ["reader"], "ttl": "9h", "renewable": false}`)
	r.vault.Do(t, http.MethodPut, "auth/token/create", `{"id": "second", "policies": ["reader"], "period": "1h"}`)
	for _, token := range []string{"first", "second"} {
		r.setLogin(token)
		r.holds("db", "a", "1")
	}
	r.skipped = 31 * time.Minute
	r.env.Logins.Renew(t.Context())
	r.counted(0, 1)
}

func TestATokenWhosePeriodIsShortenedIsStillRenewed(t *testing.T) {
	r := newLoginRig(t, `"token_period": "1h"`)
	r.setLogin(r.newSecretID())
	r.holds("db", "a", "1")
	r.vault.Do(t, http.MethodPut, "auth/approle/role/shop", `{"token_period": "10m"}`)
	for _, skipped := range []time.Duration{31 * time.Minute, 37 * time.Minute} {
		r.skipped = skipped
		r.env.Logins.Renew(t.Context())
	}
	r.counted(1, 2)
}

func TestAServiceAccountBacksOffFromARefusalAndThenRenewsItsOneToken(t *testing.T) {
	r := newLoginRig(t, `"token_ttl": "1h"`)
	r.vault.TrustCluster(t, r.cluster, "pods", r.env.Namespace, "another", `path "secret/data/db" { capabilities = ["read"] }`)
	r.cluster.As(t, r.env.Namespace, "app")
	r.settings.Vault.Auth = config.VaultAuth{Kubernetes: &config.VaultKubernetesAuth{Role: "pods", ServiceAccount: "app"}}
	// In 50 seconds it logs in at the start, and after 15 and 45.
	for range 11 {
		_ = r.cannotFetch("db", "refused the login")
		r.skipped += 5 * time.Second
	}
	r.counted(3, 0)

	r.vault.Do(t, http.MethodPut, "auth/kubernetes/role/pods", `{"bound_service_account_names": "app", "token_ttl": "1h"}`)
	r.skipped += time.Minute
	r.holds("db", "a", "1")
	r.skipped += 31 * time.Minute
	r.env.Logins.Renew(t.Context())
	r.holds("db", "a", "1")
	r.counted(4, 1)
}
