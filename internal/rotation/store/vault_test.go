package store_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// directRig reaches Vault over TLS, with a secret db to fetch.
func directRig(t *testing.T) (*rig, *testenv.VaultServer) {
	vault := testenv.Vault(t, "127.0.0.1")
	vault.Do(t, http.MethodPut, "secret/data/db", `{"data": {"a": "1"}}`)
	settings := config.Store{Vault: &config.VaultStore{Address: vault.Address, CACert: vault.CACert}}
	return &rig{TB: t, traffic: &traffic{}, settings: settings, env: environment(map[string]string{"VAULT_TOKEN": vault.Token})}, vault
}

func (r *rig) cannotFetch(name string, words ...string) error {
	r.Helper()
	_, err := r.as("shop").Fetch(r.Context(), name)
	r.fails(err, words...)
	return err
}

const readOnly = `path "secret/data/*" { capabilities = ["read"] }`

func TestVaultIsReachedOnlyAsTheSettingsSay(t *testing.T) {
	t.Parallel()
	r, vault := directRig(t)
	r.holds("db", "a", "1")
	for mount, want := range map[string]string{"sys": "not a key-value mount", "secret/db": "not a key-value mount", "missing": "missing"} {
		r.settings.Vault.Mount = mount
		_ = r.cannotFetch("db", want)
	}
	r.settings.Vault.Mount, r.settings.Vault.CACert = "", ""
	_ = r.cannotFetch("db", "certificate")
	r.settings.Vault.CACert, r.env = vault.CACert, environment(nil)
	_ = r.cannotFetch("db", "VAULT_TOKEN is not set")
	r.env = environment(map[string]string{"VAULT_TOKEN": "hunter2"})
	_ = r.cannotFetch("db", "the login is not valid")
	r.env = environment(map[string]string{"VAULT_TOKEN": vault.Token, "VAULT_ADDR": "https://127.0.0.1:1"})
	_ = r.cannotFetch("db", "the cluster names another Vault")
	r.env.Folder = t.TempDir()
	r.holds("db", "a", "1")
}

func TestAWriteSurvivesAStandbysRedirect(t *testing.T) {
	t.Parallel()
	r := vaultRig(t, testenv.Vault(t, "127.0.0.1"), 2)
	active := r.settings.Vault.Address
	standby := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, active+request.URL.Path, http.StatusTemporaryRedirect)
	}))
	defer standby.Close()
	r.settings.Vault.Address = standby.URL
	r.must(r.publish("db", "a", "1").err)
	r.holds("db", "a", "1")
}

func TestVaultGetsTheNamespace(t *testing.T) {
	// Only Vault Enterprise has namespaces, so this sees no more than the request.
	got := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		got <- request.Header.Get("X-Vault-Namespace")
		w.WriteHeader(http.StatusTeapot)
	}))
	defer server.Close()
	r := &rig{TB: t, settings: config.Store{Vault: &config.VaultStore{Address: server.URL, Namespace: "corp/shop"}}, env: environment(map[string]string{"VAULT_TOKEN": "hunter2"})}
	if _ = r.cannotFetch("db", "418"); <-got != "corp/shop" {
		t.Error("the request had no namespace")
	}
}

func TestVaultLogins(t *testing.T) {
	t.Parallel()
	r, vault := directRig(t)
	cluster := testenv.APIServer(t)
	r.env = environment(nil)
	r.env.Cluster, r.env.Namespace = cluster.Client, cluster.Namespace(t)
	vault.TrustCluster(t, cluster, "reader", r.env.Namespace, "app", readOnly)
	vault.Do(t, http.MethodPut, "sys/auth/approle", `{"type": "approle"}`)
	vault.Do(t, http.MethodPut, "auth/approle/role/shop", `{"role_id": "shop", "token_policies": "reader"}`)
	secretID := vault.Do(t, http.MethodPut, "auth/approle/role/shop/secret-id", "")["secret_id"]
	cluster.Kubectl(t, "", "create", "secret", "generic", "login", "-n", r.env.Namespace, fmt.Sprint("--from-literal=id=", secretID), "--from-literal=token="+vault.Token+"\n", "--from-literal=wrong=hunter2")

	r.settings.Vault.Auth = config.VaultAuth{TokenRef: &config.SecretKeyRef{Name: "login", Key: "token"}}
	r.holds("db", "a", "1")

	r.settings.Vault.Auth = config.VaultAuth{Kubernetes: &config.VaultKubernetesAuth{Role: "reader", ServiceAccount: "app"}}
	_ = r.cannotFetch("db", "/app does not exist")
	cluster.As(t, r.env.Namespace, "app")
	r.holds("db", "a", "1")

	r.settings.Vault.Auth = config.VaultAuth{AppRole: &config.VaultAppRoleAuth{RoleID: "shop", SecretIDRef: &config.SecretKeyRef{Name: "login", Key: "wrong"}}}
	_ = r.cannotFetch("db", "refused the login")
	r.settings.Vault.Auth.AppRole.SecretIDRef.Key = "id"
	lasting := r.as("shop")
	for range 2 {
		_, err := lasting.Fetch(t.Context(), "db")
		r.must(err)
		vault.Do(t, http.MethodPut, "sys/leases/revoke-prefix/auth/approle/login", `{"sync": true}`)
	}
}

func TestVaultKeepsWhatItShould(t *testing.T) {
	t.Parallel()
	r, vault := directRig(t)
	publish := func(value string) error { return r.publish("shop/db", "a", value).err }
	versions := func() string {
		return fmt.Sprint(vault.Do(t, http.MethodGet, "secret/metadata/shop/db", "")["current_version"])
	}
	r.must(errors.Join(publish("1"), publish("1"), publish("1")))
	if versions() != "1" {
		t.Errorf("three publications made %s versions", versions())
	}
	vault.Do(t, http.MethodPatch, "secret/data/shop/db", `{"data": {"port": 5432, "nested": {"on": true}}}`)
	r.must(publish("2"))
	if got := asJSON(vault.Do(t, http.MethodGet, "secret/data/shop/db", "")["data"]); got != `{"a":"2","nested":{"on":true},"port":5432}` {
		t.Errorf("others' values lost their types: %s", got)
	}
	vault.Do(t, http.MethodPut, "secret/destroy/shop/db", `{"versions": [3]}`)
	r.must(publish("after a destroy"))

	vault.Do(t, http.MethodDelete, "secret/data/shop/db", "")
	vault.Do(t, http.MethodPut, "sys/policies/acl/writer", fmt.Sprintf(`{"policy": %q}`, readOnly))
	vault.Do(t, http.MethodPut, "auth/token/create", `{"id": "limited", "policies": ["writer"]}`)
	root := r.env
	r.env = environment(map[string]string{"VAULT_TOKEN": "limited"})
	_ = r.cannotFetch("misspelt", "it does not exist")
	for mode, want := range map[config.CreateMode]string{config.CreateModeRecover: "permission to update secret/undelete/shop/db", config.CreateModePurgeThenCreate: "permission to delete secret/metadata/shop/db"} {
		r.settings.CreateMode = mode
		r.fails(publish("hunter2"), want)
	}
	r.env, r.settings.CreateMode = root, config.CreateModePurgeThenCreate
	if r.must(publish("3")); versions() != "1" {
		t.Errorf("a purge left %s versions", versions())
	}
	if values, _ := r.as("shop").Fetch(t.Context(), "shop/db"); strings.Contains(fmt.Sprintf("%v %#v %s", values, values, asJSON(values)), `"3"`) {
		t.Error("values can be printed")
	}
}
