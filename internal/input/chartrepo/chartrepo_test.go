package chartrepo

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const password = "canary-password"

var encodedLogin = base64.StdEncoding.EncodeToString([]byte("ann:" + password))

// newClient has an empty cache, and sees none of the developer's own logins.
func newClient(t *testing.T) Client {
	t.Setenv("HOME", t.TempDir())
	for _, name := range []string{
		"HELM_CONFIG_HOME", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG", "DOCKER_CONFIG", "DOCKER_AUTH_CONFIG",
		"REGISTRY_AUTH_FILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "LANYARD_CACHE_DIR",
	} {
		t.Setenv(name, "")
	}
	return Client{CacheDir: t.TempDir()}
}

func archiveOf(content string) []byte {
	var archive bytes.Buffer
	writer := gzip.NewWriter(&archive)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return archive.Bytes()
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// requireLogin echoes what it refuses, as a careless server would.
func requireLogin(want string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, got, _ := r.BasicAuth(); got != want {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, got+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func wantChart(t *testing.T, client Client, ref Ref, want []byte) {
	t.Helper()
	if got, err := client.Fetch(t.Context(), ref); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}
}

func wantError(t *testing.T, client Client, ref Ref, want string) {
	t.Helper()
	_, err := client.Fetch(t.Context(), ref)
	switch {
	case err == nil || !strings.Contains(err.Error(), want):
		t.Errorf("got error %v, want one with %q", err, want)
	case !strings.Contains(err.Error(), "\n  "):
		t.Errorf("the error has no remedy: %v", err)
	case strings.Contains(err.Error(), password) || strings.Contains(err.Error(), encodedLogin):
		t.Errorf("the error shows the login: %v", err)
	}
}

func TestABadRefIsRefused(t *testing.T) {
	client := newClient(t)
	host := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })).Listener.Addr().String()
	repo := "http://" + host
	for _, c := range []struct {
		ref  Ref
		want string
	}{
		{Ref{"app", repo, ""}, "no version"},
		{Ref{"app", repo, "^1.2.3"}, "is a range"},
		{Ref{"app", repo, "1.2"}, "is a range"},
		{Ref{"app", repo, "1.2.x"}, "is a range"},
		{Ref{"app", repo, "latest"}, "not a version"},
		{Ref{"", repo, "1.2.3"}, "name is missing"},
		{Ref{"app", "", "1.2.3"}, "missing or malformed"},
		{Ref{"app", "http://ann:" + password + "%@" + host, "1.2.3"}, "missing or malformed"},
		{Ref{"oci://" + host + "/app:1.2.3", "", "1.2.3"}, "more than a name"},
		{Ref{"oci://" + host + "/App", "", "1.2.3"}, "lower case"},
		{Ref{"oci://" + host + "/app", repo, "1.2.3"}, "remove repo"},
		{Ref{"oci://ann:" + password + "@" + host + "/app", "", "1.2.3"}, "cannot hold a login"},
	} {
		wantError(t, client, c.ref, c.want)
	}
}

func TestACachedChartNeedsNoNetwork(t *testing.T) {
	client, server := newClient(t), serve(t, oneChart(chart))
	wantChart(t, client, appIn(server.URL), chart)
	server.Close()
	wantChart(t, client, appIn(server.URL+"/"), chart)
}

func TestRepositoriesDoNotShareCacheEntries(t *testing.T) {
	client, other := newClient(t), archiveOf("other")
	wantChart(t, client, appIn(serve(t, oneChart(chart)).URL), chart)
	wantChart(t, client, appIn(serve(t, oneChart(other)).URL), other)
}

func TestTheCacheFolderHasTwoDefaults(t *testing.T) {
	newClient(t)
	ref := appIn(serve(t, oneChart(chart)).URL)
	userCache, err := os.UserCacheDir()
	must(t, err)
	chosen := t.TempDir()
	for variable, dir := range map[string]string{"": filepath.Join(userCache, "lanyard", "charts"), chosen: chosen} {
		t.Setenv("LANYARD_CACHE_DIR", variable)
		wantChart(t, Client{}, ref, chart)
		onlyEntry(t, dir)
	}
	wantError(t, Client{CacheDir: writeFile(t, "a-file", "")}, ref, "set LANYARD_CACHE_DIR")
}

func onlyEntry(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if len(entries) != 1 {
		t.Fatalf("%s holds %v (error %v), want one entry", dir, entries, err)
	}
	return filepath.Join(dir, entries[0].Name())
}

func TestADamagedCacheEntryIsFetchedAgain(t *testing.T) {
	client, server := newClient(t), serve(t, oneChart(chart))
	wantChart(t, client, appIn(server.URL), chart)
	for _, size := range []int64{0, 30, 70} {
		must(t, os.Truncate(onlyEntry(t, client.CacheDir), size))
		wantChart(t, client, appIn(server.URL), chart)
	}
	server.Close()
	wantChart(t, client, appIn(server.URL), chart)
}

func TestConcurrentFetchesLeaveOneEntry(t *testing.T) {
	client, ref := newClient(t), appIn(serve(t, oneChart(chart)).URL)
	var fetches sync.WaitGroup
	for range 16 {
		fetches.Go(func() { wantChart(t, client, ref, chart) })
	}
	fetches.Wait()
	onlyEntry(t, client.CacheDir)
}

func TestASilentServerEndsWithTheContext(t *testing.T) {
	client := newClient(t)
	server := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	for _, repo := range []string{server.URL, "oci://" + server.Listener.Addr().String()} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := client.Fetch(ctx, appIn(repo)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v, want a time-out", repo, err)
		}
		cancel()
	}
}
