package store_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/lanyard-dev/lanyard/config"
	"github.com/lanyard-dev/lanyard/internal/base/event"
	"github.com/lanyard-dev/lanyard/internal/rotation/store"
	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// traffic counts the requests to a store, and can answer in its place.
type traffic struct {
	reads, writes atomic.Int64
	// throttle is how many requests get a 429. failReads is a status for every read.
	throttle, failReads atomic.Int64
}

func (c *traffic) admit(r *http.Request) (status int) {
	if c.throttle.Load() > 0 {
		c.throttle.Add(-1)
		return http.StatusTooManyRequests
	}
	if r.Method != http.MethodGet {
		c.writes.Add(1)
		return 0
	}
	c.reads.Add(1)
	return int(c.failReads.Load())
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *traffic) before(server http.RoundTripper) http.RoundTripper {
	return roundTrip(func(r *http.Request) (*http.Response, error) {
		status := c.admit(r)
		if status == 0 {
			return server.RoundTrip(r)
		}
		answer := &http.Response{Request: r, StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("a proxy's page"))}
		if status == http.StatusTooManyRequests {
			answer.Header.Set("Retry-After", "1")
		}
		return answer, nil
	})
}

// A rig is an empty store, and the means to change it behind Lanyard's back.
type rig struct {
	testing.TB
	*traffic
	settings config.Store
	env      store.Environment
	// put sets a key as someone else would, in a secret that need not exist.
	put func(name, key, value string)
	// label reads a label as the store's own users see it.
	label   func(name, label string) string
	largest int
	azure   *standIn
}

type kind struct {
	name             string
	softDeletes, cas bool
	start            func(testing.TB) *rig
}

func kinds(t testing.TB) []kind {
	vault := testenv.Vault(t, "127.0.0.1")
	return []kind{
		{"kubernetes", false, true, kubernetesRig},
		{"vault-v1", false, false, func(t testing.TB) *rig { return vaultRig(t, vault, 1) }},
		{"vault-v2", true, true, func(t testing.TB) *rig { return vaultRig(t, vault, 2) }},
		{"azure", true, false, azureRig},
	}
}

func environment(variables map[string]string) store.Environment {
	return store.Environment{Namespace: "prod", Getenv: func(name string) string { return variables[name] }}
}

func kubernetesRig(t testing.TB) *rig {
	server := testenv.APIServer(t)
	namespace := server.Namespace(t)
	r := &rig{TB: t, traffic: &traffic{}, settings: config.Store{Kubernetes: &config.KubernetesStore{Namespace: namespace}}, env: environment(nil), largest: 1 << 20}
	counted := rest.CopyConfig(server.Config)
	counted.Wrap(r.before)
	r.env.Cluster = kubernetes.NewForConfigOrDie(counted)
	r.put = func(name, key, value string) {
		server.Kubectl(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s: %q}}", name, key, value), "apply", "-n", namespace, "--server-side", "-f", "-")
	}
	r.label = func(name, label string) string {
		return server.Kubectl(t, "", "get", "secret", name, "-n", namespace, "-o", "jsonpath={.metadata.labels."+label+"}")
	}
	return r
}

