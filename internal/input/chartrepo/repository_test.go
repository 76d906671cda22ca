package chartrepo

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

var chart = archiveOf("the chart")

func appIn(repo string) Ref { return Ref{Chart: "app", Repo: repo, Version: "1.2.3"} }

func indexOf(address, digest string) string {
	return fmt.Sprintf("apiVersion: v1\nentries:\n  app:\n  - {version: 2.0.0, urls: [new.tgz]}\n  - {version: v1.2.3, urls: [%q], digest: %q}\n", address, digest)
}

// files serves contents by path.
type files map[string]string

func (f files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, ok := f[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if strings.HasSuffix(r.URL.Path, ".tgz") {
		w.Header().Set("Content-Encoding", "gzip")
	}
	fmt.Fprint(w, content)
}

func oneChart(archive []byte) files {
	return files{"/index.yaml": indexOf("app.tgz", digest(archive)), "/app.tgz": string(archive)}
}

func addRepo(t *testing.T, address, settings string) {
	path := writeFile(t, "repositories.yaml", fmt.Sprintf("repositories:\n- {name: r, url: %q, %s}\n", address, settings))
	t.Setenv("HELM_CONFIG_HOME", filepath.Dir(path))
}

const annsLogin = "username: ann, password: " + password

func TestAnIndexLeadsToItsArchive(t *testing.T) {
	registry := serve(t, newRegistry()).Listener.Addr().String()
	push(t, registry+"/app:1.2.3", chartMediaType)
	for name, index := range map[string]string{
		"relative":  indexOf("../app.tgz", digest(chart)),
		"no digest": indexOf("/app.tgz", ""),
		"elsewhere": indexOf(serve(t, oneChart(chart)).URL+"/app.tgz", "sha256:"+digest(chart)),
		"registry":  indexOf("oci://"+registry+"/app:1.2.3", digest(chart)),
		"JSON":      `{"entries": {"app": [{"version": "1.2.3", "urls": ["\/app.tgz"]}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, files{"/stable/index.yaml": index, "/app.tgz": string(chart)})
			wantChart(t, newClient(t), appIn(server.URL+"/stable"), chart)
		})
	}
}

func TestABadRepositoryIsExplainedAndNotCached(t *testing.T) {
	for want, repo := range map[string]files{
		"404 Not Found":      {},
		"not a chart index":  {"/index.yaml": "<html>"},
		"no such chart":      {"/index.yaml": "entries: {}"},
		"it has: 2.0.0":      {"/index.yaml": "entries: {app: [{version: 2.0.0}]}"},
		"but the index says": {"/index.yaml": indexOf("app.tgz", digest(nil)), "/app.tgz": string(chart)},
		"not a .tgz":         oneChart([]byte("<html>")),
		"limit of 64 MiB":    oneChart(make([]byte, maxChartBytes+1)),
	} {
		t.Run(want, func(t *testing.T) {
			client := newClient(t)
			wantError(t, client, appIn(serve(t, repo).URL), want)
			if cached, _ := filepath.Glob(client.CacheDir + "/*"); len(cached) > 0 {
				t.Errorf("cached %v", cached)
			}
		})
	}
}

func TestARepositorysLoginComesFromHelmOrItsAddress(t *testing.T) {
	client, server := newClient(t), serve(t, requireLogin(password, oneChart(chart)))
	addRepo(t, server.URL+"/another", annsLogin)
	wantError(t, client, appIn(server.URL), "helm repo add")
	addRepo(t, server.URL+"/", annsLogin)
	wantChart(t, client, appIn(server.URL), chart)
	wantChart(t, newClient(t), appIn(strings.Replace(server.URL, "//", "//ann:"+password+"@", 1)), chart)
}

func TestARepositorysErrorsHideTheLogin(t *testing.T) {
	client, server := newClient(t), serve(t, requireLogin("another", oneChart(chart)))
	ref := appIn(strings.Replace(server.URL, "//", "//ann:"+password+"@", 1) + "?token=" + password)
	wantError(t, client, ref, "401 Unauthorized")
	server.Close()
	wantError(t, client, ref, "connection refused")
	t.Setenv("HELM_REPOSITORY_CONFIG", writeFile(t, "repos", "repositories: [{password: *"+password+"}]"))
	wantError(t, client, ref, "not a valid list")
}

func TestARepositorysLoginGoesToNoOtherHost(t *testing.T) {
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := fmt.Sprint(r.URL, r.Header); strings.Contains(sent, password) || strings.Contains(sent, encodedLogin) {
			t.Errorf("the other host got %s", sent)
		}
		oneChart(chart).ServeHTTP(w, r)
	}))
	for _, archive := range []string{other.URL + "/app.tgz", strings.TrimPrefix(other.URL, "http:") + "/app.tgz", "moved"} {
		mux := http.NewServeMux()
		mux.Handle("/index.yaml", files{"/index.yaml": indexOf(archive, digest(chart))})
		mux.Handle("/moved", http.RedirectHandler(other.URL+"/app.tgz", http.StatusFound))
		client, server := newClient(t), serve(t, requireLogin(password, mux))
		addRepo(t, server.URL, annsLogin+", pass_credentials_all: true")
		wantChart(t, client, appIn(server.URL+"?token="+password), chart)
	}
}

func serveTLS(t *testing.T, handler http.Handler, clientAuth tls.ClientAuthType) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.TLS = &tls.Config{ClientAuth: clientAuth}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestHelmsTLSFilesAreUsed(t *testing.T) {
	client, server := newClient(t), serveTLS(t, oneChart(chart), tls.RequireAnyClientCert)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certFile := writeFile(t, "cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	keyFile := writeFile(t, "key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	wantError(t, client, appIn(server.URL), "--ca-file")
	addRepo(t, server.URL, fmt.Sprintf("caFile: %q", keyFile))
	wantError(t, client, appIn(server.URL), "no PEM certificate")
	addRepo(t, server.URL, fmt.Sprintf("caFile: %q, certFile: %q, keyFile: %q", certFile, certFile, keyFile))
	wantChart(t, client, appIn(server.URL), chart)
}

func TestARedirectCannotDropTLS(t *testing.T) {
	plain := serve(t, oneChart(chart))
	client, server := newClient(t), serveTLS(t, http.RedirectHandler(plain.URL+"/index.yaml", http.StatusFound), tls.NoClientCert)
	addRepo(t, server.URL, "insecure_skip_tls_verify: true")
	wantError(t, client, appIn(server.URL), "from HTTPS to plain HTTP")
}