func vaultRig(t testing.TB, vault *testenv.VaultServer, version int) *rig {
	r := &rig{TB: t, traffic: &traffic{}, env: environment(map[string]string{"VAULT_TOKEN": vault.Token}), largest: 1000 << 10}
	target, err := url.Parse(vault.Address)
	r.must(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = r.before(vault.Client.Transport)
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	mount := "team/kv-" + rand.Text()
	r.settings.Vault = &config.VaultStore{Address: front.URL, Mount: mount}
	vault.Do(t, http.MethodPut, "sys/mounts/"+mount, fmt.Sprintf(`{"type": "kv", "options": {"version": "%d"}}`, version))
	exists := func(name string) bool {
		_, err := r.as("shop").Fetch(t.Context(), name)
		return err == nil
	}
	r.put = func(name, key, value string) {
		switch data := map[string]any{key: value}; {
		case version == 2 && exists(name):
			vault.Do(t, http.MethodPatch, mount+"/data/"+name, asJSON(map[string]any{"data": data}))
		case version == 2:
			vault.Do(t, http.MethodPut, mount+"/data/"+name, asJSON(map[string]any{"data": data}))
		case exists(name):
			maps.Copy(data, vault.Do(t, http.MethodGet, mount+"/"+name, ""))
			fallthrough
		default:
			vault.Do(t, http.MethodPut, mount+"/"+name, asJSON(data))
		}
	}
	r.label = func(name, label string) string {
		var labels map[string]string
		if version == 2 {
			r.must(json.Unmarshal([]byte(asJSON(vault.Do(t, http.MethodGet, mount+"/metadata/"+name, "")["custom_metadata"])), &labels))
		} else {
			r.must(json.Unmarshal([]byte(vault.Do(t, http.MethodGet, mount+"/"+name, "")["lanyard.dev/metadata"].(string)), &labels))
		}
		return labels[label]
	}
	return r
}

func azureRig(t testing.TB) *rig {
	azure := newStandIn()
	r := &rig{TB: t, traffic: &azure.traffic, azure: azure, settings: config.Store{AzureKeyVault: &config.AzureKeyVaultStore{Name: "shop"}}, env: environment(nil), largest: 25 << 10}
	r.env.AzureCredential, r.env.AzureTransport = &azfake.TokenCredential{}, azure
	r.put = func(name, key, value string) {
		if azure.secrets[name] == nil {
			azure.secrets[name] = &standInSecret{Secret: azsecrets.Secret{Value: new("{}")}, state: "live"}
		}
		var members map[string]any
		r.must(json.Unmarshal([]byte(*azure.secrets[name].Value), &members))
		members[key] = value
		azure.secrets[name].Value = new(asJSON(members))
	}
	r.label = func(name, label string) string {
		if tag := azure.secrets[name].Tags[label]; tag != nil {
			return *tag
		}
		return ""
	}
	return r
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// as opens the store afresh, for an installation of that name.
func (r *rig) as(installation string) *store.Store {
	r.Helper()
	env := r.env
	env.Installation = installation
	s, err := store.Open("corp", r.settings, env)
	r.must(err)
	return s
}

func source(pairs ...string) store.Source {
	values := store.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = config.NewSensitive(pairs[i+1])
	}
	return func(context.Context, store.Values) (store.Values, error) { return values, nil }
}

// An outcome is an operation's result, to be checked in one call.
type outcome struct {
	*rig
	action event.Action
	err    error
	writes int64
}

func (r *rig) do(operation func() (event.Action, error)) outcome {
	before := r.writes.Load()
	action, err := operation()
	return outcome{r, action, err, r.writes.Load() - before}
}

func (r *rig) publishAs(installation string, p config.Publication, pairs ...string) outcome {
	return r.do(func() (event.Action, error) {
		return r.as(installation).Publish(r.Context(), p, source(pairs...), false)
	})
}

func (r *rig) publish(name string, pairs ...string) outcome {
	return r.publishAs("shop", config.Publication{Name: name}, pairs...)
}

func (r *rig) unpublish(installation, name string) outcome {
	return r.do(func() (event.Action, error) { return r.as(installation).Unpublish(r.Context(), name, false) })
}

func (o outcome) is(want event.Action) {
	o.Helper()
	if o.err != nil || o.action != want || (o.writes == 0) != (want == event.Unchanged) {
		o.Fatalf("got %q with %d writes and the error %v, want %q", o.action, o.writes, o.err, want)
	}
}

// isRefused also holds that nothing was written.
func (o outcome) isRefused(words ...string) {
	o.Helper()
	if o.fails(o.err, words...); o.writes > 0 {
		o.Fatalf("a refusal made %d writes", o.writes)
	}
}

func (r *rig) fails(err error, words ...string) {
	r.Helper()
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		r.Fatalf("got %v, want an error without the value", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			r.Fatalf("the error does not mention %q: %v", word, err)
		}
	}
}

func (r *rig) holds(name string, pairs ...string) {
	r.Helper()
	got, err := r.as("shop").Fetch(r.Context(), name)
	r.must(err)
	want, _ := source(pairs...)(r.Context(), nil)
	if !maps.EqualFunc(got, want, func(a, b config.Sensitive) bool { return a.Reveal() == b.Reveal() }) {
		r.Fatalf("%s has the keys %v, and does not hold just %q", name, got.Keys(), pairs)
	}
}

func (r *rig) lacks(name string) {
	r.Helper()
	if _, err := r.as("shop").Fetch(r.Context(), name); err == nil || !strings.Contains(err.Error(), "does not exist") && !strings.Contains(err.Error(), "is deleted") {
		r.Fatalf("%s should be gone, and fetching it gave the error %v", name, err)
	}
}
